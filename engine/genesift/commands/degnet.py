"""The DEGnet study, from files to a results folder."""

from functools import partial
from pathlib import Path

from genesift.commands.de import prepare_files, read_counts
from genesift.commands.folders import run_into
from genesift.device import DeviceChoice, resolve_device
from genesift.features.gene_lists import annotate
from genesift.io.genes.regulation import read_known
from genesift.io.streams import blaming
from genesift.library.degnet import degnet_study
from genesift.library.described import table_files
from genesift.notices import collecting
from genesift.options.differential import DegnetFiles
from genesift.progress import Progress, silent
from genesift.results.schema import Summary
from genesift.studies.degnet import known_signs


def run_degnet(
    settings: DegnetFiles,
    out: Path,
    *,
    device: DeviceChoice = "auto",
    seed: int = 0,
    overwrite: bool = False,
    progress: Progress = silent,
) -> Summary:
    """Run the study on the files of `settings`, and return the summary that it writes."""
    resolve_device(device)
    with collecting() as notices:
        data = read_counts(settings)
        experiment, results = prepare_files(settings, data)
        signs = terms = None
        if settings.known is not None:
            known = read_known(settings.known, data.names, settings.known_column)
            with blaming(settings.known):
                signs = known_signs(known, experiment)
        inputs = table_files(data, "expression") | {
            r: path for r, path in settings.files().items() if r != "counts"
        }
        del data
        if settings.annotations:
            terms = annotate(experiment.genes.values.index, settings.annotations, settings.aliases)
        work = partial(
            degnet_study, experiment, settings, results, signs, terms, device, seed, progress
        )
        return run_into(out, "degnet", settings, seed, inputs, work, notices, overwrite=overwrite)
