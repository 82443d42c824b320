"""Figures with lines: IFS, ROC and Jaccard curves."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.ticker import LogLocator, MaxNLocator, NullLocator

from genesift.report.canvas import GREY, INK, add_legend, colour, panel, shortened
from genesift.report.folder import Predictions
from genesift.report.words import METRIC_NAMES, sentence_case
from genesift.results.schema import Summary

_MOST_DOTS = 40
_DASHES = ("-", "--", ":", "-.", (0, (8, 2)), (0, (4, 1, 1, 1, 1, 1)))


def ifs_overview(curve: pd.DataFrame, summary: Summary) -> Axes:
    """Every model's curve under every ranker, both passes together."""
    metric, models = summary["settings"]["metric"], list(summary["models"])
    rankers = curve["ranker"].unique().tolist()
    # Colours tell the models apart, as in the other figures, unless there is only one.
    coloured, dashed = (models, rankers) if len(models) > 1 else (rankers, models)
    n_entries = len(coloured) + len(dashed) * (len(dashed) > 1)
    axes = panel("IFS curves", legend_rows=-(-n_entries // 3))
    for pair, own in curve.groupby(["model", "ranker"], sort=False):
        by_colour, by_dashes = pair if len(models) > 1 else pair[::-1]
        tone, peak = colour(coloured.index(by_colour)), own.loc[own[metric].idxmax()]
        axes.plot(own["size"], own[metric], color=tone, lw=0.9, ls=_dashes(dashed.index(by_dashes)))
        axes.plot(peak["size"], peak[metric], "o", color=tone, mec="w", zorder=3)
    entries = [(Line2D([], [], color=colour(i), lw=0.9), name) for i, name in enumerate(coloured)]
    entries += [(Line2D([], [], color=INK, lw=0.9, ls=_dashes(i)), n) for i, n in enumerate(dashed)]
    size_axis(axes, curve["size"], METRIC_NAMES[metric], logarithmic=True)
    add_legend(axes, entries[:n_entries], columns=3)
    return axes


def _dashes(index: int) -> Any:
    return _DASHES[index % len(_DASHES)]


def ifs_pass(curve: pd.DataFrame, summary: Summary, name: str, *, fine: bool) -> Axes:
    """One model's first pass, or with `fine` the stretch that its second pass covers."""
    metric, model = summary["settings"]["metric"], summary["models"][name]
    values = curve.set_index("size")[metric]
    second = (curve["search_pass"] == 2).to_numpy()
    shown = values[~second]
    if fine:
        span = np.append(values.index[second], [model["best_size"], shown.idxmax()])
        shown = values.loc[span.min() : span.max()]
    sizes = shown.index.to_numpy()
    axes = panel(f"{name}: {'around the best' if fine else 'first pass'}", legend_rows=1)
    tone = colour(list(summary["models"]).index(name))
    dots = "." if len(shown) <= _MOST_DOTS else ""
    axes.plot(sizes, shown, color=tone, marker=dots, markersize=4, linewidth=1)
    floor = model[metric] - model["standard_error"]
    entries: list[tuple[Artist, str]] = []
    for kind, marker, face in (("best", "o", INK), ("compact", "D", "w")):
        size = model[f"{kind}_size"]
        if not fine or size in shown.index:
            scale = 7 if kind == "best" else 4
            (mark,) = axes.plot(size, values[size], marker, mfc=face, mec=INK, ms=scale, zorder=3)
            entries.append((mark, f"{kind}: {size:,}"))
    if not fine:
        band = axes.axhspan(floor, model[metric], color=GREY, alpha=0.15, linewidth=0)
        band.sticky_edges.y.clear()
        entries.append((band, "1 SE"))
    geometric = len(np.unique(np.diff(sizes[:-1]))) > 1 and not fine
    size_axis(axes, sizes, METRIC_NAMES[metric], logarithmic=geometric)
    add_legend(axes, entries, columns=3)
    return axes


def jaccard_curve(curve: pd.DataFrame, title: str, *, logarithmic: bool) -> Axes:
    """The overlap of two rankings' tops by size, beside that of random rankings."""
    axes = panel(title, legend_rows=1)
    dots = "." if len(curve) <= _MOST_DOTS else ""
    (found,) = axes.plot(curve["size"], curve["jaccard"], color=colour(0), marker=dots)
    (chance,) = axes.plot(curve["size"], curve["chance"], color=GREY, linestyle=":")
    size_axis(axes, curve["size"], "Jaccard coefficient", logarithmic=logarithmic)
    add_legend(axes, [(found, "these rankings"), (chance, "random rankings")])
    return axes


def size_axis(axes: Axes, sizes: Any, measure: str, *, logarithmic: bool) -> None:
    """Label the axes of a curve over subset sizes; in logs, if asked and they span enough."""
    low, high = min(sizes), max(sizes)
    if logarithmic and high >= 50 * low:
        axes.set_xscale("log")
        axes.xaxis.set_major_locator(LogLocator(numticks=8))
        axes.xaxis.set_minor_locator(NullLocator())
    elif low == high:
        axes.set_xticks([low])
    else:
        axes.xaxis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10], integer=True))
    axes.xaxis.set_major_formatter("{x:,.0f}")
    axes.yaxis.set_major_locator(MaxNLocator(6, steps=[1, 2, 5, 10]))
    axes.set(xlabel="Number of top-ranked features", ylabel=sentence_case(measure))


def roc_curves(predictions: Predictions, models: Mapping[str, Any]) -> Axes:
    """A curve for each of `models`, which are entries of a summary."""
    title = "ROC and AUC, mean of the classes"
    if predictions.positive is not None:
        title = f"ROC and AUC, class {shortened(predictions.classes[predictions.positive])}"
    names = list(models)
    axes = panel(title, height=2.3, left=0.85, right=0.55, legend_rows=-(-len(names) // 2))
    axes.plot([0, 1], [0, 1], color=GREY, linestyle=":", linewidth=0.8)
    entries = []
    for name in names:
        tone = colour(list(predictions.scores).index(name))
        (line,) = axes.plot(*predictions.roc(name), color=tone, linewidth=1)
        entries.append((line, f"{name} {models[name]['auc']:.3f}"))
    ticks, limits = [0, 0.5, 1], (-0.02, 1.02)
    axes.set(xlim=limits, ylim=limits, xticks=ticks, yticks=ticks)
    axes.set(xlabel="1 − specificity", ylabel="Sensitivity")
    add_legend(axes, entries)
    return axes
