"""Figures with named rows: intervals, bars and confusion matrices."""

import textwrap
from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from genesift.report.canvas import (
    GREY,
    INK,
    PANEL_WIDTH,
    add_legend,
    colour,
    labels,
    panel,
    text_width,
)
from genesift.report.words import sentence_case

_MOST_NAMED = 40
_MOST_NUMBERED = 12


def _rows_panel(title: str, names: Sequence[object], height: float, legend_rows: int = 0) -> Axes:
    texts = labels(names)
    left = max(map(text_width, texts)) + 0.2
    axes = panel(title, height=height, left=left, legend_rows=legend_rows)
    axes.set_yticks(range(len(texts)), texts)
    axes.set_ylim(len(texts) - 0.4, -0.6)
    axes.tick_params(axis="y", length=0)
    return axes


def intervals(
    title: str,
    measure: str,
    models: Mapping[str, tuple[float, float, float]],
    baselines: Mapping[str, float],
    tones: Sequence[str] = (),
) -> Axes:
    """Each model's (value, low, high), above the baselines."""
    names = [*models, *baselines]
    axes = _rows_panel(title, names, max(2.0, 0.18 * len(names)))
    tones = tones or [colour(index) for index in range(len(models))]
    value, low, high = np.array(list(models.values())).T
    axes.hlines(range(len(models)), low, high, colors=tones, linewidth=1.6)
    axes.scatter(value, range(len(models)), 26, tones, zorder=3)
    if baselines:
        axes.scatter(list(baselines.values()), range(len(models), len(names)), 22, GREY, marker="s")
        axes.axvline(max(baselines.values()), color=GREY, linestyle=":", linewidth=0.8)
    axes.xaxis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10]))
    axes.set_xlabel(sentence_case(measure))
    return axes


def bars(title: str, measure: str, counts: pd.DataFrame) -> Axes:
    """A group of bars for each row, with one bar for each column."""
    n_rows, n_series = counts.shape
    height = max(1.2, n_rows * (0.1 + 0.17 * n_series))
    axes = _rows_panel(title, counts.index.tolist(), height, n_series if n_series > 1 else 0)
    thickness, entries = 0.76 / n_series, []
    for index, (name, values) in enumerate(zip(labels(counts), counts.to_numpy().T, strict=True)):
        rows = np.arange(n_rows) + (index - (n_series - 1) / 2) * thickness
        drawn = axes.barh(rows, values, thickness, color=colour(index))
        axes.bar_label(drawn, [f"{value:,}" for value in values], padding=2)
        entries.append((drawn[0], name))
    axes.set_xlim(0, 1.25 * max(counts.to_numpy().max(), 1))
    axes.xaxis.set_major_locator(MaxNLocator(4, steps=[1, 2, 5, 10], integer=True))
    axes.xaxis.set_major_formatter("{x:,.0f}")
    axes.set_xlabel(measure)
    if n_series > 1:
        add_legend(axes, entries, columns=1)
    return axes


def confusion_matrix(counts: np.ndarray, classes: Sequence[str], model: str) -> Axes:
    """Shaded by the share of each true class, so that small classes show as well as large ones."""
    n_classes = len(classes)
    texts = labels(classes) if n_classes <= _MOST_NAMED else []
    if n_classes <= 3:
        texts = [textwrap.fill(text, 12, break_long_words=False) for text in texts]
    lines = [text.splitlines() for text in texts]
    longest = max((text_width(line) for own in lines for line in own), default=0)
    numbered = n_classes <= _MOST_NUMBERED
    cell = max(0.3, text_width(f"{counts.max():,}") + 0.1) if numbered else 0.15
    left = longest + 0.4
    side = max(min(2.3, PANEL_WIDTH - left - 0.1), cell * min(n_classes, _MOST_NAMED), 1.6)
    upright = longest < side / n_classes
    width = max(PANEL_WIDTH, left + side + 0.1)
    margin = (width - left - side) / 2
    axes = panel(
        f"Confusion matrix: {model}",
        width=width,
        height=side,
        left=left + margin,
        right=margin,
        bottom=0.3 + 0.14 * max(map(len, lines), default=1) if upright else longest + 0.35,
    )
    shares = counts / np.maximum(counts.sum(1, keepdims=True), 1)
    axes.imshow(shares, cmap="Blues", vmin=0, vmax=1, aspect="auto", interpolation="none")
    axes.set_xticks(range(len(texts)), texts, rotation=0 if upright else 90)
    axes.set_yticks(range(len(texts)), texts)
    axes.tick_params(length=0)
    axes.spines[:].set_visible(False)
    axes.set(xlabel="Predicted class", ylabel="True class")
    for (row, column), share in np.ndenumerate(shares) if numbered else ():
        ink = "w" if share > 0.55 else INK
        axes.text(column, row, f"{counts[row, column]:,}", ha="center", va="center", color=ink)
    return axes
