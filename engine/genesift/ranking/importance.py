"""Ranking by the importances or coefficients of a scikit-learn estimator."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from genesift.arrays import dense, from_device
from genesift.errors import InputError
from genesift.estimators import last_step, seeded_clone
from genesift.ranking.base import Ranker, TrainingRows
from genesift.ranking.result import Ranking


@dataclass(frozen=True)
class Importance(Ranker):
    """Ranks by `feature_importances_`, else by `coef_`'s absolute values summed over classes.

    Parameters
    ----------
    estimator : estimator
        A fresh copy is fitted for each ranking, on all columns as they are. Coefficients depend on
        each column's scale, so put a scaler before them in a `Pipeline`.
    seed : int
        For every `random_state` that the estimator leaves unset.
    """

    estimator: Any
    seed: int = 0

    name = "importance"

    def _rank(self, training: TrainingRows) -> Ranking:
        X, codes = training.X[training.rows], training.codes[training.rows]
        varies = np.ravel(dense(X.min(axis=0)) != dense(X.max(axis=0)))
        fitted = seeded_clone(self.estimator, self.seed).fit(X, codes)
        training.progress("Ranking", 1, 1)
        return training.by_weight(varies, _weights(last_step(fitted), X.shape[1]))


def _weights(model: Any, n_features: int) -> np.ndarray:
    name = type(model).__name__
    if (importances := getattr(model, "feature_importances_", None)) is not None:
        weights = np.asarray(from_device(importances), np.float64)
    elif hasattr(model, "coef_"):
        weights = np.abs(np.atleast_2d(dense(from_device(model.coef_)))).sum(axis=0, dtype=float)
    else:
        raise InputError(f"{name} cannot rank: it has neither feature_importances_ nor coef_")
    if weights.shape != (n_features,) or not np.isfinite(weights).all():
        raise InputError(
            f"{name} cannot rank: each of {n_features:,} features needs a finite weight, "
            f"but it gave {np.isfinite(weights).sum():,}"
        )
    return weights
