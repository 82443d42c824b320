"""The `encode` command."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from genesift.cli.annotations import file_option, with_annotations
from genesift.cli.app import DeviceOption, LabelOption, OutFile, app
from genesift.cli.console import working
from genesift.cli.layout import with_layout

if TYPE_CHECKING:
    from genesift.features.memberships import Annotations
    from genesift.io.frames import Layout


@app.command(
    epilog="Example: genesift encode --network links.txt.gz --aliases aliases.txt.gz "
    "--gaf human.gaf.gz --obo go-basic.obo --labels labels.tsv --out scores.h5ad"
)
@with_layout
@with_annotations
def encode(
    *,
    network: Annotated[Path, file_option("STRING's links, or any edge list.")],
    out: OutFile,
    aliases: Annotated[Path | None, file_option("STRING's aliases.")] = None,
    info: Annotated[Path | None, file_option("STRING's preferred names.")] = None,
    labels: Annotated[Path | None, file_option("Table of genes and their classes.")] = None,
    label: LabelOption = None,
    min_score: Annotated[
        float, typer.Option(metavar="SCORE", help="Lowest score of an edge that is kept.")
    ] = 400,
    device: DeviceOption = "auto",
    annotations: "Annotations",
    layout: "Layout",
) -> None:
    """Score each gene's network neighbours for enrichment in each term.

    The options from --encoding on describe the table of labels.
    """
    from genesift.studies import encoding

    with working() as progress:
        sources = encoding.Sources(
            network=network,
            aliases=aliases,
            info=info,
            labels=labels,
            label_column=label,
            min_score=min_score,
            **vars(annotations),
        )
        encoding.encode(sources, out, layout=layout, device=device, progress=progress)
