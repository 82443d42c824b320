"""What the page of a heatmap study shows."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes

from genesift.io.arrays import read_arrays
from genesift.report import charts, curves
from genesift.report.canvas import labels, panel, text_width
from genesift.report.folder import class_names, read_predictions, read_tsv
from genesift.report.publish import Page
from genesift.results.schema import Summary

_MOST_CLASSES = 40
_GAP_PIXELS = 6
_TILE_INCHES = 0.9


def cnn_page(folder: Path, summary: Summary) -> Page:
    """The report's content for the heatmap study in `folder`."""
    models = summary["models"]
    predictions = read_predictions(folder, summary, summary["positive"])
    by_split = read_tsv(folder / "folds.tsv").groupby("model", sort=False)["balanced_acc"]
    spreads = {str(name): (own.mean(), own.min(), own.max()) for name, own in by_split}
    baseline = {"majority": spreads.pop("majority")[0]}
    confusions = {name: predictions.confusion(name) for name in models}
    heatmaps, _ = read_arrays(folder / "heatmaps.h5", "heatmaps")
    figures = {
        "accuracy": charts.intervals(
            "Mean and range over the splits", "balanced accuracy", spreads, baseline
        ),
        "roc": curves.roc_curves(predictions, {name: models[name] for name in spreads}),
        "confusion": charts.confusion_matrix(confusions["cnn"], predictions.classes, "cnn"),
        "heatmaps": _examples(heatmaps, predictions.classes[:_MOST_CLASSES]),
    }
    # Splits overlap, so a class gives no more evidence than it has samples.
    tested = np.minimum(confusions["cnn"].sum(1), list(summary["data"]["classes"].values()))
    tested, chance = tested[tested > 0], baseline["majority"]
    error = np.sqrt((chance * (1 - chance) / tested).sum()) / len(tested)
    loadings = read_tsv(folder / "loadings.tsv")
    content = {
        "summary": summary,
        "names": class_names(summary),
        "chance": chance,
        "above_chance": spreads["cnn"][0] > chance + 2 * error,
        "confusions": confusions,
        "components": [own.head(5).to_dict("records") for _, own in loadings.groupby("component")],
    }
    return Page("cnn.html", content, figures)


def _examples(heatmaps: dict[str, np.ndarray], classes: Sequence[str]) -> Axes:
    """A row for each class: its mean image, then some of its samples."""
    images, truth = heatmaps["images"], heatmaps["truth"]
    n_rows, n_columns = len(classes), 1 + np.bincount(truth).max()
    high, wide = np.add(images.shape[1:3], _GAP_PIXELS)
    sheet = np.full((n_rows, high, n_columns, wide, 3), 255, np.uint8)
    start = _GAP_PIXELS // 2
    for code in range(n_rows):
        for column, image in enumerate([heatmaps["class_means"][code], *images[truth == code]]):
            sheet[code, start - 1 : 1 - start, column, start - 1 : 1 - start] = 170
            sheet[code, start:-start, column, start:-start] = image
    texts = labels(classes)
    left = max(map(text_width, texts)) + 0.2
    axes = panel(
        "What the network sees",
        width=left + n_columns * _TILE_INCHES + 0.1,
        height=n_rows * _TILE_INCHES * high / wide,
        left=left,
        right=0.1,
        bottom=0.2,
    )
    extent = -0.5, n_columns - 0.5, n_rows - 0.5, -0.5
    flat = sheet.reshape(n_rows * high, n_columns * wide, 3)
    axes.imshow(flat, extent=extent, aspect="auto", interpolation="nearest")
    axes.set_xticks(range(n_columns), ["class mean", *(f"sample {n}" for n in range(1, n_columns))])
    axes.set_yticks(range(n_rows), texts)
    axes.tick_params(length=0)
    axes.spines[:].set_visible(False)
    return axes
