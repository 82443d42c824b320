"""The `report` and `compare` commands."""

from pathlib import Path
from typing import Annotated

import typer

from genesift.cli.app import OutFolder, app
from genesift.cli.console import working


@app.command(epilog="Example: genesift report results")
def report(
    results: Annotated[Path, typer.Argument(metavar="DIR", help="A results folder.")],
) -> None:
    """Draw a results folder's report.html and figures again."""
    with working():
        from genesift.report.page import write_report

        page = write_report(results)
    typer.echo(f"Report: {page}")


@app.command(epilog="Example: genesift compare normal cancer --out comparison")
def compare(
    first: Annotated[Path, typer.Argument(metavar="DIR", help="A sweep's results folder.")],
    second: Annotated[Path, typer.Argument(metavar="DIR", help="Another.")],
    *,
    out: OutFolder,
    top: Annotated[
        int, typer.Option(metavar="K", help="Split the top K features into shared and own.")
    ] = 100,
) -> None:
    """Compare two sweeps: their rankings, classes and scores."""
    with working():
        from genesift.report.comparison import write_comparison

        page = write_comparison(first, second, out, top=top)
    typer.echo(f"Report: {page}")
