"""Truncated Newton for L2 logistic regression, on several nested subsets side by side.

Arrays are logits × subsets × (columns or rows). Two classes share one logit, as in scikit-learn.
"""

from dataclasses import dataclass

import numpy as np

from genesift.arrays import Matrix
from genesift_kernels.products import times_vectors

TOLERANCE = 1e-2
FORCING = 0.1
_MOST_STEPS = 100
_MOST_INNER_STEPS = 250
_SMALLEST_CHANGE = 1e-4
"""A step that moves no logit by this much is lost in float32 rounding."""


@dataclass(frozen=True)
class Problem:
    """Minimise the weighted cross-entropy plus half the squared coefficients, per subset."""

    design: Matrix
    """Rows × columns, dense or CSR. Column 0 holds ones, and is not penalised."""
    transposed: Matrix
    labels: np.ndarray
    """Class codes, with no class missing."""
    weights: np.ndarray
    """Each row's weight, times C."""
    used: np.ndarray
    """Subsets × columns: one where the subset has the column, else zero."""

    def solve(self, start: np.ndarray) -> np.ndarray:
        coefficients = np.repeat(start[:, None], len(self.used), axis=1)
        logits = _times(self.design, coefficients).astype(np.float64)
        targets = self.labels == np.arange(self.labels.max() + 1)[-len(start) :, None, None]
        running = np.ones(len(self.used), bool)
        for _ in range(_MOST_STEPS):
            fitted = np.exp(log_probabilities(logits)[-len(start) :])
            gradient = self._pull_back(fitted - targets, coefficients)
            # The penalty makes the gradient's norm a bound on the distance to the optimum.
            enough = TOLERANCE**2 * _dot(coefficients[..., 1:], coefficients[..., 1:])
            running &= _dot(gradient, gradient) > enough
            if not running.any():
                break
            step = self._newton_step(gradient * running[:, None], fitted.astype(np.float32), enough)
            change = _times(self.design, step)
            length = self._step_length(coefficients, logits, step, change)[:, None]
            coefficients += length * step
            logits += length * change
            running &= np.abs(length * change).max(axis=(0, 2)) > _SMALLEST_CHANGE
        return coefficients

    def _pull_back(self, per_row: np.ndarray, coefficients: np.ndarray) -> np.ndarray:
        """The chain rule from logits to coefficients, with the penalty's own term."""
        result = _times(self.transposed, (self.weights * per_row).astype(np.float32, copy=False))
        result[..., 1:] += coefficients[..., 1:]
        result *= self.used
        return result

    def _newton_step(
        self, gradient: np.ndarray, fitted: np.ndarray, enough: np.ndarray
    ) -> np.ndarray:
        """Conjugate gradients, stopped early while the optimum is still far."""
        step, residual, direction = np.zeros_like(gradient), -gradient, -gradient
        error = _dot(residual, residual)
        goal = np.maximum(FORCING**2 * error, enough / 4)
        for _ in range(_MOST_INNER_STEPS):
            if not (running := error > goal).any():
                break
            change = fitted * _times(self.design, direction)
            curved = self._pull_back(change - fitted * change.sum(axis=0), direction)
            length = _ratio(error, _dot(direction, curved), running)
            step += length * direction
            residual -= length * curved
            previous, error = error, _dot(residual, residual)
            direction *= _ratio(error, previous, running)
            direction += residual
        return step

    def _step_length(
        self, coefficients: np.ndarray, logits: np.ndarray, step: np.ndarray, change: np.ndarray
    ) -> np.ndarray:
        """Halve each subset's step until it does not raise the loss."""
        before = self._loss(coefficients, logits)
        length = np.ones((len(before), 1), np.float32)
        for _ in range(30):
            worse = self._loss(coefficients + length * step, logits + length * change) > before
            if not worse.any():
                break
            length[worse] /= 2
        return length[:, 0]

    def _loss(self, coefficients: np.ndarray, logits: np.ndarray) -> np.ndarray:
        own = np.take_along_axis(log_probabilities(logits), self.labels[None, None], axis=0)
        penalty = np.square(coefficients[..., 1:], dtype=np.float64).sum(axis=(0, 2)) / 2
        return penalty - (own[0] * self.weights).sum(axis=1)


def log_probabilities(logits: np.ndarray) -> np.ndarray:
    """The log-softmax over the first axis. A lone logit is that of the second of two classes."""
    if len(logits) == 1:
        logits = np.concatenate([np.zeros_like(logits), logits])
    shifted = logits - logits.max(axis=0)
    return shifted - np.log(np.exp(shifted).sum(axis=0))


def _times(matrix: Matrix, vectors: np.ndarray) -> np.ndarray:
    flat = times_vectors(matrix, vectors.reshape(-1, vectors.shape[-1]))
    return flat.reshape(*vectors.shape[:-1], -1)


def _dot(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    return np.vecdot(first, second).sum(axis=0)


def _ratio(top: np.ndarray, bottom: np.ndarray, where: np.ndarray) -> np.ndarray:
    return np.divide(top, bottom, out=np.zeros_like(top), where=where & (bottom > 0))[:, None]
