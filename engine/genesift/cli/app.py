"""The Typer application, and how a function becomes one of its commands."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from inspect import Parameter, Signature, signature
from pathlib import Path
from typing import Annotated, Any

import typer

from genesift import __version__
from genesift.cli.console import working
from genesift.cli.flags import is_group, parameters, parsed
from genesift.options.base import Options, Threads
from genesift.options.data import DATA

app = typer.Typer(
    help="Find which features separate classes of genes or samples, and how well.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)

OutFile = Annotated[Path, typer.Option("--out", metavar="FILE", help="File to write.")]
OutFolder = Annotated[Path, typer.Option("--out", metavar="DIR", help="Folder to write.")]
Overwrite = Annotated[
    bool, typer.Option("--overwrite", help="Replace results from other data or settings.")
]
Data = Annotated[Path, typer.Argument(metavar="DATA", help=DATA)]
Results = Annotated[Path, typer.Argument(metavar="DIR", help="A results folder.")]


def command(example: str) -> Callable[[Callable[..., str | None]], None]:
    """A decorator that adds a function as a command, with `example` at the end of its help.

    A parameter that is annotated with an `Options` class stands for all its options, and one
    called `progress` gets the callback of the progress bars. Returned text is printed.
    """

    def add(function: Callable[..., str | None]) -> None:
        own = signature(function).parameters
        groups = {name: p.annotation for name, p in own.items() if is_group(p.annotation)}
        plain = [p for name, p in own.items() if name not in {*groups, "progress"}]
        writes_one_file = "out" in own and own["out"].annotation is OutFile

        def run(**arguments: Any) -> None:
            with working() as progress, _cores(arguments):
                values = {p.name: arguments[p.name] for p in plain}
                values |= {name: parsed(group, arguments) for name, group in groups.items()}
                values |= {"progress": progress} if "progress" in own else {}
                with _guarding(values) if writes_one_file else nullcontext():
                    answer = function(**values)
            if answer:
                typer.echo(answer)

        shown = [p.replace(kind=Parameter.KEYWORD_ONLY) for p in plain]
        shown += (p for group in groups.values() for p in parameters(group))
        run.__signature__ = Signature(shown)  # type: ignore[attr-defined]
        run.__annotations__ = {p.name: p.annotation for p in shown}
        run.__doc__ = function.__doc__
        app.command(function.__name__, epilog=f"Example: {example}")(run)

    return add


def _guarding(values: dict[str, Any]) -> AbstractContextManager[None]:
    from genesift.results.single import single_output

    inputs = [value for name, value in values.items() if isinstance(value, Path) and name != "out"]
    for group in values.values():
        inputs += group.files().values() if isinstance(group, Options) else ()
    return single_output(values["out"], inputs)


@contextmanager
def _cores(arguments: dict[str, Any]) -> Iterator[None]:
    """Keep a command that computes to `--threads`, or to the cores that the process may use."""
    if "threads" not in arguments:
        yield
        return
    from genesift.host import bounded, bounded_from_start

    with bounded(Threads(threads=arguments["threads"]).threads), bounded_from_start():
        yield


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
