"""The figures of a panel: its features by class, and its place on the curves."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import Normalize
from matplotlib.lines import Line2D

from genesift.report.canvas import GREY, INK, add_legend, colour, labels, panel, shortened
from genesift.report.canvas import text_width as width_of
from genesift.report.curves import size_axis
from genesift.report.words import METRIC_NAMES
from genesift.results.schema import Summary

MOST_FEATURES = 60
_MOST_CLASSES = 60
_WIDTH = 7.6
_LONGEST_FEATURE = 2.6
_SHADES: dict[str, Any] = {"cmap": "RdBu_r", "norm": Normalize(-2, 2)}


def is_mostly_zero(profiles: Mapping[str, np.ndarray]) -> bool:
    """Whether dots, which show the share of zeros, say more than a heatmap would."""
    return bool(np.median(profiles["shares"].mean(axis=0)) < 0.5)


def by_class(
    profiles: Mapping[str, np.ndarray], table: pd.DataFrame, marked: np.ndarray, classes: list[str]
) -> Axes:
    """A heatmap or dot plot of the first features, grouped by the class that they mark."""
    order = np.lexsort((table["direction"][:MOST_FEATURES] != "up", marked[:MOST_FEATURES]))
    names = (
        table["name"].mask(table["name"] == "", table["feature"])
        if "name" in table
        else table["feature"]
    )
    if names.duplicated().any():
        names = names.mask(names.duplicated(keep=False), table["feature"] + " " + names)
    texts = [shortened(name, _LONGEST_FEATURE) for name in names.iloc[order]]
    classes = labels(classes[:_MOST_CLASSES])
    if is_mostly_zero(profiles):
        means, shares = (profiles[key][: len(classes), order].T for key in ("means", "shares"))
        return _dots(means, shares, texts, classes)
    shown = profiles["truth"] < len(classes)
    return _heatmap(profiles["cells"][shown][:, order].T, profiles["truth"][shown], texts, classes)


def _frame(features: Sequence[str], classes: Sequence[str], edges: np.ndarray, wide: float) -> Axes:
    """A row for each feature, and each class between two of `edges`, in at most `wide` inches."""
    left, right, longest = max(map(width_of, features)) + 0.2, 1.05, max(map(width_of, classes))
    wide = max(min(wide, _WIDTH - left - right), 0.17 * len(classes))
    room = wide * np.diff(edges) / edges[-1]
    upright = all(width_of(name) < own for name, own in zip(classes, room, strict=True))
    axes = panel(
        "The panel by class",
        width=left + wide + right,
        height=max(len(features) * (0.24 if len(features) < 20 else 0.17), 1.5),
        left=left,
        right=right,
        bottom=0.22 if upright else longest + 0.15,
    )
    axes.set_xticks((edges[:-1] + edges[1:]) / 2, classes, rotation=0 if upright else 90)
    axes.set_yticks(np.arange(len(features)) + 0.5, features)
    axes.set(xlim=(0, edges[-1]), ylim=(len(features), 0))
    axes.tick_params(length=0)
    axes.spines[:].set_visible(False)
    high = axes.get_position().height * axes.figure.bbox.height / axes.figure.dpi
    place = axes.inset_axes((1 + 0.15 / wide, 1 - 0.75 / high, 0.1 / wide, 0.7 / high))
    bar = axes.figure.colorbar(ScalarMappable(**_SHADES), place)
    bar.set_ticks([-2, 0, 2], labels=["−2 SD", "mean", "+2 SD"])
    bar.outline.set_visible(False)
    return axes


def _heatmap(cells: np.ndarray, truth: np.ndarray, features: list[str], classes: list[str]) -> Axes:
    edges = np.r_[0, np.bincount(truth).cumsum()]
    axes = _frame(features, classes, edges, _WIDTH)
    extent = 0, edges[-1], len(features), 0
    axes.imshow(cells.astype(float), extent=extent, aspect="auto", interpolation="none", **_SHADES)
    axes.vlines(edges[1:-1], 0, len(features), INK, linewidth=0.9)
    return axes


def _dots(means: np.ndarray, shares: np.ndarray, features: list[str], classes: list[str]) -> Axes:
    wide = max(0.4 * len(classes), min(len(classes) * (max(map(width_of, classes)) + 0.1), 3), 1.5)
    axes = _frame(features, classes, np.arange(len(classes) + 1), wide)
    rows, columns = np.indices(means.shape) + 0.5
    largest, top = 130 if len(features) >= 20 else 200, max(np.ceil(shares.max() * 10) / 10, 0.1)
    axes.hlines(rows[:, 0], 0, len(classes), "#e3e6ea", linewidth=0.5, zorder=0)
    axes.scatter(columns, rows, largest * shares / top, means, edgecolors=GREY, lw=0.4, **_SHADES)
    keys = [Line2D([], [], ls="", marker="o", mfc="w", mec=GREY, mew=0.6) for _ in range(2)]
    for key, share in zip(keys, (1, 0.2), strict=True):
        key.set(markersize=np.sqrt(largest * share), label=f"{top * share:.0%}")
    box = axes.get_position()
    corner = box.x1 + 10 / axes.figure.bbox.width, box.y1 - 90 / axes.figure.bbox.height
    legend = {"title": "not zero", "alignment": "left", "labelspacing": 0.8}
    axes.figure.legend(handles=keys, loc="upper left", bbox_to_anchor=corner, **legend)
    return axes


def sizes(curve: pd.DataFrame, summary: Summary) -> Axes:
    """Each curve that was tried, with the panel, the best, and the band in which they are equal."""
    chosen, best, metric = summary["panel"], summary["best"], summary["panel"]["metric"]
    pairs = curve.groupby(["ranker", "model"], sort=False)
    axes = panel("Score by size", height=2.3, legend_rows=max(-(-(len(pairs) + 3) // 2), 3))
    entries: list[tuple[Artist, str]] = []
    for index, ((ranker, model), own) in enumerate(pairs):
        (line,) = axes.plot(own["size"], own[metric], color=colour(index), linewidth=1)
        entries.append((line, f"{model} after {ranker}"))
    band = axes.axhspan(best["peak"] - best["margin"], best["peak"], color=GREY, alpha=0.15, lw=0)
    band.sticky_edges.y.clear()
    measured = summary["models"][chosen["model"]][metric]
    (top,) = axes.plot(best["size"], best["peak"], "o", mfc=INK, mec="w", ms=6, zorder=3)
    (own,) = axes.plot(chosen["size"], measured, "D", mfc="w", mec=INK, ms=6, zorder=4)
    entries += [(band, "as good as the best"), (own, f"panel: {chosen['size']:,}")]
    add_legend(axes, [*entries, (top, f"best: {best['size']:,}")])
    size_axis(axes, curve["size"], METRIC_NAMES[metric], logarithmic=True)
    return axes
