"""The commands on finished results and on the installation: `report`, `compare` and `doctor`."""

from pathlib import Path
from typing import Annotated

import typer

from genesift.cli.app import OutFolder, Results, command
from genesift.options.sweep import OnDevice


@command("genesift report results")
def report(results: Results) -> str:
    """Draw a results folder's report.html and figures again."""
    from genesift.report.page import write_report

    return f"Report: {write_report(results)}"


@command("genesift compare normal cancer --out comparison")
def compare(
    first: Annotated[Path, typer.Argument(metavar="DIR", help="A sweep's or a panel's folder.")],
    second: Annotated[Path, typer.Argument(metavar="DIR", help="Another.")],
    *,
    out: OutFolder,
    top: Annotated[
        int, typer.Option(metavar="K", help="Split the top K features into shared and own.")
    ] = 100,
) -> str:
    """Compare two sweeps or panels: their rankings, classes and scores."""
    from genesift.report.comparison import write_comparison

    return f"Report: {write_comparison(first, second, out, top=top)}"


@command("genesift doctor --device gpu")
def doctor(where: OnDevice) -> None:
    """Show what is installed, and test the kernels.

    Exits with status 1 if a device fails or gives wrong answers.
    """
    from genesift.commands.doctor import doctor

    findings = doctor(where.device)
    for finding in findings:
        typer.echo(f"{finding.topic:<16}{finding.text}")
    if not all(finding.sound for finding in findings):
        raise typer.Exit(1)
