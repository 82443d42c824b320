"""Options that describe a table's layout, shared by every command that reads one."""

from dataclasses import replace
from typing import TYPE_CHECKING, Annotated

import typer

from genesift.cli.groups import option_group

if TYPE_CHECKING:
    from genesift.io.frames import Layout


def _format(
    encoding: Annotated[str, typer.Option(metavar="NAME", help="Text encoding.")] = "utf-8",
    separator: Annotated[
        str | None, typer.Option(metavar="CHAR", help="Cell separator, or 'tab'.")
    ] = None,
    decimal: Annotated[str | None, typer.Option(metavar="CHAR", help="'.' or ','.")] = None,
    sheet: Annotated[
        str | None, typer.Option(metavar="NAME", help="Sheet to read.  [default: the first]")
    ] = None,
    skip_rows: Annotated[
        int | None, typer.Option(metavar="N", help="Lines above the header.")
    ] = None,
) -> "Layout":
    from genesift.io.frames import Layout

    return Layout(encoding, separator, decimal, sheet, skip_rows)


with_format = option_group("layout", _format)
"""Only the options for the file's format, for tables whose shape is fixed."""


@with_format
def _layout(
    layout: "Layout",
    features_in_rows: Annotated[
        bool, typer.Option("--features-in-rows", help="Each column is a sample.")
    ] = False,
    id_column: Annotated[
        str | None, typer.Option(metavar="COLUMN", help="Column that names the rows.")
    ] = None,
    ignore: Annotated[
        list[str] | None, typer.Option(metavar="COLUMN", help="Column to drop; may be repeated.")
    ] = None,
) -> "Layout":
    return replace(
        layout, features_in_rows=features_in_rows, id_column=id_column, ignore=tuple(ignore or ())
    )


with_layout = option_group("layout", _layout)
