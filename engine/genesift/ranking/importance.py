"""Ranking by the importances or coefficients of a scikit-learn estimator."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from genesift.arrays import Matrix, dense, from_device
from genesift.device import Device
from genesift.errors import InputError
from genesift.estimators import last_step, seeded_clone
from genesift.progress import Progress, silent
from genesift.ranking.result import Ranking


@dataclass(frozen=True)
class Importance:
    """Ranks by `feature_importances_`, else by `coef_`'s absolute values summed over classes.

    Coefficients depend on each column's scale, so put a scaler before them in a `Pipeline`.
    """

    estimator: Any
    seed: int = 0
    """For every `random_state` that the estimator leaves unset."""

    def rank(
        self,
        X: Matrix,
        codes: np.ndarray,
        *,
        rows: np.ndarray | None = None,
        top: int | None = None,
        device: Device,
        progress: Progress = silent,
    ) -> Ranking:
        """Fit a fresh copy of the estimator on `rows`. It runs wherever the estimator does."""
        if rows is not None:
            X, codes = X[rows], codes[rows]
        is_constant = np.ravel(dense(X.min(axis=0)) == dense(X.max(axis=0)))
        fitted = seeded_clone(self.estimator, self.seed).fit(X, codes)
        weights = np.where(is_constant, 0, _weights(last_step(fitted), X.shape[1]))
        order = np.lexsort((-weights, is_constant))[:top]
        progress("Ranking", 1, 1)
        return Ranking(
            order=order,
            relevance=weights[order],
            redundancy=np.zeros(len(order)),
            score=weights[order],
            constant=np.flatnonzero(is_constant),
            names=pd.RangeIndex(X.shape[1]),
        )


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
