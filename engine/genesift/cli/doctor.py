"""`genesift doctor`."""

import typer

from genesift.cli.app import DeviceOption, app
from genesift.cli.console import working


@app.command(epilog="Example: genesift doctor --device gpu")
def doctor(device: DeviceOption = "auto") -> None:
    """Show what is installed, and test the kernels.

    Exits with status 1 if a device fails or gives wrong answers.
    """
    with working():
        from genesift.studies.diagnosis import diagnose

        findings = diagnose(device)
    for finding in findings:
        typer.echo(f"{finding.topic:<16}{finding.text}")
    if not all(finding.sound for finding in findings):
        raise typer.Exit(1)
