"""From a network and annotation files to an `.h5ad` file of enrichment scores."""

from pathlib import Path

from genesift.device import DeviceChoice
from genesift.library.encoding import WEIGHTS, Given, scored_genes
from genesift.options.genes import Annotations, Joining, Sources
from genesift.progress import Progress, silent, tracking


def encode_files(
    sources: Sources, out: Path, *, device: DeviceChoice = "auto", progress: Progress = silent
) -> None:
    """Score every gene of the network against every term, and write an `.h5ad` file."""
    given = Given(sources.network, Annotations.within(sources), sources.labels, sources.positives)
    with tracking(progress, WEIGHTS) as report:
        scored_genes(given, Joining.within(sources), out, device, report)
