"""Picking rows and columns of a CSR matrix into CSC, without SciPy's three copies on the way."""

from typing import Any

import numpy as np
from numba import get_num_threads, njit, prange
from scipy import sparse

from genesift_kernels.device import Array
from genesift_kernels.threads import threads_for


def gather_columns(matrix: Any, rows: np.ndarray, columns: np.ndarray) -> Any:
    """`matrix[rows][:, columns]` as a CSC array with sorted indices. The columns are distinct."""
    place = np.full(matrix.shape[1], -1, np.int32)
    place[columns] = np.arange(len(columns))
    rows = rows.astype(np.int64, copy=False)
    counts = np.zeros((get_num_threads(), len(columns)), np.int64)
    with threads_for(matrix.nnz):
        _count(matrix.indices, matrix.indptr, rows, place, counts)

    indptr = np.r_[0, counts.sum(axis=0).cumsum()]
    index = np.int32 if indptr[-1] < 2**31 else np.int64
    data, indices = np.empty(indptr[-1], matrix.dtype), np.empty(indptr[-1], index)
    cursors = indptr[:-1] + counts.cumsum(axis=0) - counts
    with threads_for(matrix.nnz):
        _fill(matrix.data, matrix.indices, matrix.indptr, rows, place, cursors, data, indices)
    return sparse.csc_array((data, indices, indptr.astype(index)), (len(rows), len(columns)))


@njit(cache=True)
def _share(part: int, n_parts: int, n_rows: int) -> range:
    return range(n_rows * part // n_parts, n_rows * (part + 1) // n_parts)


@njit(cache=True, parallel=True)
def _count(indices: Array, indptr: Array, rows: Array, place: Array, counts: Array) -> None:
    for part in prange(len(counts)):
        for row in _share(part, len(counts), len(rows)):
            for cell in range(indptr[rows[row]], indptr[rows[row] + 1]):
                column = place[indices[cell]]
                if column >= 0:
                    counts[part, column] += 1


@njit(cache=True, parallel=True)
def _fill(
    data: Array,
    indices: Array,
    indptr: Array,
    rows: Array,
    place: Array,
    cursors: Array,
    new_data: Array,
    new_indices: Array,
) -> None:
    for part in prange(len(cursors)):
        for row in _share(part, len(cursors), len(rows)):
            for cell in range(indptr[rows[row]], indptr[rows[row] + 1]):
                column = place[indices[cell]]
                if column >= 0:
                    new_data[cursors[part, column]] = data[cell]
                    new_indices[cursors[part, column]] = row
                    cursors[part, column] += 1
