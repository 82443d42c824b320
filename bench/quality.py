"""Holding a model's scores against a peer's, where the two are not meant to be equal."""

from collections.abc import Iterable

import numpy as np
from sklearn.metrics import roc_auc_score

from bench.harness import require

LEVEL = 0.02
_ENOUGH_ROWS = 20
"""In a smaller class, as in a quick run, ours may be lower by what one of its rows can move."""


def level_with(
    truth: np.ndarray, ours: Iterable[np.ndarray], theirs: Iterable[np.ndarray]
) -> dict[str, float]:
    """The mean AUC of both over some sizes. Ours may be lower by `LEVEL` at most."""
    own, other = mean_auc(truth, ours), mean_auc(truth, theirs)
    fewest = np.unique(truth, return_counts=True)[1].min()
    allowed = LEVEL if fewest >= _ENOUGH_ROWS else 1 / fewest
    require(own >= other - allowed, f"AUC {own:.3f} is level with the peer's {other:.3f}")
    return {"AUC": own, "peer's AUC": other}


def mean_auc(truth: np.ndarray, by_size: Iterable[np.ndarray]) -> float:
    return np.mean([_auc(truth, scores) for scores in by_size])


def _auc(truth: np.ndarray, scores: np.ndarray) -> float:
    return np.mean([roc_auc_score(truth == code, scores[:, code]) for code in np.unique(truth)])
