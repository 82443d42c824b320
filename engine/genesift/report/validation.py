"""What the page of a validation shows."""

from pathlib import Path

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes

from genesift.report import charts, curves
from genesift.report.canvas import GREY, add_legend, colour, panel, shortened
from genesift.report.folder import Predictions, class_names, read_predictions, read_scores
from genesift.report.publish import Page
from genesift.report.words import METRIC_NAMES
from genesift.results.schema import Summary

_ROWS_PER_BIN = 8
_MOST_BINS = 10
_MOST_ERRORS = 30


def validation_page(folder: Path, summary: Summary) -> Page:
    """The page of a folder that `validate` wrote."""
    models, first = summary["models"], next(iter(summary["models"]))
    predictions = read_predictions(folder, summary, summary["positive"])
    confusions = {name: predictions.confusion(name) for name in models}
    figures = {
        "estimates": _estimates(summary),
        "confusion": charts.confusion_matrix(confusions[first], predictions.classes, first),
    }
    if summary["chance"] is not None:
        figures["roc"] = curves.roc_curves(predictions, models)
        figures["calibration"] = _calibration(predictions)
    content = {
        "summary": summary,
        "names": class_names(summary),
        "first": first,
        "confusions": confusions,
        "errors": _errors(folder, predictions, first),
    }
    return Page("validation.html", content, figures)


def _estimates(summary: Summary) -> Axes:
    metric, rows, tones = summary["metric"], {}, []
    for index, (name, model) in enumerate(summary["models"].items()):
        prefix, training = f"{name}, " * (len(summary["models"]) > 1), model["training"]
        rows[f"{prefix}this cohort"] = model[metric], *model["intervals"][metric]
        tones.append(colour(index))
        if training["metric"] == metric:
            bounds = training["interval"] or [training["estimate"]] * 2
            rows[f"{prefix}training"] = training["estimate"], *bounds
            tones.append(GREY)
    guessing = {} if summary["chance"] is None else {"guessing": summary["chance"]}
    return charts.intervals("Scores and 95% intervals", METRIC_NAMES[metric], rows, guessing, tones)


def reliability(claimed: np.ndarray, happened: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The mean probability, and the share that came true, in bins of about equally many rows."""
    n_bins = int(np.clip(len(claimed) // _ROWS_PER_BIN, 2, _MOST_BINS))
    edges = np.quantile(claimed, np.arange(1, n_bins) / n_bins)
    bins = np.unique(np.searchsorted(edges, claimed), return_inverse=True)[1]
    counts = np.bincount(bins)
    return np.bincount(bins, claimed) / counts, np.bincount(bins, happened) / counts


def _calibration(predictions: Predictions) -> Axes:
    positive, truth, names = predictions.positive, predictions.truth, list(predictions.scores)
    whose = "the calls" if positive is None else f"class {shortened(predictions.classes[positive])}"
    rows = -(-len(names) // 2)
    axes = panel(f"Calibration of {whose}", height=2.3, left=0.85, right=0.55, legend_rows=rows)
    axes.plot([0, 1], [0, 1], color=GREY, linestyle=":", linewidth=0.8)
    entries: list[tuple[Artist, str]] = []
    for index, (name, scores) in enumerate(predictions.scores.items()):
        codes = scores.argmax(1) if positive is None else np.full(len(truth), positive)
        points = reliability(scores[np.arange(len(truth)), codes], truth == codes)
        entries.append((axes.plot(*points, "o-", color=colour(index), lw=1, ms=4)[0], name))
    ticks, limits = [0, 0.5, 1], (-0.03, 1.03)
    axes.set(xlim=limits, ylim=limits, xticks=ticks, yticks=ticks, xlabel="Predicted probability")
    axes.set_ylabel("Share that is right" if positive is None else "Share in that class")
    add_legend(axes, entries)
    return axes


def _errors(folder: Path, predictions: Predictions, model: str) -> list[tuple[object, ...]]:
    """The id, true class, called class and probability of the surest wrong calls."""
    arrays, details = read_scores(folder, ["row"])
    scores, truth, classes = predictions.scores[model], predictions.truth, predictions.classes
    called, sureness = scores.argmax(1), scores.max(1)
    wrong = np.flatnonzero(called != truth)
    return [
        (
            details["row_ids"][arrays["row"][at]],
            classes[truth[at]],
            classes[called[at]],
            sureness[at],
        )
        for at in wrong[np.argsort(-sureness[wrong], kind="stable")][:_MOST_ERRORS]
    ]
