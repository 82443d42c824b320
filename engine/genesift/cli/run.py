"""The `demo` and `run` commands."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from genesift.cli.answer import print_answer
from genesift.cli.app import OutFolder, OverwriteOption, SeedOption, app
from genesift.cli.compute import with_compute
from genesift.cli.console import working

if TYPE_CHECKING:
    from genesift.sweep.compute import Compute


@app.command(epilog="Example: genesift demo --out results/demo")
@with_compute
def demo(
    *, out: OutFolder, seed: SeedOption = 0, overwrite: OverwriteOption = False, compute: "Compute"
) -> None:
    """Run a whole small study on generated data with planted terms."""
    with working() as progress:
        from genesift.studies.demo import planted_ranks, run_demo

        summary = run_demo(out, compute, seed=seed, overwrite=overwrite, progress=progress)
        ranks = ", ".join(map(str, planted_ranks(out, summary["planted"])))
    typer.echo(f"Generated data. The planted terms came out at ranks {ranks}.\n")
    print_answer(summary, out)


@app.command(epilog="Example: genesift run normal-tissues --data genes --out results/normal")
@with_compute
def run(
    config: Annotated[Path, typer.Argument(help="A TOML file, or the name of a shipped config.")],
    *,
    out: OutFolder,
    data: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="Folder of its input files.  [default: the config's]"),
    ] = None,
    seed: Annotated[
        int | None, typer.Option(min=0, max=2**31 - 1, help="Replaces the config's seed.")
    ] = None,
    overwrite: OverwriteOption = False,
    compute: "Compute",
) -> None:
    """Run a whole study from a config. Running it again resumes it."""
    with working() as progress:
        from genesift.studies.config import load_config
        from genesift.studies.running import run_study

        study = load_config(config, data, seed)
        summary = run_study(study, out, compute, overwrite=overwrite, progress=progress)
    print_answer(summary, out)
