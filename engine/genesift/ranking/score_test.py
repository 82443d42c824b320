"""What each column would add to a penalised logistic regression on the chosen ones.

Near its fit the loss is quadratic. Adding column j then lowers it by Σ g² / 2v: g holds j's
products with the classes' residuals, and v is what the chosen columns leave of j's variance, plus
the penalty. A pick updates every g and v from one row of the Gram matrix, as a pivoted Cholesky
factorisation does. The classes share one curvature per row, which is exact for two.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from genesift.ranking.base import TrainingRows
from genesift.ranking.columns import ScaledColumns
from genesift_kernels.device import Array, array_module, to_host
from genesift_kernels.linear.newton import Objective, log_probabilities

PENALTY = 1.0
"""The ridge on the chosen columns, as a multiple of √rows."""
_ON_TRIAL = 4
"""A column on trial bears this many times the ridge. A heavy ridge discounts chance fits, but if
the chosen columns bore it too, their copies would gain by undoing it."""
_FEW_PICKS = 16
"""Beyond these, the chosen columns' ridge grows with their number, until it is that of a column on
trial: so many would otherwise fit noise, and leave residuals that mislead the next picks."""
_COPY = 0.98
"""A column with this squared correlation to a chosen one is a copy of it, and gains nothing."""
_COVARIATE_SCALE = 10
"""Frees covariates of the penalty, or else their stand-ins would gain by undoing it."""


@dataclass(eq=False)
class ScoreTest:
    """The quadratic model of the loss, over some columns, on either device.

    Attributes
    ----------
    gradient : array of shape (n_logits, n_columns)
    spread : array of shape (n_columns,)
        The weighted sum of squares about the mean.
    variance : array of shape (n_columns,)
        What the chosen columns leave of that, plus the ridge. Infinite for a copy.
    factor : array of shape (n_picks, n_columns)
        Its first `n_chosen` rows are the Cholesky factor of the chosen columns.
    excluded : array of shape (n_columns,)
        0, or infinity for a column that cannot be picked.
    """

    gradient: Array
    spread: Array
    variance: Array
    factor: Array
    n_chosen: int
    excluded: Array
    ridge: float
    trial_ridge: float

    def gains(self) -> Array:
        """By how much each column would lower the loss; −∞ if it is excluded."""
        variance = self.variance + (self.trial_ridge - self.ridge)
        return (self.gradient * self.gradient).sum(axis=0) / (2 * variance) - self.excluded

    def add(self, column: int, gram_row: Array) -> None:
        """Choose a column, given its weighted and centred products with all columns."""
        xp, known = array_module(self.factor), self.factor[: self.n_chosen]
        root = xp.sqrt(self.variance[column])
        row = (gram_row - xp.ascontiguousarray(known[:, column]) @ known) / root
        self.gradient -= self.gradient[:, column : column + 1] / root * row
        self.variance = xp.maximum(self.variance - row * row, self.ridge)
        self.variance[gram_row * gram_row > _COPY * self.spread[column] * self.spread] = np.inf
        self.factor[self.n_chosen] = row
        self.excluded[column] = np.inf
        self.n_chosen += 1

    def among(self, columns: np.ndarray) -> "ScoreTest":
        """A copy on the host, for these columns alone."""
        arrays = self.gradient, self.spread, self.variance, self.factor, self.excluded
        gradient, spread, variance, factor, excluded = (to_host(a[..., columns]) for a in arrays)
        ridges = self.ridge, self.trial_ridge
        return ScoreTest(gradient, spread, variance, factor, self.n_chosen, excluded, *ridges)


@dataclass(frozen=True, eq=False)
class Fit:
    """Logistic regression on the covariates and the chosen columns.

    Attributes
    ----------
    chosen, scales : ndarray of shape (n_chosen,)
        The columns, covariates first, and what each was multiplied by.
    block : array of shape (n_chosen, n_rows)
        Their values, so multiplied.
    fitted : ndarray of shape (n_classes, n_rows)
        Probabilities.
    residuals : array of shape (n_logits, n_rows)
    curvature : array of shape (n_rows,)
    """

    columns: ScaledColumns
    chosen: np.ndarray
    scales: np.ndarray
    block: Array
    fitted: np.ndarray
    residuals: Array
    curvature: Array
    ridge: float
    trial_ridge: float

    @classmethod
    def of(
        cls,
        columns: ScaledColumns,
        training: TrainingRows,
        picks: Sequence[int] = (),
        penalty: float = PENALTY,
    ) -> "Fit":
        """Fit on the training rows, with a ridge of `penalty` × √rows on few picks."""
        least, xp = float(penalty * np.sqrt(len(training.rows))), columns.xp
        ridge, trial_ridge = (
            least * min(max(len(picks) / _FEW_PICKS, 1), _ON_TRIAL),
            least * _ON_TRIAL,
        )
        chosen = np.array([*training.always, *picks], np.int64)
        scales = np.where(np.isin(chosen, training.always), _COVARIATE_SCALE, 1)
        block = columns.take(chosen) * xp.asarray(scales[:, None], np.float32)
        fitted = _probabilities(to_host(block), training, ridge)
        residuals = training.weights * ((training.labels == np.c_[: len(fitted)]) - fitted)
        curvature = training.weights * (fitted * (1 - fitted)).sum(axis=0) / (len(fitted) - 1)
        if len(fitted) == 2:
            residuals, curvature = residuals[1:], curvature / 2
        residuals -= residuals.sum(axis=1, keepdims=True) * curvature / curvature.sum()
        residuals, curvature = (xp.asarray(part, np.float32) for part in (residuals, curvature))
        return cls(columns, chosen, scales, block, fitted, residuals, curvature, ridge, trial_ridge)

    def weighted(self, block: Array) -> Array:
        """Columns × rows, centred and weighted: its products with columns are the Gram matrix."""
        mean = block @ self.curvature / self.curvature.sum()
        return (block - mean[:, None]) * self.curvature

    def score_test(self, n_more: int = 0) -> ScoreTest:
        """The test of every column, with room for this many further picks."""
        columns, chosen, xp = self.columns, self.chosen, self.columns.xp
        vectors = [self.curvature[None], self.residuals, self.weighted(self.block)]
        products = columns.products(xp.concatenate(vectors))
        gradient, gram = products[1 : 1 + len(self.residuals)], products[1 + len(self.residuals) :]
        among_chosen = to_host(gram[:, chosen]) * self.scales
        lengths, axes = np.linalg.eigh(among_chosen)
        whitening = axes.T / np.sqrt(lengths.clip(0) + self.ridge)[:, None]
        factor = xp.zeros((len(chosen) + n_more, products.shape[1]), np.float32)
        factor[: len(chosen)] = known = xp.asarray(whitening, np.float32) @ gram
        spread = columns.squares(self.curvature) - products[0] ** 2 / self.curvature.sum()
        variance = xp.maximum(spread - xp.einsum("ij,ij->j", known, known), 0) + self.ridge
        if len(chosen):
            gram *= gram
            gram /= xp.asarray(among_chosen.diagonal().clip(1e-30)[:, None], np.float32)
            variance[gram.max(axis=0) > _COPY * spread.clip(1e-30)] = np.inf
        excluded = np.where(columns.varies, np.float32(0), np.inf)
        excluded[chosen] = np.inf
        ridges = self.ridge, self.trial_ridge
        return ScoreTest(
            gradient.copy(), spread, variance, factor, len(chosen), xp.asarray(excluded), *ridges
        )


def _probabilities(block: np.ndarray, training: TrainingRows, ridge: float) -> np.ndarray:
    n_classes = training.labels.max() + 1
    if not len(block):
        return np.full((n_classes, len(training.rows)), 1 / n_classes)
    design = np.vstack([np.ones(block.shape[1], np.float32), block])
    weights, widths = (training.weights / ridge).astype(np.float32), np.array([len(design)])
    start = np.zeros((n_classes if n_classes > 2 else 1, len(design)), np.float32)
    coefficients = Objective(design.T, design, training.labels, weights, widths).solve(start)
    return np.exp(log_probabilities((coefficients[:, 0] @ design).astype(np.float64)))
