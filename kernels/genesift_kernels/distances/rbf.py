"""An RBF kernel read from a Gram matrix as needed, and the SVM solver's innermost loop."""

from dataclasses import dataclass

import numpy as np

from genesift_kernels.compiling import compiled
from genesift_kernels.device import Array, array_module, on_gpu, to_host
from genesift_kernels.threads import in_parts, parts_for, share

_STRIP = 1024
_ROWS_AT_ONCE = 1024
_FLATTEST = 1e-6
"""The least curvature of a step, which duplicate rows would make zero."""


@dataclass(frozen=True)
class Kernel:
    """exp(−gamma |x − z|²). The Gram matrix's rows are the first of its columns."""

    gram: Array
    norms: Array
    """The squared norm for each column of `gram`, as float32 on the same device."""
    gamma: np.float32

    def among(self, rows: np.ndarray) -> np.ndarray:
        """The kernel between each two of these rows, on the host."""
        if not on_gpu(self.gram):
            block = np.empty((len(rows), len(rows)), np.float32)
            n_parts = parts_for(8 * block.size)
            in_parts(_among, n_parts, self.gram, self.norms[rows], self.gamma, rows, block)
            return block
        rows = array_module(self.gram).asarray(rows)
        return to_host(self._on_arrays(rows, rows))

    def combine(self, rows: np.ndarray, weights: np.ndarray) -> np.ndarray:
        """The weighted sum of these rows of the kernel, as float64 on the host."""
        if not on_gpu(self.gram):
            total = np.zeros(len(self.norms))
            n_parts = parts_for(len(rows) * len(total))
            in_parts(_combine, n_parts, self.gram, self.norms, self.gamma, rows, weights, total)
            return total
        xp = array_module(self.gram)
        rows, weights = xp.asarray(rows), xp.asarray(weights)
        total, columns = xp.zeros(len(self.norms)), xp.arange(len(self.norms))
        for start in range(0, len(rows), _ROWS_AT_ONCE):
            some = slice(start, start + _ROWS_AT_ONCE)
            total += weights[some] @ self._on_arrays(rows[some], columns)
        return to_host(total)

    def _on_arrays(self, rows: Array, columns: Array) -> Array:
        xp = array_module(self.gram)
        norms = self.norms[rows][:, None] + self.norms[columns]
        return xp.exp(self.gamma * xp.minimum(2 * self.gram[rows[:, None], columns] - norms, 0))


@compiled(fastmath={"contract"}, inline="always")
def _rbf(product: np.float32, norms: np.float32, gamma: np.float32) -> np.float32:
    """The kernel to float32 precision, in a form that vectorises, as `exp` does not."""
    power = (product + product - norms) * (gamma * np.float32(np.log2(np.e)))
    power = min(max(power, np.float32(-100)), np.float32(0))
    whole = np.floor(power + np.float32(0.5))
    rest = (power - whole) * np.float32(np.log(2))
    series = np.float32(1 / 720)
    for coefficient in (1 / 120, 1 / 24, 1 / 6, 1 / 2, 1.0, 1.0):
        series = series * rest + np.float32(coefficient)
    return series * np.int32((np.int32(whole) + 127) << 23).view(np.float32)


@compiled(allocates=False, fastmath={"contract"})
def _among(
    part: int, n_parts: int, gram: Array, norms: Array, gamma: np.float32, rows: Array, block: Array
) -> None:
    for i in share(part, n_parts, len(rows)):
        products, out = gram[rows[i]], block[i]
        for j in range(len(rows)):
            out[j] = products[rows[j]]
        for j in range(len(rows)):
            out[j] = _rbf(out[j], norms[i] + norms[j], gamma)


@compiled(allocates=False, fastmath={"contract"})
def _combine(
    part: int,
    n_parts: int,
    gram: Array,
    norms: Array,
    gamma: np.float32,
    rows: Array,
    weights: Array,
    total: Array,
) -> None:
    for strip in share(part, n_parts, -(-len(norms) // _STRIP)):
        columns = slice(strip * _STRIP, (strip + 1) * _STRIP)
        out, others = total[columns], norms[columns]
        for i in range(len(rows)):
            products, own, weight = gram[rows[i], columns], norms[rows[i]], weights[i]
            for j in range(len(out)):
                out[j] += weight * _rbf(products[j], own + others[j], gamma)


@compiled
def optimise_pairs(
    kernel: Array, weights: Array, residuals: Array, low: Array, high: Array, tolerance: float
) -> None:
    """Sequential minimal optimisation, with pairs chosen by second-order gain (Fan et al. 2005).

    Parameters
    ----------
    kernel : ndarray of shape (n_rows, n_rows)
        With ones on its diagonal.
    weights : ndarray of shape (n_rows,)
        The signed dual coefficients, updated in place.
    residuals : ndarray of shape (n_rows,)
        The labels (±1) minus `kernel @ weights`, updated in place.
    low, high : ndarray of shape (n_rows,)
        The bounds of the weights.
    tolerance : float
        It stops when no pair violates the optimality conditions by this much.
    """
    n_rows = len(weights)
    for _ in range(100 * n_rows):
        up, top = -1, -np.inf
        for row in range(n_rows):
            if (residuals[row] if weights[row] < high[row] else -np.inf) > top:
                up, top = row, residuals[row]
        down, best, widest = -1, 0.0, 0.0
        for row in range(n_rows):
            gap = max(top - residuals[row], 0.0) if weights[row] > low[row] else 0.0
            curvature = max(2.0 - 2.0 * kernel[up, row], _FLATTEST)
            widest = max(widest, gap)
            if gap * gap > best * curvature:
                down, best = row, gap * gap / curvature
        if widest < tolerance:
            return
        rise, fall = high[up] - weights[up], weights[down] - low[down]
        curvature = max(2.0 - 2.0 * kernel[up, down], _FLATTEST)
        step = min((top - residuals[down]) / curvature, rise, fall)
        weights[up] = high[up] if step == rise else weights[up] + step
        weights[down] = low[down] if step == fall else weights[down] - step
        raised, lowered = kernel[up], kernel[down]
        for row in range(n_rows):
            residuals[row] -= step * (np.float64(raised[row]) - lowered[row])
