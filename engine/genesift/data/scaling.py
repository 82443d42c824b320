"""The input transform that the models share: asinh, then a shift and a scale per column."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from genesift.arrays import Matrix, dense, is_sparse
from genesift.data.repairs import BENT, NO_REPAIRS, SMALLEST_SPREAD, Repairs, spread_floor
from genesift.data.wild import could_be_wild
from genesift_kernels.columns.asinh import asinh, asinh_moments
from genesift_kernels.device import array_module, on_gpu, to_host

_USUAL_PEAK = (1.0, 8.0)
"""A mostly-zero column is left alone while its largest asinh lies here (1.2 to 1,500 raw)."""


@dataclass(frozen=True)
class Scaling:
    """`(asinh(x) - shift) * scale`, where each column is fitted on its own training rows alone.

    A column that is at least half zeros keeps them, and its scale too unless that is tiny or huge:
    unit variance would let the rarest columns outweigh the rest. Any other column is standardised.
    A constant column gets scale zero.
    """

    shift: np.ndarray
    scale: np.ndarray
    repairs: Repairs = NO_REPAIRS
    """What is done first to the few columns that asinh would hide."""

    @classmethod
    def fit(cls, block: Matrix, repair: bool = True) -> "Scaling":
        """Fit on training rows × columns: dense on either device, CSR or CSC."""
        n_rows, n_columns = block.shape
        n_nonzero, least, greatest = _nonzeros_and_extremes(block)
        peak = np.arcsinh(np.maximum(-least, greatest), dtype=np.float64)
        shift = np.zeros(n_columns)
        scale = (peak > 0) * peak.clip(*_USUAL_PEAK) / np.maximum(peak, SMALLEST_SPREAD)

        filled = 2 * n_nonzero > n_rows
        if is_sparse(block):
            mean, spread = asinh_moments(block[:, filled].toarray(order="C"))
        elif on_gpu(block):
            mean, spread = asinh_moments(block[:, np.flatnonzero(filled)])
        else:
            mean, spread = (moment[filled] for moment in asinh_moments(block))
        shift[filled], scale[filled] = mean, (spread > 0) / np.maximum(spread, spread_floor(mean))
        if not repair:
            return cls(shift, scale)

        low, high = least[filled], greatest[filled]
        reach = np.maximum(mean - asinh(low.astype(float)), asinh(high.astype(float)) - mean)
        is_suspect = peak < SMALLEST_SPREAD
        is_suspect[filled] = (spread < spread_floor(mean)) | could_be_wild(reach, spread, n_rows)
        is_suspect[filled] |= (low < -BENT) & (high > BENT)
        suspects = np.flatnonzero(is_suspect & (least < greatest))
        if not len(suspects):
            return cls(shift, scale)
        repairs = Repairs.fit(to_host(dense(block[:, suspects])), suspects)
        mended = cls.fit(repairs.apply(to_host(dense(block[:, repairs.columns]))), False)
        shift[repairs.columns], scale[repairs.columns] = mended.shift, mended.scale
        return cls(shift, scale, repairs)

    @property
    def moves_zeros(self) -> np.ndarray:
        """Per column, whether a zero may become another value."""
        moves = self.shift != 0
        moves[self.repairs.columns] = True
        return moves

    def state(self) -> dict[str, np.ndarray]:
        """The arrays that `from_state` reads. Repairs are stored only if there are any."""
        repairs = self.repairs._asdict() if len(self.repairs.columns) else {}
        stored = {f"repair_{name}": part for name, part in repairs.items()}
        return {"shift": self.shift, "scale": self.scale, **stored}

    @classmethod
    def from_state(cls, state: Mapping[str, np.ndarray]) -> "Scaling":
        parts = (state.get(f"repair_{name}", part) for name, part in NO_REPAIRS._asdict().items())
        return cls(state["shift"], state["scale"], Repairs(*parts))

    def apply(self, block: Matrix) -> Matrix:
        """The transformed block as float32. It keeps its device, and its format if sparse."""
        mended = self.repairs.columns
        if not is_sparse(block):
            xp, values = array_module(block), asinh(block)
            if len(mended):
                repairs = Repairs(*map(xp.asarray, self.repairs))
                values[:, mended] = asinh(repairs.apply(block[:, mended])).astype(values.dtype)
            values -= xp.asarray(self.shift.astype(values.dtype))
            values *= xp.asarray(self.scale.astype(values.dtype))
            return values.astype(np.float32, copy=False)

        shifted, values = self.moves_zeros, asinh(block.data)
        scale = np.where(shifted, 0, self.scale).astype(values.dtype)
        by_row = block.format == "csr"
        values *= scale[block.indices] if by_row else scale.repeat(np.diff(block.indptr))
        structure = (values.astype(np.float32, copy=False), block.indices, block.indptr)
        kept = type(block)(structure, shape=block.shape)

        # Shifted columns are mostly non-zero, so filling them in at most doubles their cells.
        n_rows = block.shape[0]
        repairs = self.repairs._replace(columns=np.cumsum(shifted)[mended] - 1)
        filled = Scaling(self.shift[shifted], self.scale[shifted], repairs).apply(
            dense(block[:, shifted])
        )
        index = block.indptr.dtype if filled.size < 2**31 else np.int64
        rows = np.tile(np.arange(n_rows, dtype=index), filled.shape[1])
        starts = np.cumsum(np.r_[0, n_rows * shifted], dtype=index)
        moved = sparse.csc_array((filled.ravel("F"), rows, starts), shape=block.shape)
        if by_row:
            return kept + moved
        # Picking whole columns takes a fraction of the time of a sum.
        picks = np.arange(len(shifted)) + len(shifted) * shifted
        return sparse.hstack([kept, moved], format="csc")[:, picks]


def _nonzeros_and_extremes(block: Matrix) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Per column, the number of non-zero cells, the least value and the greatest."""
    if not is_sparse(block):
        n_nonzero = array_module(block).count_nonzero(block, axis=0)
        return to_host(n_nonzero), to_host(block.min(axis=0)), to_host(block.max(axis=0))
    block = block.tocsc()
    counts, (least, greatest) = np.diff(block.indptr), np.zeros((2, block.shape[1]))
    stored = np.flatnonzero(counts)
    least[stored] = np.minimum.reduceat(block.data, block.indptr[stored])
    greatest[stored] = np.maximum.reduceat(block.data, block.indptr[stored])
    has_zeros = counts < block.shape[0]
    least[has_zeros & (least > 0)] = greatest[has_zeros & (greatest < 0)] = 0
    stored_zeros = np.searchsorted(np.flatnonzero(block.data == 0), block.indptr)
    return counts - np.diff(stored_zeros), least, greatest
