"""Holding a model's scores against a peer's, where the two are not meant to be equal."""

from collections.abc import Iterable

import numpy as np
from sklearn.metrics import roc_auc_score

from bench.harness import require


def level_with(
    truth: np.ndarray, ours: Iterable[np.ndarray], theirs: Iterable[np.ndarray]
) -> dict[str, float]:
    """The mean AUC of both over some sizes. Ours may be lower only by what chance allows."""
    own, other = (np.mean([_auc(truth, scores) for scores in side]) for side in (ours, theirs))
    allowed = 0.01 + 0.5 / np.sqrt(len(truth))
    require(own >= other - allowed, f"AUC {own:.3f} is level with the peer's {other:.3f}")
    return {"AUC": own, "peer's AUC": other}


def _auc(truth: np.ndarray, scores: np.ndarray) -> float:
    return np.mean([roc_auc_score(truth == code, scores[:, code]) for code in np.unique(truth)])
