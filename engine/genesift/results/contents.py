"""The files that each kind of results folder may hold, known before any work."""

from collections.abc import Iterable, Mapping
from typing import Any

SUMMARY = "summary.json"
REPORT = "report.html"
CHECKPOINTS = "checkpoints"
INNER_PANEL = "panel"
"""The panel's folder within that of a sweep, where a config asks for both."""

STAGES = {"label": "stages/labels.tsv", "encode": "stages/features.h5ad"}

_HELD_OUT = (SUMMARY, "metrics.tsv", "folds.tsv", "scores.h5", "dropped.tsv")
_PANEL_TABLES = ("panel", "stand_ins", "curve", "ranking", "features")
_FILES = {
    "sweep": (SUMMARY, "curve.tsv", "ranking.tsv", "scores.h5", "candidates.tsv"),
    "panel": (SUMMARY, *(f"{name}.tsv" for name in _PANEL_TABLES), "scores.h5", "profiles.h5"),
    "validation": (SUMMARY, "calls.tsv", "scores.h5"),
    "degnet": (*_HELD_OUT, "genes.tsv", "enrichment.tsv"),
    "cnn": (*_HELD_OUT, "loadings.tsv", "heatmaps.h5", "cnn.h5"),
    "comparison": ("jaccard.tsv", "terms.tsv", "classes.tsv"),
}
_FIGURES = {
    "sweep": ("estimates", "ifs", "roc", "confusion", "categories"),
    "panel": ("panel", "ifs", "roc", "confusion"),
    "validation": ("estimates", "roc", "confusion", "calibration"),
    "degnet": ("accuracy", "roc", "confusion", "volcano"),
    "cnn": ("accuracy", "roc", "confusion", "heatmaps"),
    "comparison": ("jaccard", "jaccard-all", "venn", "categories"),
}


def result_files(study: str, models: Iterable[str] = ()) -> list[str]:
    """The paths, within its folder, of what a study that saves these `models` may write."""
    files = list(_FILES[study])
    for model in models:
        files += [f"models/{model}.h5", *["rules.tsv"] * (model == "tree")]
    return files


def report_files(study: str, models: Iterable[str] = ()) -> list[str]:
    """The paths of the page and the figures that its report may write."""
    curves = (f"ifs-{model}{zoom}" for model in models for zoom in ("", "-fine"))
    figures = (*_FIGURES[study], *curves)
    return [REPORT, *(f"figures/{name}.{kind}" for name in figures for kind in ("svg", "png"))]


def all_files(study: str, models: Iterable[str] = (), rankers: Iterable[str] = ()) -> list[str]:
    """`result_files` and `report_files`, and the rankings of several `rankers`."""
    models, rankings = list(models), ["rankings.tsv"] * (len(set(rankers)) > 1)
    return result_files(study, models) + report_files(study, models) + rankings


def stage_files(stage: str) -> tuple[str, str]:
    """The paths of a stage's output, and of the stamp that says what it was made from."""
    return STAGES[stage], STAGES[stage].rpartition(".")[0] + ".stamp"


def saved_models(summary: Mapping[str, Any]) -> dict[str, str]:
    """The path of each model that a folder with this summary can predict with, the best first."""
    if summary["study"] == "cnn":
        return {"cnn": "cnn.h5"}
    best = summary.get("winner") or summary.get("panel")
    names = [best["model"], *summary["models"]] if best else []
    return {name: f"models/{name}.h5" for name in names}
