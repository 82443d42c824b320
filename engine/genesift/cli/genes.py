"""The commands that turn genes into features: `fetch`, `label` and `encode`."""

from genesift.cli.app import OutFile, OutFolder, command
from genesift.options.base import Threads
from genesift.options.genes import BreadthFile, Release, Sources
from genesift.options.sweep import OnDevice
from genesift.progress import Progress


@command("genesift fetch --taxon 9606 --string 12.0 --out data")
def fetch(*, out: OutFolder, release: Release, progress: Progress) -> str:
    """Download STRING, GO and Human Protein Atlas files that a folder lacks."""
    from genesift.commands.fetch import fetch

    paths = fetch(out, **vars(release), progress=progress)
    return "\n".join(f"{role}\t{path}" for role, path in paths.items())


@command("genesift label rna_tissue_consensus.tsv.zip --out labels.tsv")
def label(*, out: OutFile, breadth: BreadthFile, cores: Threads) -> None:
    """Label genes as widely (1) or rarely (0) expressed."""
    from genesift.commands.label import label_genes

    label_genes(breadth, out)


@command(
    "genesift encode --network links.txt.gz --aliases aliases.txt.gz "
    "--gaf human.gaf.gz --obo go-basic.obo --labels labels.tsv --out scores.h5ad"
)
def encode(*, out: OutFile, sources: Sources, where: OnDevice, progress: Progress) -> None:
    """Score each gene's network neighbours for enrichment in each term.

    The options from --encoding on describe the table of labels.
    """
    from genesift.commands.encode import encode_files

    encode_files(sources, out, device=where.device, progress=progress)
