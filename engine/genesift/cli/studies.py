"""The commands that run a whole study: `demo` and `run`."""

from pathlib import Path
from typing import Annotated

import typer

from genesift.cli.answer import answer
from genesift.cli.app import OutFolder, Overwrite, command
from genesift.options.base import Seeded
from genesift.options.sweep import Compute
from genesift.progress import Progress


@command("genesift demo --out results/demo")
def demo(
    *,
    out: OutFolder,
    overwrite: Overwrite = False,
    seeded: Seeded,
    compute: Compute,
    progress: Progress,
) -> str:
    """Find a panel, and sweep, on generated data with planted terms."""
    from genesift.commands.demo import demo, planted_ranks

    results = demo(out, seed=seeded.seed, overwrite=overwrite, **vars(compute), progress=progress)
    summary = results.summary()
    planted = summary["planted"]
    if "panel" in summary:
        n_found = len({*planted} & {*summary["panel"]["features"]})
        found = f"The panel holds {n_found} of the {len(planted)} planted terms."
    else:
        ranks = ", ".join(map(str, planted_ranks(out, planted)))
        found = f"The planted terms came out at ranks {ranks}."
    return f"Generated data. {found}\n\n{answer(summary, out)}"


@command("genesift run normal-tissues --data genes --out results/normal")
def run(
    config: Annotated[Path, typer.Argument(help="A TOML file, or the name of a shipped config.")],
    *,
    out: OutFolder,
    data: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="Folder of its input files.  [default: the config's]"),
    ] = None,
    seed: Annotated[
        int | None, typer.Option(metavar="N", help="Replaces the config's seed.")
    ] = None,
    overwrite: Overwrite = False,
    compute: Compute,
    progress: Progress,
) -> str:
    """Run a whole study from a config. Running it again resumes it."""
    from genesift.commands.run import run

    results = run(
        config, out, data=data, seed=seed, overwrite=overwrite, **vars(compute), progress=progress
    )
    return answer(results.summary(), out)
