"""What the page of a sweep shows."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from genesift.evaluation.chance import chance_score
from genesift.report import charts, curves
from genesift.report.folder import class_names, read_predictions, read_ranking, read_tsv
from genesift.report.publish import Page
from genesift.report.words import CATEGORY_NAMES, METRIC_NAMES
from genesift.results.schema import Summary

MOST_CATEGORIES = 20


def sweep_page(folder: Path, summary: Summary) -> Page:
    """The report's content for the sweep in `folder`."""
    models, winner = summary["models"], summary["winner"]["model"]
    curve, rankers = read_curve(folder, summary), rankers_of(summary)
    used = {name: model.get("ranker", next(iter(rankers))) for name, model in models.items()}
    best_curves = curve[curve["ranker"] == curve["model"].map(used)]
    ranking = read_ranking(folder)
    predictions = read_predictions(folder, summary, summary["settings"]["positive"])
    confusions = {name: predictions.confusion(name) for name in models}
    alike = {name: models[name]["best_size"] for name in models if used[name] == used[winner]}
    categories = category_counts(ranking, alike)
    figures = {
        "estimates": _estimates(summary),
        **_ifs_figures(curve, best_curves, summary),
        "roc": curves.roc_curves(predictions, models),
        "confusion": charts.confusion_matrix(confusions[winner], predictions.classes, winner),
    }
    if categories is not None:
        title = f"The best subset of {winner}"
        figures["categories"] = charts.bars(title, "Terms", categories[[winner]][:MOST_CATEGORIES])
    has_rules = "tree" in models and models["tree"].get("saved", True)
    content = {
        "summary": summary,
        "names": class_names(summary),
        "chance": _chance(summary, predictions.positive),
        "sizes": {name: _sizes_tried(own) for name, own in best_curves.groupby("model")},
        "rankers": rankers,
        "used": used,
        "peaks": _peaks(curve, summary["settings"]["metric"]),
        "ranking": ranking,
        "candidates": _top_candidates(folder) if summary.get("candidates") else None,
        "categories": categories,
        "confusions": confusions,
        "rules": read_tsv(folder / "rules.tsv", text="class") if has_rules else None,
    }
    return Page("sweep.html", content, figures)


def _top_candidates(folder: Path) -> list[dict]:
    top = read_tsv(folder / "candidates.tsv", text="gene").head(20)
    return top.astype(object).fillna("").to_dict("records")


def rankers_of(summary: Summary) -> dict[str, dict[str, Any]]:
    """Each ranker's settings, by its name. The first summaries knew one ranker only."""
    settings = dict(summary["settings"]["ranking"])
    return summary["settings"].get("rankers") or {settings.pop("method"): settings}


def read_curve(folder: Path, summary: Summary) -> pd.DataFrame:
    """curve.tsv, always with its column `ranker`."""
    curve = read_tsv(folder / "curve.tsv")
    return curve if "ranker" in curve else curve.assign(ranker=next(iter(rankers_of(summary))))


def _chance(summary: Summary, positive: int | None) -> float:
    metric, counts = summary["settings"]["metric"], list(summary["data"]["classes"].values())
    majority = summary["baselines"]["majority"][metric]
    return chance_score(metric, np.array(counts), positive, majority)


def category_counts(ranking: pd.DataFrame, sizes: Mapping[str, int]) -> pd.DataFrame | None:
    """Categories × subsets: how many terms of each kind are among the top `sizes`."""
    if "category" not in ranking or ranking["category"].isna().all():
        return None
    kinds = ranking["category"].astype(object).fillna("none")
    found = kinds.value_counts().index
    order = [kind for kind in CATEGORY_NAMES if kind in found]
    order += [kind for kind in found if kind not in CATEGORY_NAMES]
    counts = {name: kinds[:size].value_counts() for name, size in sizes.items()}
    return pd.DataFrame(counts, index=order).fillna(0).astype(int)


def _estimates(summary: Summary) -> Axes:
    metric, models = summary["settings"]["metric"], summary["models"]
    return charts.intervals(
        "Estimates and 95% intervals",
        METRIC_NAMES[metric],
        {name: (m["estimate"], m["interval"][0], m["interval"][1]) for name, m in models.items()},
        {name: baseline[metric] for name, baseline in summary["baselines"].items()},
    )


def _peaks(curve: pd.DataFrame, metric: str) -> list[dict[str, Any]]:
    """The highest point of each model's curve under each ranker."""
    pairs = curve.groupby(["ranker", "model"], sort=False)
    return curve.loc[pairs[metric].idxmax()].to_dict("records")


def _ifs_figures(
    curve: pd.DataFrame, best_curves: pd.DataFrame, summary: Summary
) -> dict[str, Axes]:
    is_several = len(summary["models"]) > 1 or curve["ranker"].nunique() > 1
    figures = {"ifs": curves.ifs_overview(curve, summary)} if is_several else {}
    for name in summary["models"]:
        own = best_curves[best_curves["model"] == name]
        figures[f"ifs-{name}"] = curves.ifs_pass(own, summary, name, fine=False)
        if (own["search_pass"] == 2).any():
            figures[f"ifs-{name}-fine"] = curves.ifs_pass(own, summary, name, fine=True)
    return figures


def _sizes_tried(curve: pd.DataFrame) -> list[list[int]]:
    """The sizes of the first and of the second pass."""
    return [curve["size"][curve["search_pass"] == number].tolist() for number in (1, 2)]
