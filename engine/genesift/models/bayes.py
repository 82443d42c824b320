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
from genesift_kernels.device import Array, array_module, on_gpu

_COLUMNS_AT_ONCE = 256


@dataclass(frozen=True)
class Bayes(Model):
    """Gaussian naive Bayes, on either device."""

    name: ClassVar[str] = "bayes"
    version: ClassVar[int] = 2
    all_sizes: ClassVar[bool] = True
    uses_gpu: ClassVar[bool] = True

    smoothing: float = 4.0
    """Every variance gets this, divided by the smallest class's rows, added to it.

    A class is often constant in a sparse or discrete column, and a small class the more so.
    """

    def __post_init__(self) -> None:
        require_strength(smoothing=self.smoothing)

    def scores(self, split: Split, sizes: np.ndarray) -> np.ndarray:
        train, test = scaled_blocks(split, sizes[-1])
        xp = array_module(train)
        present, counts = np.unique(split.labels, return_counts=True)
        averaging = (split.labels == present[:, None]) / counts[:, None]
        means, variances = _class_moments(xp.asarray(averaging), train)
        variances += self.smoothing / int(counts.min())
        log_priors = np.log(np.ones(len(present)) if split.balanced else counts).tolist()

        # The log-density is quadratic in the value, so the zeros of a sparse block cost nothing.
        constants = xp.cumsum(-(means**2 / variances + xp.log(variances)) / 2, axis=1)[:, sizes - 1]
        columns = test.T.astype(np.float64)
        squares = columns**2
        evidence = xp.empty((len(present), len(sizes), len(split.test)))
        for code, (mean, variance) in enumerate(zip(means, variances, strict=True)):
            steps = _sum_between(sizes, mean / variance, columns)
            steps -= _sum_between(sizes, 0.5 / variance, squares)
            evidence[code] = steps.cumsum(axis=0) + constants[code, :, None] + log_priors[code]
        probabilities = from_evidence(xp.moveaxis(evidence, 0, -1))
        return over_all_classes(probabilities, present, split.n_classes)

    def memory(self, split: Split, size: int) -> int:
        return 4 * block_bytes(split, size) + 8 * split.n_classes * (len(split.train) + 4 * size)


def _class_moments(averaging: Array, train: Matrix) -> tuple[Array, Array]:
    """Means and variances, classes × columns, through float64 copies that stay in the cache."""
    xp = array_module(train)
    means, squares = xp.empty((2, len(averaging), train.shape[1]))
    for start in range(0, train.shape[1], _COLUMNS_AT_ONCE):
        some = slice(start, start + _COLUMNS_AT_ONCE)
        values = train[:, some].astype(np.float64)
        means[:, some] = averaging @ values
        values **= 2
        squares[:, some] = averaging @ values
    return means, xp.maximum(squares - means**2, 0)


def _sum_between(sizes: np.ndarray, weights: Array, columns: Matrix) -> Array:
    """Weighted sums of the columns that each size adds to the one before: sizes × rows."""
    if on_gpu(columns):
        running = (weights[:, None] * columns).cumsum(axis=0)[sizes - 1]
        return array_module(columns).diff(running, axis=0, prepend=0)
    stretches = sparse.csr_array((weights, np.arange(len(weights)), np.r_[0, sizes]))
    return dense(stretches @ columns)
