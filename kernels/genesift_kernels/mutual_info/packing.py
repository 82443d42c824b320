"""Streaming passes over a dense or CSR matrix: column summaries, and packing into planes.

Both read the chosen rows in place, and give the same bits for any layout and thread count.
With CuPy as `xp` they run on the card, and give those bits too.
"""

from types import ModuleType
from typing import Any, NamedTuple

import numpy as np

from genesift_kernels.compiling import compiled
from genesift_kernels.mutual_info import gpu_packing
from genesift_kernels.mutual_info.planes import Planes
from genesift_kernels.threads import in_parts, parts_for, share

_DENSE_BLOCK = 512


class ColumnSummary(NamedTuple):
    """What `summarize` finds, with one value for each column."""

    deviations: np.ndarray
    squares: np.ndarray
    least: np.ndarray
    greatest: np.ndarray
    n_zero: np.ndarray


def summarize(
    X: Any,
    rows: np.ndarray,
    centre: Any = 0.0,
    scale: Any = 1.0,
    floor: Any = -np.inf,
    ceiling: Any = np.inf,
    xp: ModuleType = np,
) -> ColumnSummary:
    """Per column: the sums of `(x - centre) * scale` and of its square, the least value above
    `floor`, the greatest below `ceiling`, and the number of zeros."""
    n_columns = X.shape[1]
    given = np.empty((4, n_columns))
    given[0], given[1], given[2], given[3] = centre, scale, floor, ceiling
    found = np.zeros((5, n_columns))
    found[2], found[3] = np.inf, -np.inf
    n_parts = n_blocks = _parts(X, rows)
    if xp is not np:
        gpu_packing.summarize(X, rows, given, found)
    elif isinstance(X, np.ndarray):
        n_blocks *= -(-n_columns // (_DENSE_BLOCK * n_blocks))
        bounds = np.arange(n_blocks + 1) * n_columns // n_blocks
        in_parts(_summarize_dense, n_parts, X, rows, bounds, given, found)
    else:
        bounds = np.arange(n_blocks + 1) * n_columns // n_blocks
        cells = X.data, X.indices, X.indptr
        in_parts(_summarize_sparse, n_parts, *cells, rows, bounds, given, found)

    # The passes leave out every zero, stored or not, so that all layouts round alike.
    deviations, squares, least, greatest, n_nonzero = found
    n_zero = len(rows) - n_nonzero
    deviation = np.where(n_zero > 0, -given[0] * given[1], 0)
    return ColumnSummary(
        deviations + n_zero * deviation,
        squares + n_zero * deviation**2,
        np.where((n_zero > 0) & (given[2] < 0), np.minimum(least, 0), least),
        np.where((n_zero > 0) & (given[3] > 0), np.maximum(greatest, 0), greatest),
        n_zero,
    )


def _parts(X: Any, rows: np.ndarray) -> int:
    """A sparse matrix's `size` counts its stored cells alone."""
    return parts_for(4 * X.size * len(rows) / X.shape[0])


@compiled(inline="always")
def _include(x: float, j: Any, given: np.ndarray, found: np.ndarray) -> None:
    counts = x != 0
    deviation = (x - given[0, j]) * given[1, j] if counts else 0.0
    found[0, j] += deviation
    found[1, j] += deviation * deviation
    found[2, j] = min(found[2, j], x if counts & (x > given[2, j]) else np.inf)
    found[3, j] = max(found[3, j], x if counts & (x < given[3, j]) else -np.inf)
    found[4, j] += counts


@compiled
def _summarize_dense(
    part: int,
    n_parts: int,
    X: np.ndarray,
    rows: np.ndarray,
    bounds: np.ndarray,
    given: np.ndarray,
    found: np.ndarray,
) -> None:
    for block in share(part, n_parts, len(bounds) - 1):
        for row in rows:
            for j in range(np.uint64(bounds[block]), np.uint64(bounds[block + 1])):
                _include(np.float64(X[row, j]), j, given, found)


@compiled
def _summarize_sparse(
    part: int,
    n_parts: int,
    data: np.ndarray,
    indices: np.ndarray,
    indptr: np.ndarray,
    rows: np.ndarray,
    bounds: np.ndarray,
    given: np.ndarray,
    found: np.ndarray,
) -> None:
    for block in share(part, n_parts, len(bounds) - 1):
        for row in rows:
            columns = indices[indptr[row] : indptr[row + 1]]
            start = indptr[row] + np.searchsorted(columns, bounds[block])
            stop = indptr[row] + np.searchsorted(columns, bounds[block + 1])
            for k in range(np.uint64(start), np.uint64(stop)):
                _include(np.float64(data[k]), np.uint64(indices[k]), given, found)


def pack(
    X: Any, rows: np.ndarray, columns: np.ndarray, edges: np.ndarray, xp: ModuleType = np
) -> Planes:
    """Cut column `columns[i]` at `edges[i]`; a value equal to an edge falls below it.

    The pairs are sorted, and every column has at least one edge.
    """
    offsets = np.searchsorted(columns, np.arange(X.shape[1] + 1))
    before, after = np.roll(edges, 1), np.roll(edges, -1)
    before[offsets[:-1]], after[offsets[1:] - 1] = -np.inf, np.inf
    # Each edge's plane is the state on its far side from zero, so zeros set no bit.
    low, high = np.where(edges < 0, (before, edges), (edges, after))
    bits = xp.empty((len(edges), -(-len(rows) // 64)), np.uint64)
    if not isinstance(X, np.ndarray):
        # With the emptiest rows side by side, more words are zero, and those are skipped.
        rows = rows[np.argsort(np.diff(X.indptr)[rows], kind="stable")]
    if xp is not np:
        gpu_packing.pack(X, rows, columns, low, high, bits)
    elif isinstance(X, np.ndarray):
        in_parts(_pack_dense, _parts(X, rows), X, rows, columns, low, high, bits)
    else:
        cells = X.data, X.indices, X.indptr
        in_parts(_pack_sparse, _parts(X, rows), *cells, rows, offsets, low, high, bits)
    return Planes.from_bits(bits, offsets, rows)


@compiled
def _pack_dense(
    part: int,
    n_parts: int,
    X: np.ndarray,
    rows: np.ndarray,
    columns: np.ndarray,
    low: np.ndarray,
    high: np.ndarray,
    bits: np.ndarray,
) -> None:
    for word in share(part, n_parts, bits.shape[1]):
        packed = np.zeros(len(bits), np.uint64)
        for start in range(0, len(bits), _DENSE_BLOCK):
            for bit, row in enumerate(rows[64 * word : 64 * word + 64]):
                for plane in range(
                    np.uint64(start), np.uint64(min(start + _DENSE_BLOCK, len(bits)))
                ):
                    x = X[row, np.uint64(columns[plane])]
                    packed[plane] |= np.uint64((low[plane] < x) & (x <= high[plane])) << bit
        for plane in range(len(bits)):
            bits[plane, word] = packed[plane]


@compiled
def _pack_sparse(
    part: int,
    n_parts: int,
    data: np.ndarray,
    indices: np.ndarray,
    indptr: np.ndarray,
    rows: np.ndarray,
    offsets: np.ndarray,
    low: np.ndarray,
    high: np.ndarray,
    bits: np.ndarray,
) -> None:
    # Dealt out in turn, since the rows come in order of length.
    for word in range(part, bits.shape[1], n_parts):
        packed = np.zeros(len(bits), np.uint64)
        for bit, row in enumerate(rows[64 * word : 64 * word + 64]):
            for k in range(np.uint64(indptr[row]), np.uint64(indptr[row + 1])):
                x, j = data[k], np.uint32(indices[k])
                for plane in range(np.uint64(offsets[j]), np.uint64(offsets[j + 1])):
                    packed[plane] |= np.uint64((low[plane] < x) & (x <= high[plane])) << bit
        for plane in range(len(bits)):
            bits[plane, word] = packed[plane]
