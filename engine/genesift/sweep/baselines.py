"""What a sweep's score should be held against, on the same folds."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from genesift.evaluation.folds import Fold, tested_rows
from genesift.evaluation.metrics import curves
from genesift.execution.problem import Problem
from genesift.models.logistic import Logistic

_LARGE_SHARE = 0.05
_LARGE_ROWS = 10


def majority_scores(codes: np.ndarray, folds: Sequence[Fold]) -> np.ndarray:
    """Always the commonest class."""
    # One class for all folds: a choice that flips between folds would score below chance.
    counts = np.bincount(codes)
    commonest = np.eye(len(counts), dtype=np.float32)[counts.argmax()]
    return np.tile(commonest, (len(tested_rows(folds)), 1))


def degree_scores(problem: Problem, degree: np.ndarray) -> np.ndarray:
    """Logistic regression on the number of neighbours: well-studied genes have more."""
    rest = problem.y, problem.n_classes, problem.folds, problem.correction, problem.seed
    alone, column = Problem(degree, *rest, problem.groups), np.array([0])
    splits = (alone.split(fold, column, "cpu") for fold in range(len(problem.folds)))
    return np.vstack([Logistic().scores(split, np.array([1]))[0] for split in splits])


def without_families(
    problem: Problem, clusters: np.ndarray, scores: Mapping[str, np.ndarray]
) -> dict[str, Any] | None:
    """Each model's J outside the clusters that hold at least 5% of a class, and ten rows of it.

    Near-identical rows fall on both sides of a fold, so a large family is easy to get right.
    """
    counts = np.zeros((clusters.max() + 1, problem.n_classes), int)
    np.add.at(counts, (clusters, problem.y), 1)
    large = (counts >= np.maximum(_LARGE_SHARE * counts.sum(0), _LARGE_ROWS)).any(1)
    if not large.any() or not counts[~large].sum(0).all():
        return None
    rows = tested_rows(problem.folds)
    outside = ~large[clusters[rows]]
    truth = problem.y[rows[outside]]
    return {
        "clusters": int(large.sum()),
        "rows": counts[large].sum(0).tolist(),
        "youden": {
            name: float(curves(truth, best[None, outside], None)["youden"][0])
            for name, best in scores.items()
        },
    }


def stability(order: np.ndarray, fold_orders: Sequence[np.ndarray], top: int) -> np.ndarray:
    """For each feature of `order`, the share of folds that rank it in their own `top`."""
    return np.mean([np.isin(order, fold_order[:top]) for fold_order in fold_orders], axis=0)
