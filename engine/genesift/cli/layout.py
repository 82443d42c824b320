"""Options that describe a table's layout, shared by every command that reads one.

A command takes a parameter called `layout`, and the decorator puts the options in its place:

    @app.command()
    @with_layout
    def rank(table: TableArgument, *, layout: "Layout") -> None: ...
"""

from collections.abc import Callable
from dataclasses import replace
from functools import wraps
from inspect import Parameter, Signature, signature
from typing import TYPE_CHECKING, Annotated, Any

import typer

from genesift.cli.console import working

if TYPE_CHECKING:
    from genesift.io.frames import Layout

Command = Callable[..., Any]


def option_group(name: str, build: Command) -> Callable[[Command], Command]:
    """A decorator that fills a command's parameter `name` by calling `build` with its options."""
    options = signature(build).parameters

    def decorate(command: Command) -> Command:
        @wraps(command)
        def run(**arguments: Any) -> Any:
            with working():
                built = build(**{option: arguments.pop(option) for option in options})
            return command(**arguments, **{name: built})

        merged = {**signature(command).parameters, **options}
        del merged[name]
        run.__annotations__ = {key: parameter.annotation for key, parameter in merged.items()}
        run.__signature__ = Signature(  # type: ignore[attr-defined]
            [parameter.replace(kind=Parameter.KEYWORD_ONLY) for parameter in merged.values()]
        )
        return run

    return decorate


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
