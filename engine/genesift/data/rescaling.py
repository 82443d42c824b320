"""Putting a cohort from another platform on a model's scale, without its labels.

Each value is replaced by the training value of the same rank. Ranks depend on the mix of classes,
so the training classes are first mixed as the cohort seems to be.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import logsumexp, ndtri

from genesift.arrays import Matrix, column_blocks, dense, quantiles, spaced
from genesift.errors import InputError

FEWEST_ROWS = 10
_LEVELS = (np.arange(50) + 0.5) / 50
_TELLING = 16, 300
"""The most features and rows from which the mix is estimated."""
_PRIOR_ROWS = 4
"""The training mix counts as so many rows of evidence."""
_NARROWEST = 0.6
_STEPS = (4.0, 2.0, 1.3)


@dataclass(frozen=True, eq=False)
class Distribution:
    """A model's inputs in training.

    Attributes
    ----------
    points : ndarray of shape (n_classes, n_levels, n_features)
        Evenly spaced quantiles within each class.
    shares : ndarray of shape (n_classes,)
        The mix of classes.
    """

    points: np.ndarray
    shares: np.ndarray

    @classmethod
    def of(cls, values: Matrix, codes: np.ndarray, counts: np.ndarray) -> "Distribution":
        """From some training rows, with their classes, and the `counts` of the classes in all."""
        members = [codes == code for code in range(len(counts))]
        points = [
            np.array([quantiles(cells[rows], _LEVELS.tolist()) for rows in members])
            for _, cells in column_blocks(values)
        ]
        filled = np.nan_to_num(np.concatenate(points, axis=2))
        return cls(filled.astype(values.dtype), counts / counts.sum())

    def rescaled(self, values: Matrix) -> np.ndarray:
        """A cohort's values, rows × features, on the training scale. Gaps stay gaps."""
        if values.shape[0] < FEWEST_ROWS:
            raise InputError(
                f"--rescale compares a cohort's rows with each other, so it needs at least "
                f"{FEWEST_ROWS}, not {values.shape[0]}"
            )
        table = pd.DataFrame(dense(values))
        ranks = ((table.rank() - 0.5) / table.count()).to_numpy()
        return _at_ranks(self.points, self._likeliest_mix(np.nan_to_num(ranks, nan=0.5)), ranks)

    def _likeliest_mix(self, ranks: np.ndarray) -> np.ndarray:
        """Ranks say nothing in one feature. But markers rise together, in as many rows as bear
        them: the mix is that under which normal classes best explain the features' joint ranks."""
        pooled = pd.DataFrame(self.points.reshape(-1, self.points.shape[2])).rank().to_numpy()
        normal = ndtri((pooled - 0.5) / len(pooled)).reshape(self.points.shape)
        best = np.argsort(-normal.mean(axis=1).var(axis=0), kind="stable")[: _TELLING[0]]
        normal, ranks = normal[..., best], ranks[spaced(len(ranks), _TELLING[1])][:, best]
        means = normal.mean(axis=1, keepdims=True)
        spreads = np.hypot(normal.std(axis=1, keepdims=True), _NARROWEST)
        normal = means + spreads * ndtri(_LEVELS)[:, None]

        def likelihood(mix: np.ndarray) -> float:
            logs = -(((_at_ranks(normal, mix, ranks) - means) / spreads) ** 2) / 2 - np.log(spreads)
            together = logsumexp(logs.sum(axis=2), axis=0, b=mix[:, None]).sum()
            apart = np.log(np.tensordot(mix, np.exp(logs), 1)).sum()
            return together - apart + _PRIOR_ROWS * self.shares @ np.log(mix)

        mix, reached = self.shares, likelihood(self.shares)
        for step in _STEPS:
            for code in range(len(mix)):
                for factor in (step, 1 / step):
                    trial = np.where(np.arange(len(mix)) == code, factor * mix, mix)
                    if (value := likelihood(trial / trial.sum())) > reached:
                        mix, reached = trial / trial.sum(), value
        return mix


def _at_ranks(points: np.ndarray, mix: np.ndarray, ranks: np.ndarray) -> np.ndarray:
    """Each feature's quantiles at its `ranks`, with the classes of `points` mixed as given."""
    weights = np.repeat(mix / points.shape[1], points.shape[1])
    found = np.empty(ranks.shape, points.dtype)
    for feature, column in enumerate(points.reshape(len(weights), -1).T):
        order = np.argsort(column, kind="stable")
        levels = weights[order].cumsum() - weights[order] / 2
        found[:, feature] = np.interp(ranks[:, feature], levels, column[order])
    return found
