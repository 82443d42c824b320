"""The summary of a `degnet` or `cnn` study in a few lines."""

from pathlib import Path
from typing import Any

import typer

_COLUMNS = {
    "accuracy": "acc",
    "balanced": "balanced_acc",
    "sensitivity": "sn",
    "specificity": "sp",
    "precision": "precision",
    "AUC": "auc",
}


def print_comparison(summary: dict[str, Any], out: Path) -> None:
    width = max(map(len, summary["models"]))
    typer.echo("model".ljust(width) + "".join(f"{title:>13}" for title in _COLUMNS))
    for name, model in summary["models"].items():
        typer.echo(name.ljust(width) + "".join(f"{model[key]:13.3f}" for key in _COLUMNS.values()))
    typer.echo(f"\n{_what_was_tested(summary)}")
    if summary["positive"] is not None:
        typer.echo(f"Positive class: {summary['positive']}.")
    typer.echo(f"Results: {out}")


def _what_was_tested(summary: dict[str, Any]) -> str:
    if summary["study"] == "cnn":
        text = f"Pooled over the test samples of {summary['splits']} split(s)."
        if summary["settings"]["protocol"] == "paper":
            text += " Protocol paper: the PCA saw the test samples."
        return text
    text = f"Tested on {summary['tested_genes']:,} held-out {summary['tested_on']} genes."
    if summary["tested_on"] == "consensus":
        text += " These scores show agreement with the tools, not with biology."
    return text
