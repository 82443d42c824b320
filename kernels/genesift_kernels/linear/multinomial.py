"""Preconditioned conjugate gradients for L2 logistic regression with three or more classes.

Each class curves the loss along directions of its own, those of the rows that it might claim. So
each gets its own Hessian within the columns' few strongest directions, and a step then costs one
product with the design each way. Arrays are classes × (columns or rows), on either device.
"""

import logging
from collections.abc import Iterator

import numpy as np

from genesift_kernels.cancelling import stop_if_cancelled
from genesift_kernels.device import Array, array_module
from genesift_kernels.linear.narrow import is_narrow, narrow_product
from genesift_kernels.linear.newton import (
    SMALLEST_CHANGE,
    UNCONVERGED,
    Operator,
    orthonormal,
    tolerance_for,
)
from genesift_kernels.linear.products import times_vectors

_RANK = 32
_MOST_STEPS = 2000
_MOST_TRIALS = 30
_FLAT_ENOUGH = 0.1
"""A line search ends once the slope has shrunk by this factor."""
_STALE = 2.0
"""The Hessians are renewed when the total curvature has changed by this factor."""
_LOWEST_LOGIT = -40.0
"""Below the largest. Lower ones would lead to subnormal numbers, which are slow."""

logger = logging.getLogger(__name__)


class Path:
    """Minimises `newton.Objective`'s loss on ever wider subsets, each from the one before.

    Parameters
    ----------
    labels : array of shape (n_rows,)
        Class codes, with no class missing.
    weights : float32 array of shape (n_rows,)
        Each row's weight, times C.
    """

    def __init__(self, labels: Array, weights: Array) -> None:
        self._xp = xp = array_module(weights)
        self._weights, self._tolerance = weights, tolerance_for(weights)
        self._targets = (labels == xp.arange(int(labels.max()) + 1)[:, None]).astype(np.float32)
        self._coefficients = xp.zeros((len(self._targets), 1), np.float32)
        self._logits = xp.zeros_like(self._targets)
        self._fitted = _softmax(self._logits)
        self._scores = xp.random.default_rng(0).standard_normal((_RANK, len(labels)), np.float32)
        """The rows' places along the strongest directions found so far."""

    def solve(self, design: Array, transposed: Array, widths: np.ndarray) -> Iterator[Array]:
        """The coefficients of each subset, with zeros for the columns that it lacks.

        Parameters
        ----------
        design, transposed : dense or CSR matrix
            Rows × columns, and the reverse. Column 0 holds ones, and is not penalised.
        widths : ndarray of int
            How many of the first columns each subset has, ascending from those of earlier calls.
        """
        known, n_columns = self._coefficients.shape[1], design.shape[1]
        self._coefficients = self._xp.pad(self._coefficients, [(0, 0), (0, n_columns - known)])
        for _ in range(1 if 2 * known >= n_columns else 2):
            basis = self._refined_basis(design, transposed)
        for width in widths.tolist():
            self._descend(design, transposed, basis, width)
            yield self._coefficients.copy()

    def _times(self, matrix: Array, vectors: Array) -> Array:
        product = narrow_product if is_narrow(matrix, len(self._targets)) else times_vectors
        return product(matrix, vectors)

    def _curvature(self) -> Array:
        return self._weights * self._fitted * (1 - self._fitted)

    def _refined_basis(self, design: Array, transposed: Array) -> Array:
        """One step of subspace iteration. The intercept is a direction of its own."""
        xp, n_columns = self._xp, design.shape[1]
        if n_columns <= _RANK:
            basis = xp.eye(n_columns, dtype=np.float32)
        else:
            basis = self._times(transposed, self._scores * self._curvature().mean(axis=0))
            basis[0] = basis[:, 0] = 0
            basis = orthonormal(basis)
            basis[0, 0] = 1
        self._scores[: len(basis)] = self._times(design, basis)
        return basis

    def _preconditioner(self, basis: Array, curvature: Array) -> Operator:
        """Each class's inverse Hessian within the basis, and its weakest curvature outside."""
        xp, scores = self._xp, self._scores[: len(basis)]
        hessians = xp.stack([(scores * own) @ scores.T for own in curvature]).astype(np.float64)
        strengths = xp.diagonal(hessians, axis1=1, axis2=2)
        # The margin keeps rounding from making a Hessian indefinite.
        penalty = (xp.arange(len(basis)) > 0) + 1e-4 * strengths + 1e-12
        outside = 1 / (1 + strengths[:, 1:].min(axis=1, keepdims=True) / 4)
        identity = xp.eye(len(basis))
        cores = xp.linalg.inv(hessians + identity * penalty[:, None])
        cores = (cores - identity * outside[:, None]).astype(np.float32)
        outside = outside.astype(np.float32)

        def apply(gradient: Array) -> Array:
            descent = outside * gradient + (cores @ (gradient @ basis.T)[..., None])[..., 0] @ basis
            # What all classes share changes no probability, and is zero at the optimum.
            descent -= descent.mean(axis=0)
            return descent

        return apply

    def _descend(self, design: Array, transposed: Array, basis: Array, width: int) -> None:
        xp, coefficients = self._xp, self._coefficients
        direction = before = xp.zeros_like(coefficients)
        curved = alignment = 0.0
        for _ in range(_MOST_STEPS):
            stop_if_cancelled()
            gradient = self._times(transposed, self._weights * (self._fitted - self._targets))
            gradient[:, 1:] += coefficients[:, 1:]
            gradient[:, width:] = 0
            # The penalty makes the gradient's norm a bound on the distance to the optimum.
            enough = self._tolerance**2 * _penalised(coefficients, coefficients)
            if _inner(gradient, gradient) <= enough:
                return
            curvature = self._curvature()
            if not curved / _STALE < (total := float(curvature.sum())) < curved * _STALE:
                precondition = self._preconditioner(basis, curvature)
                curved, alignment = total, np.inf
            descent = precondition(gradient)
            descent[:, width:] = 0
            previous, alignment, before = alignment, _inner(descent, gradient), gradient - before
            # Polak and Ribière's rule, which starts afresh by itself when progress stalls.
            direction = max(0.0, _inner(descent, before) / previous) * direction - descent
            if (slope := _inner(direction, gradient)) >= 0:
                direction, slope = -descent, -alignment
            before, change = gradient, self._times(design, direction)
            if slope >= 0 or self._move(direction, change, slope) < SMALLEST_CHANGE / 10:
                return
        logger.warning(UNCONVERGED)

    def _move(self, direction: Array, change: Array, first_slope: float) -> float:
        """Go to about the lowest point along a direction; give the largest change of a logit.

        This is Newton's method within a bracket, and needs no product with the design.
        """
        bend, pull = _penalised(direction, direction), _penalised(direction, self._coefficients)
        own, reach = (self._targets * change).sum(axis=0), float(self._xp.abs(change).max())
        fitted, logits, length, low, high = self._fitted, self._logits, 0.0, 0.0, np.inf
        for _ in range(_MOST_TRIALS):
            mean = (fitted * change).sum(axis=0)
            slope = _inner(self._weights, mean - own) + pull + length * bend
            if length and abs(slope) <= -_FLAT_ENOUGH * first_slope:
                break
            low, high = (length, high) if slope < 0 else (low, length)
            variance = (fitted * self._xp.square(change - mean)).sum(axis=0)
            length -= slope / (_inner(self._weights, variance) + bend or np.inf)
            if not low < length < high:
                length = (low + high) / 2 if high < np.inf else low
            logits = self._logits + length * change
            fitted = _softmax(logits)
        self._coefficients += length * direction
        self._logits, self._fitted = logits, fitted
        return length * reach


def _softmax(logits: Array) -> Array:
    xp = array_module(logits)
    powers = logits - logits.max(axis=0)
    xp.exp(xp.maximum(powers, _LOWEST_LOGIT, out=powers), out=powers)
    powers *= 1 / powers.sum(axis=0)
    return powers


def _inner(first: Array, second: Array) -> float:
    return float(first.ravel() @ second.ravel())


def _penalised(first: Array, second: Array) -> float:
    """The inner product without the intercepts."""
    return _inner(first[:, 1:], second[:, 1:])
