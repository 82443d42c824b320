"""What the page of a DEGnet study shows."""

from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from genesift.evaluation.metrics import decisions
from genesift.io.genes.regulation import TOOLS
from genesift.report import charts, curves
from genesift.report.canvas import add_legend, colour, panel
from genesift.report.folder import class_names, read_predictions, read_tsv
from genesift.report.publish import Page
from genesift.results.schema import Summary

_Z = 1.959964
_SHOWN = 10


def degnet_page(folder: Path, summary: Summary) -> Page:
    """The report's content for the DEGnet study in `folder`."""
    models, genes = summary["models"], read_tsv(folder / "genes.tsv")
    genes["change"] = genes.filter(TOOLS).mean(axis=1)
    predictions = read_predictions(folder, summary, summary["positive"])
    right = {name: decisions(s) == predictions.truth for name, s in predictions.scores.items()}
    accuracies = {name: (hits.mean(), *wilson_interval(hits)) for name, hits in right.items()}
    majority = np.bincount(predictions.truth).max() / len(predictions.truth)
    confusions = {name: predictions.confusion(name) for name in models}
    shown: list[str] = ["degnet", "logistic", "sign"]
    rivals = {name: models[name] for name in shown if name in models}
    figures = {
        "accuracy": charts.intervals(
            "Accuracy and 95% intervals", "accuracy", accuracies, {"majority": majority}
        ),
        "roc": curves.roc_curves(predictions, rivals),
        "confusion": charts.confusion_matrix(confusions["degnet"], predictions.classes, "degnet"),
        "volcano": _volcano(genes),
    }
    strongest = genes.iloc[np.lexsort((-genes["change"].abs(), genes["padj"]))]
    enriched = None
    if "enrichment.tsv" in summary["files"]:
        terms = read_tsv(folder / "enrichment.tsv")
        enriched = terms[terms["q"] < 0.05].sort_values("score", ascending=False, kind="stable")
    content = {
        "summary": summary,
        "names": class_names(summary),
        "accuracy": accuracies["degnet"],
        "majority": majority,
        "gained": int((right["degnet"] & ~right["sign"]).sum()),
        "lost": int((right["sign"] & ~right["degnet"]).sum()),
        "confusions": confusions,
        "tools": genes.filter(TOOLS).columns.tolist(),
        "listed": _heads(strongest),
        "enriched": None if enriched is None else _heads(enriched),
    }
    return Page("degnet.html", content, figures)


def wilson_interval(hits: np.ndarray) -> tuple[float, float]:
    """The 95% interval for the share of true values."""
    n, share = len(hits), hits.mean()
    centre, radius = (
        share + _Z**2 / (2 * n),
        _Z * np.sqrt(share * (1 - share) / n + (_Z / (2 * n)) ** 2),
    )
    return (centre - radius) / (1 + _Z**2 / n), (centre + radius) / (1 + _Z**2 / n)


def _heads(table: pd.DataFrame) -> list[dict]:
    """The first rows of the up list, then those of the down list."""
    parts = (table[table["list"] == name].head(_SHOWN) for name in ("up", "down"))
    return [
        row
        for part in parts
        for row in part.astype(object).where(part.notna(), "").to_dict("records")
    ]


def _volcano(genes: pd.DataFrame) -> Axes:
    axes = panel("Fold change and significance", height=2.3, legend_rows=1)
    height = -np.log10(genes["padj"].clip(lower=1e-300))
    groups, entries = genes["list"].astype(object).where(genes["list"].notna(), "neither"), []
    for name, tone in (("neither", "#b8bec6"), ("down", colour(0)), ("up", colour(1))):
        inside = groups == name
        (dots,) = axes.plot(genes["change"][inside], height[inside], ".", color=tone, ms=2.5, mew=0)
        dots.set_rasterized(True)
        (key,) = axes.plot([], [], "o", color=tone, ms=4)
        entries.append((key, f"{name} {inside.sum():,}"))
    axes.xaxis.set_major_locator(MaxNLocator(6))
    axes.yaxis.set_major_locator(MaxNLocator(5))
    axes.set(xlabel="Mean log2 fold change", ylabel="−log10 adjusted p")
    add_legend(axes, entries, columns=3)
    return axes
