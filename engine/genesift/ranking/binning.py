"""Cutting each column into a few states."""

from collections.abc import Iterator
from types import ModuleType

import numpy as np
import pandas as pd

from genesift.arrays import Matrix, is_sparse
from genesift.data.wild import could_be_wild, tame_range
from genesift.errors import InputError
from genesift.options.ranking import BinningOptions
from genesift_kernels.memo import sharing
from genesift_kernels.mutual_info.gpu_packing import has_room
from genesift_kernels.mutual_info.packing import pack, summarize
from genesift_kernels.mutual_info.planes import MOST_STATES, Planes

_BLOCK_CELLS = 2**23


class Binning(BinningOptions):
    """Cuts columns into states, as `BinningOptions` describes."""

    def planes(self, X: Matrix, rows: np.ndarray, names: pd.Index, xp: ModuleType = np) -> Planes:
        """The states of some rows, with cuts that depend on no other row.

        Parameters
        ----------
        X : matrix of shape (n_rows, n_features)
            On the host.
        rows : ndarray of int
        names : Index of shape (n_features,)
            For error messages.
        xp : module
            NumPy, or CuPy to bin on the card. A matrix that is too large for it is binned here.

        Returns
        -------
        Planes
            Of `xp`'s arrays, with the same bits on either device.
        """
        if is_sparse(X) and not X.has_sorted_indices:
            X = X.sorted_indices()
        where = xp if xp is not np and has_room(X) else np
        with sharing():
            return pack(X, rows, *self._edges(X, rows, names, where), where).to(xp)

    def _edges(
        self, X: Matrix, rows: np.ndarray, names: pd.Index, xp: ModuleType
    ) -> tuple[np.ndarray, np.ndarray]:
        """Each cut's column and value."""
        if self.binning == "sd":
            return _listed(self._sd_edges(X, rows, xp))
        columns, edges = [], []
        for start, values in _sorted_columns(X, rows):
            listed = _listed(self._ranked_edges(values, names[start:]))
            columns.append(start + listed[0])
            edges.append(listed[1])
        return np.concatenate(columns), np.concatenate(edges)

    def _sd_edges(self, X: Matrix, rows: np.ndarray, xp: ModuleType) -> np.ndarray:
        total, _, least, greatest, n_zero = summarize(X, rows, xp=xp)
        mean = total / len(rows)
        # A power of two rounds nothing, and keeps the squares of extreme values in range.
        scale = np.ldexp(1.0, -np.frexp(np.maximum(-least, greatest))[1].clip(-1000, 1000))
        _, squares, second, second_last, _ = summarize(X, rows, mean, scale, least, greatest, xp)
        deviation = np.sqrt(squares / max(len(rows) - 1, 1))
        reach = self.width * deviation / scale
        furthest = np.maximum(mean * scale - least * scale, greatest * scale - mean * scale)
        is_suspect = could_be_wild(furthest, deviation, len(rows)) & (2 * n_zero <= len(rows))
        for columns, tamed in _tamed_columns(X, rows, np.flatnonzero(is_suspect)):
            unit = np.maximum(-tamed[:, 0], tamed[:, -1])
            mean[columns] = tamed.mean(axis=1)
            reach[columns] = self.width * unit * (tamed / unit[:, None]).std(axis=1, ddof=1)
        cuts = np.nextafter(mean - reach, -np.inf), mean + reach
        edges = np.where(second >= second_last, (least, second), cuts)
        return np.where((least <= edges) & (edges < greatest), edges, np.inf).T

    def _ranked_edges(self, values: np.ndarray, names: pd.Index) -> np.ndarray:
        """Edges from a block of columns × ascending values."""
        most = MOST_STATES if self.binning == "states" else int(self.bins)
        steps = values[:, 1:] != values[:, :-1]
        n_edges = steps.sum(axis=1)
        many = n_edges >= most
        if self.binning == "states" and many.any():
            first = int(many.argmax())
            raise InputError(
                f"column {str(names[first])!r} has {n_edges[first] + 1:,} distinct values, but "
                f"binning 'states' takes at most {MOST_STATES}; use binning 'sd' or 'quantile'"
            )
        steps[many] = False
        edges = np.full((len(values), most - 1), np.inf)
        edges[(np.arange(most - 1) < n_edges[:, None]) & ~many[:, None]] = values[:, :-1][steps]
        quantiles = values[:, np.arange(1, most) * (values.shape[1] - 1) // most]
        # A cut at the greatest value would separate nothing, so it moves just below.
        edges[many] = np.minimum(quantiles, np.nextafter(values[:, -1:], -np.inf))[many]
        return edges


def _listed(edges: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each column's distinct finite edges; a constant column gets one that no value passes."""
    edges = np.sort(edges, axis=1)
    keep = np.isfinite(edges)
    keep[:, 1:] &= edges[:, 1:] != edges[:, :-1]
    keep[:, 0] = True
    return np.nonzero(keep)[0], edges[keep]


def _tamed_columns(
    X: Matrix, rows: np.ndarray, suspects: np.ndarray
) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """The `suspects` that hold wild values, and their ascending values with those drawn in."""
    step = X.shape[1] if is_sparse(X) else max(1, _BLOCK_CELLS // X.shape[0])
    for start in range(0, len(suspects), step):
        columns = suspects[start : start + step]
        part = X[:, columns]
        for offset, values in _sorted_columns(part, rows):
            first, last = tame_range(values)
            wild = np.flatnonzero(last - first < len(rows) - 1)
            low, high = values[wild, first[wild], None], values[wild, last[wild], None]
            yield columns[offset + wild], values[wild].clip(low, high).astype(np.float64)


def _sorted_columns(X: Matrix, rows: np.ndarray) -> Iterator[tuple[int, np.ndarray]]:
    """Dense blocks of columns × ascending values, each with its first column."""
    step = max(1, _BLOCK_CELLS // len(rows))
    # Slicing columns from CSR reads all of it, so that is done for many blocks at once.
    stride = step * max(1, X.shape[1] // (8 * step))
    for first in range(0, X.shape[1], stride):
        part = X[:, first : first + stride]
        part = part[rows].tocsc() if is_sparse(X) else part
        for start in range(0, part.shape[1], step):
            block = part[:, start : start + step]
            values = np.ascontiguousarray((block.toarray() if is_sparse(X) else block[rows]).T)
            values.sort(axis=1)
            yield first + start, values
