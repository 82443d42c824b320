"""A study's summary in a few lines."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from genesift.cli.panel_answer import panel_lines, validation_lines
from genesift.cli.text import aligned, bounds
from genesift.errors import listing
from genesift.results.schema import Summary

_COLUMNS = {
    "accuracy": "acc",
    "balanced": "balanced_acc",
    "sensitivity": "sn",
    "specificity": "sp",
    "precision": "precision",
    "AUC": "auc",
}


def answer(summary: Summary, out: Path) -> str:
    """What a command prints for the summary of its results folder `out`."""
    lines = {"sweep": _sweep, "panel": panel_lines, "validation": validation_lines}
    text = "\n".join(lines.get(summary["study"], _held_out)(summary, out))
    if summary["study"] == "sweep" and "panel" in summary:
        from genesift.results.contents import INNER_PANEL
        from genesift.results.summary import read_summary

        inner = out / INNER_PANEL
        return f"{answer(read_summary(inner), inner)}\n\nThe sweep over all sizes:\n\n{text}"
    return text


def _sweep(summary: Summary, out: Path) -> Iterator[str]:
    settings, winner = summary["settings"], summary["winner"]
    metric = settings["metric"]
    is_several = len(settings.get("rankers", ())) > 1
    header = "model", "best size", "compact", f"peak {metric}", "estimate", "95% interval"
    rows = [
        (
            f"{name} after {model['ranker']}" if is_several else name,
            f"{model['best_size']:,}",
            f"{model['compact_size']:,}",
            f"{model[metric]:.3f}",
            f"{model['estimate']:.3f}",
            bounds(model["interval"]),
        )
        for name, model in summary["models"].items()
    ]
    rows += [
        (f"{name} baseline", "", "", "", f"{baseline[metric]:.3f}", "")
        for name, baseline in summary["baselines"].items()
    ]
    yield from aligned([header, *rows])
    yield (
        f"\nBest: {winner['model']} on the top {winner['best_size']:,} of "
        f"{summary['data']['features']:,} features"
        + (f" by {winner['ranker']}" if is_several else "")
        + f"; {metric} {winner['estimate']:.3f} "
        f"({bounds(winner['interval'])}), corrected for that choice. "
        f"Compact size: {summary['models'][winner['model']]['compact_size']:,}."
    )
    if known := summary.get("covariates"):
        yield (
            f"The covariates {listing(known['features'])} alone give {known['estimate']:.3f}. "
            f"The gain over them is {known['gain']:.3f} ({bounds(known['gain_interval'])})."
        )
    if families := summary["families"]:
        yield (
            "Without the large clusters of near-identical genes, "
            f"its peak youden is {families['youden'][winner['model']]:.3f}."
        )
    if summary.get("candidates"):
        yield from _candidates(summary["candidates"], out)
    if settings["protocol"] == "paper":
        yield ("Protocol paper: the ranking saw the test rows, so these scores are optimistic.")
    yield (f"Report: {out / 'report.html'}")


def _candidates(found: dict[str, Any], out: Path) -> Iterator[str]:
    yield f"\n{'ranked by':<10}{'AUC':>7}{'average precision':>19}{'recall in top 100':>19}"
    for name, method in found["methods"].items():
        yield "{name:<10}{auc:7.3f}{average_precision:19.3f}{recall_at_100:19.3f}".format(
            name=name, **method
        )
    low, high = found["interval"]
    verdict = "beats" if low > 0 else "loses to" if high < 0 else "does not clearly beat"
    yield (
        f"\nThe combined score {verdict} the random walk in average precision: "
        f"{found['gain']:+.3f} ({bounds(found['interval'])}).\nCandidates: {out / 'candidates.tsv'}"
    )


def _held_out(summary: Summary, out: Path) -> Iterator[str]:
    width = max(map(len, summary["models"]))
    yield ("model".ljust(width) + "".join(f"{title:>13}" for title in _COLUMNS))
    for name, model in summary["models"].items():
        yield (name.ljust(width) + "".join(f"{model[key]:13.3f}" for key in _COLUMNS.values()))
    yield (f"\n{_what_was_tested(summary)}")
    if summary["positive"] is not None:
        yield (f"Positive class: {summary['positive']}.")
    yield (f"Results: {out}")


def _what_was_tested(summary: Summary) -> str:
    if summary["study"] == "cnn":
        text = f"Pooled over the test samples of {summary['splits']} split(s)."
        if summary["settings"]["protocol"] == "paper":
            text += " Protocol paper: the PCA saw the test samples."
        return text
    text = f"Tested on {summary['tested_genes']:,} held-out {summary['tested_on']} genes."
    if summary["tested_on"] == "consensus":
        text += " These scores show agreement with the tools, not with biology."
    return text
