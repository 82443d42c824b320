"""The commands on expression: `de`, `degnet`, `enrich` and `cnn`."""

from genesift.cli.answer import answer
from genesift.cli.app import OutFile, OutFolder, Overwrite, command
from genesift.device import resolve_device
from genesift.options.base import Seeded
from genesift.options.cnn import CnnFiles
from genesift.options.differential import DeFiles, DegnetFiles, EnrichFiles
from genesift.options.sweep import OnDevice
from genesift.progress import Progress


@command(
    "genesift de counts.tsv --samples samples.tsv --condition condition "
    "--reference normal --out changes.tsv"
)
def de(*, out: OutFile, files: DeFiles, where: OnDevice, progress: Progress) -> None:
    """Log2 fold changes by DESeq2, edgeR and voom, and their consensus. These run on the CPU."""
    from genesift.commands.de import run_de

    resolve_device(where.device)
    run_de(files, out, progress=progress)


@command(
    "genesift degnet counts.tsv --samples samples.tsv --condition condition "
    "--reference normal --known known.tsv --out results/degnet"
)
def degnet(
    *,
    out: OutFolder,
    overwrite: Overwrite = False,
    files: DegnetFiles,
    where: OnDevice,
    seeded: Seeded,
    progress: Progress,
) -> str:
    """Call each gene up or down with DEGnet, beside six classifiers and the three tools."""
    from genesift.commands.degnet import run_degnet

    summary = run_degnet(
        files, out, device=where.device, seed=seeded.seed, overwrite=overwrite, progress=progress
    )
    return answer(summary, out)


@command("genesift enrich results/degnet --gaf human.gaf.gz --obo go-basic.obo --out terms.tsv")
def enrich(*, out: OutFile, files: EnrichFiles, where: OnDevice) -> None:
    """Test GO terms and pathways for enrichment in lists of genes. This runs on the CPU."""
    from genesift.commands.enrich import run_enrich

    resolve_device(where.device)
    run_enrich(files, out)


@command("genesift cnn expression.tsv --samples samples.tsv --label sample_type --out results/cnn")
def cnn(
    *,
    out: OutFolder,
    overwrite: Overwrite = False,
    files: CnnFiles,
    where: OnDevice,
    seeded: Seeded,
    progress: Progress,
) -> str:
    """Classify samples with a CNN on heatmaps of their principal components."""
    from genesift.commands.cnn import run_cnn

    summary = run_cnn(
        files, out, device=where.device, seed=seeded.seed, overwrite=overwrite, progress=progress
    )
    return answer(summary, out)
