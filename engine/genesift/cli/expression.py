"""The `de`, `degnet`, `enrich` and `cnn` commands."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from genesift.cli.annotations import file_option, with_annotations
from genesift.cli.answer import print_answer
from genesift.cli.app import DeviceOption, OutFile, OutFolder, OverwriteOption, SeedOption, app
from genesift.cli.console import working
from genesift.cli.groups import option_group
from genesift.cli.layout import with_layout

if TYPE_CHECKING:
    from genesift.features.memberships import Annotations
    from genesift.io.frames import Layout

_MATRIX = "a table, featureCounts, HTSeq or GEO file, a folder of them, or a GDC download"


def _column(description: str) -> Any:
    return typer.Option(metavar="COLUMN", help=description)


def _number(description: str) -> Any:
    return typer.Option(metavar="N", help=description)


SamplesOption = Annotated[
    Path | None, file_option("Sample table, GEO series matrix or GDC sample sheet.")
]
ClinicalOption = Annotated[Path | None, file_option("GDC's clinical table.")]
FdrOption = Annotated[float, typer.Option(metavar="Q", help="A listed gene's padj is below this.")]
EffectOption = Annotated[
    float, typer.Option(metavar="LOG2", help="A listed gene's least log2 fold change.")
]


@with_layout
def _contrast(
    counts: Annotated[Path, typer.Argument(help=f"Raw counts, genes × samples: {_MATRIX}.")],
    *,
    samples: SamplesOption = None,
    condition: Annotated[str, _column("Sample column of the two conditions.")],
    reference: Annotated[str, typer.Option(metavar="LEVEL", help="The control condition.")],
    treatment: Annotated[
        str | None, typer.Option(metavar="LEVEL", help="The other condition, if there are more.")
    ] = None,
    batch: Annotated[str | None, _column("Sample column of batches.")] = None,
    min_count: Annotated[int, _number("Fewest reads of a gene, over all samples.")] = 10,
    results: Annotated[
        list[Path] | None,
        file_option("Your own DESeq2, edgeR or limma table, not fitted here; may be repeated."),
    ] = None,
    clinical: ClinicalOption = None,
    layout: "Layout",
) -> dict[str, Any]:
    return {**locals(), "results": tuple(results or ())}


with_contrast = option_group("contrast", _contrast)


@app.command(
    epilog="Example: genesift de counts.tsv --samples samples.tsv --condition condition "
    "--reference normal --out changes.tsv"
)
@with_contrast
def de(*, out: OutFile, device: DeviceOption = "auto", contrast: dict[str, Any]) -> None:
    """Log2 fold changes by DESeq2, edgeR and voom, and their consensus. These run on the CPU."""
    with working() as progress:
        from genesift.device import resolve_device
        from genesift.studies.differential import DeSettings, run_de

        resolve_device(device)
        run_de(DeSettings(**contrast), out, progress=progress)


@app.command(
    epilog="Example: genesift degnet counts.tsv --samples samples.tsv --condition condition "
    "--reference normal --known known.tsv --out results/degnet"
)
@with_contrast
def degnet(
    *,
    out: OutFolder,
    known: Annotated[Path | None, file_option("Genes that are known to be up or down.")] = None,
    known_column: Annotated[str | None, _column("Their directions or log fold changes.")] = None,
    folds: Annotated[int, _number("Folds of the tested genes.")] = 5,
    width: Annotated[int | None, _number("Units per layer.  [default: by the samples]")] = None,
    epochs: Annotated[int | None, _number("Passes over the genes.  [default: by size]")] = None,
    fdr: FdrOption = 0.05,
    min_log2fc: EffectOption = 1.0,
    device: DeviceOption = "auto",
    seed: SeedOption = 0,
    overwrite: OverwriteOption = False,
    contrast: dict[str, Any],
) -> None:
    """Call each gene up or down with DEGnet, beside six classifiers and the three tools."""
    with working() as progress:
        from genesift.studies.degnet_files import DegnetSettings, run_degnet

        settings = DegnetSettings(
            **contrast,
            known=known,
            known_column=known_column,
            folds=folds,
            width=width,
            epochs=epochs,
            fdr=fdr,
            min_log2fc=min_log2fc,
        )
        summary = run_degnet(
            settings, out, device=device, seed=seed, overwrite=overwrite, progress=progress
        )
    print_answer(summary, out)


@app.command(
    epilog="Example: genesift enrich results/degnet --gaf human.gaf.gz --obo go-basic.obo "
    "--out terms.tsv"
)
@with_annotations
def enrich(
    genes: Annotated[
        Path, typer.Argument(help="A list of genes, the table of de, or the folder of degnet.")
    ],
    *,
    out: OutFile,
    tested: Annotated[Path | None, file_option("The genes that a list was chosen from.")] = None,
    aliases: Annotated[Path | None, file_option("STRING's aliases, or gene and alias.")] = None,
    fdr: FdrOption = 0.05,
    min_log2fc: EffectOption = 1.0,
    all_tested: Annotated[
        bool, typer.Option("--all-tested", help="Under GO, also count genes that are in no term.")
    ] = False,
    device: DeviceOption = "auto",
    annotations: "Annotations",
) -> None:
    """Test GO terms and pathways for enrichment in lists of genes. This runs on the CPU."""
    with working():
        from genesift.device import resolve_device
        from genesift.features.fold_changes import Cutoffs
        from genesift.studies.gene_lists import run_enrich

        resolve_device(device)
        cutoffs = Cutoffs(fdr=fdr, min_log2fc=min_log2fc)
        run_enrich(
            genes,
            annotations,
            out,
            tested=tested,
            aliases=aliases,
            cutoffs=cutoffs,
            all_tested=all_tested,
        )


@app.command(
    epilog="Example: genesift cnn expression.tsv --samples samples.tsv --label sample_type "
    "--out results/cnn"
)
@with_layout
def cnn(
    expression: Annotated[Path, typer.Argument(help=f"Genes × samples: {_MATRIX}.")],
    *,
    samples: SamplesOption = None,
    label: Annotated[str, _column("Sample column of the classes.")],
    out: OutFolder,
    groups: Annotated[
        str | None, _column("Samples that share this stay together.  [default: the patient]")
    ] = None,
    repeats: Annotated[int | None, _number("Splits.  [default: 10; 1 under paper]")] = None,
    protocol: Annotated[
        Literal["honest", "paper"], typer.Option(help="Under paper, the PCA sees test samples.")
    ] = "honest",
    classes: Annotated[
        list[str] | None,
        typer.Option("--class", metavar="CLASS", help="A class to keep; may be repeated."),
    ] = None,
    positive: Annotated[
        str | None, typer.Option(metavar="CLASS", help="Positive class.  [default: the rarer]")
    ] = None,
    scale: Annotated[
        Literal["counts", "linear", "log"] | None,
        typer.Option(help="What the values are.  [default: told from the values]"),
    ] = None,
    epochs: Annotated[int, _number("Passes over the training samples.")] = 40,
    clinical: ClinicalOption = None,
    device: DeviceOption = "auto",
    seed: SeedOption = 0,
    overwrite: OverwriteOption = False,
    layout: "Layout",
) -> None:
    """Classify samples with a CNN on heatmaps of their principal components."""
    with working() as progress:
        from genesift.studies.cnn_files import CnnSettings, run_cnn

        settings = CnnSettings(
            expression=expression,
            samples=samples,
            clinical=clinical,
            layout=layout,
            label=label,
            groups=groups,
            repeats=repeats,
            protocol=protocol,
            classes=tuple(classes or ()),
            positive=positive,
            scale=scale,
            epochs=epochs,
        )
        summary = run_cnn(
            settings, out, device=device, seed=seed, overwrite=overwrite, progress=progress
        )
    print_answer(summary, out)
