"""The summary of a panel, or of a validation, in a few lines."""

from collections.abc import Iterator
from pathlib import Path
from shlex import quote
from textwrap import shorten

from genesift.cli.text import aligned, bounds
from genesift.results.schema import Summary

_MOST_ROWS = 20


def panel_lines(summary: Summary, out: Path) -> Iterator[str]:
    """The panel's features, then its score."""
    panel, names = summary["panel"], summary.get("class_names") or {}
    rows = [
        (
            shorten(f"{row['feature']} {row.get('name', '')}", 60),
            f"{row['direction']} in {names.get(row['class'], row['class'])}",
            f"{row['stability']:.0%}",
        )
        for row in panel["table"][:_MOST_ROWS]
    ]
    yield from aligned([("feature", "marks", "stability"), *rows], n_text=2)
    if len(panel["table"]) > len(rows):
        yield f"and {len(panel['table']) - len(rows):,} more in {out / 'panel.tsv'}"
    n_free = summary["data"]["features"] - len(panel["table"]) + panel["size"]
    yield (
        f"\nPanel: {panel['size']:,} of {n_free:,} features, by {panel['ranker']} and "
        f"{panel['model']}; {panel['metric']} {panel['estimate']:.3f} "
        f"({bounds(panel['interval'])}), corrected for that choice."
    )
    if gain := panel["gain"]:
        alone = summary["baselines"]["covariates"][panel["metric"]]
        yield (
            f"The covariates alone score {alone:.3f}; the panel adds {gain['estimate']:.3f} "
            f"({bounds(gain['interval'])})."
        )
    if not panel["above_chance"]:
        yield f"This is no better than chance ({panel['chance']:.3f}): the features may be noise."
    elif not summary["encoding"]:
        yield f"To check it on a new cohort: genesift validate {quote(str(out))} COHORT --out DIR"
    yield f"Report: {out / 'report.html'}"


def validation_lines(summary: Summary, out: Path) -> Iterator[str]:
    """Each model's score on the cohort, beside its estimate from training."""
    metric, n_rows = summary["metric"], summary["data"]["rows"]
    rows = [("model", "right", metric, "95% interval", "training estimate")]
    for name, model in summary["models"].items():
        training = model["training"]
        other = "" if training["metric"] == metric else f"{training['metric']} "
        scores = f"{model[metric]:.3f}", bounds(model["interval"])
        rows.append((name, f"{model['correct']:,}", *scores, f"{other}{training['estimate']:.3f}"))
    yield from aligned(rows)
    name, model = next(iter(summary["models"].items()))
    verdict = ", which is no better than chance" if model["above_chance"] is False else ""
    yield f"\n{name} calls {model['correct']:,} of {n_rows:,} rows right{verdict}."
    recalls = [f"{label} {own:.0%}" for label, own in model["recall"].items() if own is not None]
    if len(recalls) <= _MOST_ROWS:
        yield f"Recall: {', '.join(recalls)}."
    yield f"Report: {out / 'report.html'}"
