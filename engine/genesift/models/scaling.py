"""The input transform that the models share: asinh, then a shift and a scale per column."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from genesift.arrays import Matrix, dense, is_sparse
from genesift_kernels.columns.asinh import asinh, asinh_moments

_USUAL_PEAK = (1.0, 8.0)
"""A mostly-zero column is left alone while its largest asinh lies here (1.2 to 1,500 raw)."""
_SMALLEST_SPREAD = 1e-12
"""Bounds the scale, so that squares of unseen values stay finite in float32."""
_RESOLUTION = 1e-6
"""Spread below this share of the mean is rounding in float32, and is not blown up."""


@dataclass(frozen=True)
class Scaling:
    """`(asinh(x) - shift) * scale`, where each column is fitted on its own training rows alone.

    A column that is at least half zeros keeps them, and its scale too unless that is tiny or huge:
    unit variance would let the rarest columns outweigh the rest. Any other column is standardised.
    A constant column gets scale zero.
    """

    shift: np.ndarray
    scale: np.ndarray

    @classmethod
    def fit(cls, block: Matrix) -> "Scaling":
        n_rows, n_columns = block.shape
        n_nonzero, largest = _nonzeros_and_largest(block)
        peak = np.arcsinh(largest, dtype=np.float64)
        shift = np.zeros(n_columns)
        scale = (peak > 0) * peak.clip(*_USUAL_PEAK) / np.maximum(peak, _SMALLEST_SPREAD)

        filled = 2 * n_nonzero > n_rows
        if is_sparse(block):
            mean, spread = asinh_moments(block[:, filled].toarray(order="C"))
        else:
            mean, spread = (moment[filled] for moment in asinh_moments(block))
        floor = np.maximum(_RESOLUTION * np.abs(mean), _SMALLEST_SPREAD)
        shift[filled], scale[filled] = mean, (spread > 0) / np.maximum(spread, floor)
        return cls(shift, scale)

    def apply(self, block: Matrix) -> Matrix:
        """The transformed block as float32. A CSR or CSC block keeps its format."""
        if not is_sparse(block):
            values = asinh(block)
            values -= self.shift.astype(values.dtype)
            values *= self.scale.astype(values.dtype)
            return values.astype(np.float32, copy=False)

        shifted = self.shift != 0
        values = asinh(block.data)
        scale = np.where(shifted, 0, self.scale).astype(values.dtype)
        by_row = block.format == "csr"
        values *= scale[block.indices] if by_row else scale.repeat(np.diff(block.indptr))
        structure = (values.astype(np.float32, copy=False), block.indices, block.indptr)
        kept = type(block)(structure, shape=block.shape)

        # Shifted columns are mostly non-zero, so filling them in at most doubles their cells.
        n_rows = block.shape[0]
        filled = Scaling(self.shift[shifted], self.scale[shifted]).apply(dense(block[:, shifted]))
        index = block.indptr.dtype if filled.size < 2**31 else np.int64
        rows = np.tile(np.arange(n_rows, dtype=index), filled.shape[1])
        starts = np.cumsum(np.r_[0, n_rows * shifted], dtype=index)
        return kept + sparse.csc_array((filled.ravel("F"), rows, starts), shape=block.shape)


def _nonzeros_and_largest(block: Matrix) -> tuple[np.ndarray, np.ndarray]:
    """Per column, the number of non-zero cells and the largest magnitude."""
    if not is_sparse(block):
        return np.count_nonzero(block, axis=0), np.maximum(block.max(axis=0), -block.min(axis=0))
    if block.format == "csr":
        largest = np.zeros(block.shape[1], block.dtype)
        np.maximum.at(largest, block.indices, np.abs(block.data))
        return np.bincount(block.indices[block.data != 0], minlength=block.shape[1]), largest
    counts, largest = np.diff(block.indptr), np.zeros(block.shape[1])
    stored = np.flatnonzero(counts)
    highest = np.maximum.reduceat(block.data, block.indptr[stored])
    largest[stored] = np.maximum(highest, -np.minimum.reduceat(block.data, block.indptr[stored]))
    stored_zeros = np.searchsorted(np.flatnonzero(block.data == 0), block.indptr)
    return counts - np.diff(stored_zeros), largest
