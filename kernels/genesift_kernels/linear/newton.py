"""Truncated Newton for L2 logistic regression, on several nested subsets side by side.

Arrays are logits × subsets × (columns or rows). Two classes share one logit, as in scikit-learn.
All but the subsets' widths are NumPy's, or all are CuPy's.
"""

import logging
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from types import ModuleType

import numpy as np

from genesift_kernels.cancelling import stop_if_cancelled
from genesift_kernels.device import Array, array_module, on_gpu, to_host
from genesift_kernels.linear.products import times_vectors

_TOLERANCE = 1e-2
"""The bound on the coefficients' relative error. The true error is far smaller."""
_FORCING = 0.1
"""Each Newton step is solved until its residual has shrunk by this factor."""
SMALLEST_CHANGE = 1e-4
"""A step that moves no logit by this much is lost in float32 rounding."""
_SHORTEST_STEP = 2.0**-30
_MOST_STEPS = 100
_MOST_INNER_STEPS = 250
_SKETCH_RANK = 64
UNCONVERGED = "logistic regression stopped before it converged; try a larger penalty"

logger = logging.getLogger(__name__)

Operator = Callable[[Array], Array]


@dataclass(frozen=True)
class Objective:
    """Minimise the weighted cross-entropy plus half the squared coefficients, per subset."""

    design: Array
    """Rows × columns, dense or CSR. Column 0 holds ones, and is not penalised."""
    transposed: Array
    labels: Array
    """Class codes, with no class missing."""
    weights: Array
    """Each row's weight, times C."""
    widths: np.ndarray
    """How many of the first columns each subset has, ascending."""

    @property
    def _xp(self) -> ModuleType:
        return array_module(self.design)

    @cached_property
    def _outside(self) -> Array:
        """Subsets × the columns after the smallest subset's: whether the subset lacks them."""
        columns = self._xp.arange(int(self.widths[0]), self.design.shape[1])
        return columns >= self._xp.asarray(self.widths)[:, None]

    def solve(self, start: Array) -> Array:
        """The coefficients, from a start (logits × columns) that lies in the smallest subset."""
        xp = self._xp
        coefficients = xp.repeat(start[:, None], len(self.widths), axis=1)
        logits = _times(self.design, start[:, None]).astype(np.float64)
        targets = self.labels == xp.arange(int(self.labels.max()) + 1)[-len(start) :, None, None]
        fitted, loss = self._evaluate(start[:, None], logits)
        precondition = self._preconditioner(fitted[:, 0])
        logits = xp.repeat(logits, len(self.widths), axis=1)
        fitted = xp.broadcast_to(fitted, logits.shape)
        tolerance = tolerance_for(self.weights)
        running = xp.ones(len(self.widths), bool)
        for _ in range(_MOST_STEPS):
            gradient = self._pull_back(fitted - targets, coefficients)
            # The penalty makes the gradient's norm a bound on the distance to the optimum.
            error = _dot(gradient, gradient)
            enough = tolerance**2 * _dot(coefficients[..., 1:], coefficients[..., 1:])
            running &= error > enough
            if not running.any():
                break
            goal = xp.where(running, xp.maximum(_FORCING**2 * error, enough / 2), np.inf)
            step, change = self._newton_step(
                gradient, fitted.astype(np.float32), precondition, goal
            )
            length, fitted, loss = self._line_search(coefficients, logits, loss, step, change)
            coefficients += length * step
            logits += length * change
            running &= xp.abs(length * change).max(axis=(0, 2)) > SMALLEST_CHANGE
        else:
            logger.warning(UNCONVERGED)
        return coefficients

    def _pull_back(self, per_row: Array, coefficients: Array) -> Array:
        """The chain rule from logits to coefficients, with the penalty's own term."""
        result = _times(self.transposed, (self.weights * per_row).astype(np.float32, copy=False))
        result[..., 1:] += coefficients[..., 1:]
        return self._within_subsets(result)

    def _within_subsets(self, coefficients: Array) -> Array:
        self._xp.copyto(coefficients[..., int(self.widths[0]) :], 0, where=self._outside)
        return coefficients

    def _preconditioner(self, fitted: Array) -> Operator:
        """The inverse of a low-rank Hessian. Correlated columns put most curvature in that part."""
        xp, (n_rows, n_columns) = self._xp, self.design.shape
        roots = xp.sqrt(self.weights * (fitted * (1 - fitted)).mean(axis=0)).astype(np.float32)
        shape = (min(_SKETCH_RANK, n_rows, n_columns), n_columns)
        probes = xp.random.default_rng(0).standard_normal(shape, np.float32)
        basis = orthonormal(roots * _times(self.design, probes))
        sketch = _times(self.transposed, roots * basis)
        stretches = xp.split(sketch.astype(np.float64), self.widths[:-1].tolist(), axis=1)
        grams = xp.stack([stretch @ stretch.T for stretch in stretches]).cumsum(axis=0)
        # Woodbury's identity, a little damped so that rounding cannot make it indefinite.
        cores = xp.linalg.inv(xp.eye(len(sketch)) + 1.0001 * grams)

        def apply(residual: Array) -> Array:
            reduced = (cores @ _times(sketch, residual)[..., None])[..., 0].astype(np.float32)
            return self._within_subsets(residual - _times(sketch.T, reduced))

        return apply

    def _newton_step(
        self, gradient: Array, fitted: Array, precondition: Operator, goal: Array
    ) -> tuple[Array, Array]:
        """The step and its change to the logits, by conjugate gradients.

        Each subset runs until its squared residual meets its goal.
        """
        xp = self._xp
        step, change, residual = xp.zeros_like(gradient), xp.zeros_like(fitted), -gradient
        direction, alignment = xp.zeros_like(gradient), xp.zeros(len(goal), np.float32)
        running = xp.ones(len(goal), bool)
        for _ in range(_MOST_INNER_STEPS):
            running &= _dot(residual, residual) > goal
            if not running.any():
                break
            stop_if_cancelled()
            descent = precondition(residual)
            previous, alignment = alignment, _dot(residual, descent)
            direction = descent + _ratio(alignment, previous, running) * direction
            moved = _times(self.design, direction)
            curved = self._pull_back(fitted * (moved - (fitted * moved).sum(axis=0)), direction)
            length = _ratio(alignment, _dot(direction, curved), running)
            step += length * direction
            change += length * moved
            residual -= length * curved
        return step, change

    def _line_search(
        self,
        coefficients: Array,
        logits: Array,
        before: Array,
        step: Array,
        change: Array,
    ) -> tuple[Array, Array, Array]:
        """Halve each subset's step until the loss does not rise: its length, then `_evaluate`."""
        length = self._xp.ones((len(self.widths), 1), np.float32)
        while True:
            fitted, loss = self._evaluate(coefficients + length * step, logits + length * change)
            worse = (loss > before) & (length[:, 0] > _SHORTEST_STEP)
            if not worse.any():
                return length, fitted, loss
            length[:, 0] /= 1 + worse.astype(np.float32)

    def _evaluate(self, coefficients: Array, logits: Array) -> tuple[Array, Array]:
        """The probability of each class that has a logit, and each subset's loss."""
        xp, logs = self._xp, log_probabilities(logits)
        own = xp.take_along_axis(logs, self.labels[None, None], axis=0)[0]
        penalty = xp.square(coefficients[..., 1:].astype(np.float64)).sum(axis=(0, 2)) / 2
        return xp.exp(logs[-len(logits) :]), penalty - (own * self.weights).sum(axis=1)


def tolerance_for(weights: Array) -> float:
    """The gradient's norm at which to stop, as a share of the coefficients'."""
    # Light weights leave the intercept flatter than the penalty keeps the other columns.
    return _TOLERANCE * min(1, to_host(weights).sum() / 4)


def log_probabilities(logits: Array) -> Array:
    """The log-softmax over the first axis. A lone logit is that of the second of two classes."""
    xp = array_module(logits)
    if len(logits) == 1:
        logits = xp.concatenate([xp.zeros_like(logits), logits])
    shifted = logits - logits.max(axis=0)
    return shifted - xp.log(xp.exp(shifted).sum(axis=0))


def orthonormal(rows: Array) -> Array:
    """A basis of these rows, at a tenth of QR's cost. Dependent rows leave short vectors."""
    xp, rows = array_module(rows), rows.astype(np.float64)
    gram = rows @ rows.T
    gram += (1e-12 * float(gram.trace()) or 1) * xp.eye(len(gram))
    return (xp.linalg.inv(xp.linalg.cholesky(gram)) @ rows).astype(np.float32)


def _times(matrix: Array, vectors: Array) -> Array:
    flat = times_vectors(matrix, vectors.reshape(-1, vectors.shape[-1]))
    return flat.reshape(*vectors.shape[:-1], -1)


def _dot(first: Array, second: Array) -> Array:
    if on_gpu(first):  # CuPy has no vecdot.
        return (first * second).sum(axis=(0, 2))
    return np.vecdot(first, second).sum(axis=0)


def _ratio(top: Array, bottom: Array, wanted: Array) -> Array:
    xp = array_module(top)
    return (top / xp.where(wanted & (bottom > 0), bottom, np.inf))[:, None]
