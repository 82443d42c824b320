"""A sweep's summary in a few lines."""

from pathlib import Path
from typing import Any

import typer


def print_answer(summary: dict[str, Any], out: Path) -> None:
    settings, winner = summary["settings"], summary["winner"]
    metric = settings["metric"]
    header = "model", "best size", "compact", f"peak {metric}", "estimate", "95% interval"
    rows = [
        (
            name,
            f"{model['best_size']:,}",
            f"{model['compact_size']:,}",
            f"{model[metric]:.3f}",
            f"{model['estimate']:.3f}",
            _interval(model),
        )
        for name, model in summary["models"].items()
    ]
    rows += [
        (f"{name} baseline", "", "", "", f"{baseline[metric]:.3f}", "")
        for name, baseline in summary["baselines"].items()
    ]
    widths = [max(map(len, column)) for column in zip(header, *rows, strict=True)]
    for name, *cells in (header, *rows):
        aligned = (cell.rjust(width) for cell, width in zip(cells, widths[1:], strict=True))
        typer.echo("  ".join([name.ljust(widths[0]), *aligned]).rstrip())

    typer.echo(
        f"\nBest: {winner['model']} on the top {winner['best_size']:,} of "
        f"{summary['data']['features']:,} features; {metric} {winner['estimate']:.3f} "
        f"({_interval(winner)}), corrected for that choice."
    )
    if families := summary["families"]:
        typer.echo(
            "Without the large clusters of near-identical genes, "
            f"its peak youden is {families['youden'][winner['model']]:.3f}."
        )
    if settings["protocol"] == "paper":
        typer.echo("Protocol paper: the ranking saw the test rows, so these scores are optimistic.")
    typer.echo(f"Report: {out / 'report.html'}")


def _interval(entry: dict[str, Any]) -> str:
    return "{:.3f} to {:.3f}".format(*entry["interval"])
