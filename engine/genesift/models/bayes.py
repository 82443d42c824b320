"""Gaussian naive Bayes: a size's log-likelihood is a cumulative sum over its columns."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from scipy import sparse

from genesift.arrays import Matrix, dense
from genesift.models.base import Model, Split
from genesift.models.checks import require_strength
from genesift.models.inputs import block_bytes, scaled_blocks
from genesift.models.probabilities import from_evidence, over_all_classes

_COLUMNS_AT_ONCE = 256


@dataclass(frozen=True)
class Bayes(Model):
    name: ClassVar[str] = "bayes"
    version: ClassVar[int] = 2
    all_sizes: ClassVar[bool] = True

    smoothing: float = 4.0
    """Every variance gets this, divided by the smallest class's rows, added to it.

    A class is often constant in a sparse or discrete column, and a small class the more so.
    """

    def __post_init__(self) -> None:
        require_strength(smoothing=self.smoothing)

    def scores(self, split: Split, sizes: np.ndarray) -> np.ndarray:
        train, test = scaled_blocks(split, sizes[-1])
        present, counts = np.unique(split.labels, return_counts=True)
        averaging = (split.labels == present[:, None]) / counts[:, None]
        means, variances = _class_moments(averaging, train)
        variances += self.smoothing / counts.min()
        priors = np.ones(len(present)) if split.balanced else counts

        # The log-density is quadratic in the value, so the zeros of a sparse block cost nothing.
        constants = np.cumsum(-(means**2 / variances + np.log(variances)) / 2, axis=1)[:, sizes - 1]
        columns = test.T.astype(np.float64)
        squares = columns**2
        evidence = np.empty((len(present), len(sizes), len(split.test)))
        for code, (mean, variance) in enumerate(zip(means, variances, strict=True)):
            steps = _sum_between(sizes, mean / variance, columns)
            steps -= _sum_between(sizes, 0.5 / variance, squares)
            evidence[code] = steps.cumsum(axis=0) + constants[code, :, None] + np.log(priors[code])
        probabilities = from_evidence(np.moveaxis(evidence, 0, -1))
        return over_all_classes(probabilities, present, split.n_classes)

    def memory(self, split: Split, size: int) -> int:
        return 4 * block_bytes(split, size) + 8 * split.n_classes * (len(split.train) + 4 * size)


def _class_moments(averaging: np.ndarray, train: Matrix) -> tuple[np.ndarray, np.ndarray]:
    """Means and variances, classes × columns, through float64 copies that stay in the cache."""
    means, squares = np.empty((2, len(averaging), train.shape[1]))
    for start in range(0, train.shape[1], _COLUMNS_AT_ONCE):
        some = slice(start, start + _COLUMNS_AT_ONCE)
        values = train[:, some].astype(np.float64)
        means[:, some] = averaging @ values
        values **= 2
        squares[:, some] = averaging @ values
    return means, np.maximum(squares - means**2, 0)


def _sum_between(sizes: np.ndarray, weights: np.ndarray, columns: Matrix) -> np.ndarray:
    """Weighted sums of the columns that each size adds to the one before: sizes × rows."""
    stretches = sparse.csr_array((weights, np.arange(len(weights)), np.r_[0, sizes]))
    return dense(stretches @ columns)
