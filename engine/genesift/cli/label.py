"""The `label` command."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from genesift.cli.app import OutFile, app
from genesift.cli.console import working
from genesift.cli.layout import with_layout

if TYPE_CHECKING:
    from genesift.io.frames import Layout


@app.command(epilog="Example: genesift label rna_tissue_consensus.tsv.zip --out labels.tsv")
@with_layout
def label(
    expression: Annotated[
        Path,
        typer.Argument(help="Genes × samples, long or wide, or the Human Protein Atlas's summary."),
    ],
    *,
    out: OutFile,
    threshold: Annotated[
        float | None, typer.Option(metavar="LEVEL", help="Level of detection.  [default: 1]")
    ] = None,
    categories: Annotated[
        Literal["tissue", "cancer"], typer.Option(help="Which of the atlas's categories to take.")
    ] = "tissue",
    value: Annotated[
        str | None, typer.Option(metavar="COLUMN", help="Column of values in a long table.")
    ] = None,
    layout: "Layout",
) -> None:
    """Label genes as widely (1) or rarely (0) expressed."""
    with working():
        from genesift.studies.labelling import label_genes

        label_genes(
            expression, out, threshold=threshold, categories=categories, value=value, layout=layout
        )
