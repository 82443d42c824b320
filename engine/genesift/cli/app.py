"""The Typer application, and the options that commands share."""

from pathlib import Path
from typing import Annotated

import typer

from genesift import __version__
from genesift.device import DeviceChoice

app = typer.Typer(
    help="Find which features separate classes of genes or samples, and how well.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)

DeviceOption = Annotated[DeviceChoice, typer.Option(help="Where to compute.")]
SeedOption = Annotated[int, typer.Option(min=0, max=2**31 - 1, help="Seed for all random choices.")]
OutFile = Annotated[Path, typer.Option("--out", metavar="FILE", help="File to write.")]
OutFolder = Annotated[Path, typer.Option("--out", metavar="DIR", help="Folder to write.")]
OverwriteOption = Annotated[
    bool, typer.Option("--overwrite", help="Replace results from other data or settings.")
]
TableArgument = Annotated[
    Path, typer.Argument(help="CSV, TSV, Excel, Parquet or .h5ad file, one row per sample.")
]
LabelOption = Annotated[
    str | None, typer.Option(metavar="COLUMN", help="Class column.  [default: label or class]")
]
GroupsOption = Annotated[
    str | None,
    typer.Option(metavar="COLUMN", help="Rows that share this value stay in one fold."),
]


def _print_version(asked: bool) -> None:
    if asked:
        typer.echo(f"genesift {__version__}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool,
        typer.Option("--version", callback=_print_version, is_eager=True, help="Show the version."),
    ] = False,
) -> None:
    pass
