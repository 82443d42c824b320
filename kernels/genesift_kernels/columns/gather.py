"""Picking rows and columns of a CSR matrix into CSC, without SciPy's three copies on the way."""

from typing import Any

import numpy as np
from scipy import sparse

from genesift_kernels.compiling import compiled
from genesift_kernels.device import Array
from genesift_kernels.threads import in_parts, parts_for, share


def gather_columns(matrix: Any, rows: np.ndarray, columns: np.ndarray) -> Any:
    """`matrix[rows][:, columns]`.

    Parameters
    ----------
    matrix : CSR array
    rows : ndarray of int
        In any order, and maybe repeated.
    columns : ndarray of int
        In any order, and distinct.

    Returns
    -------
    CSC array of shape (len(rows), len(columns))
        With sorted indices.
    """
    place = np.full(matrix.shape[1], -1, np.int32)
    place[columns] = np.arange(len(columns))
    rows = rows.astype(np.int64, copy=False)
    n_parts = parts_for(matrix.nnz)
    counts = np.zeros((n_parts, len(columns)), np.int64)
    in_parts(_count, n_parts, matrix.indices, matrix.indptr, rows, place, counts)

    indptr = np.r_[0, counts.sum(axis=0).cumsum()]
    index = np.int32 if indptr[-1] < 2**31 else np.int64
    data, indices = np.empty(indptr[-1], matrix.dtype), np.empty(indptr[-1], index)
    cursors = indptr[:-1] + counts.cumsum(axis=0) - counts
    cells = matrix.data, matrix.indices, matrix.indptr
    in_parts(_fill, n_parts, *cells, rows, place, cursors, data, indices)
    return sparse.csc_array((data, indices, indptr.astype(index)), (len(rows), len(columns)))


@compiled(allocates=False)
def _count(
    part: int, n_parts: int, indices: Array, indptr: Array, rows: Array, place: Array, counts: Array
) -> None:
    for row in share(part, n_parts, len(rows)):
        for cell in range(indptr[rows[row]], indptr[rows[row] + 1]):
            column = place[indices[cell]]
            if column >= 0:
                counts[part, column] += 1


@compiled(allocates=False)
def _fill(
    part: int,
    n_parts: int,
    data: Array,
    indices: Array,
    indptr: Array,
    rows: Array,
    place: Array,
    cursors: Array,
    new_data: Array,
    new_indices: Array,
) -> None:
    for row in share(part, n_parts, len(rows)):
        for cell in range(indptr[rows[row]], indptr[rows[row] + 1]):
            column = place[indices[cell]]
            if column >= 0:
                new_data[cursors[part, column]] = data[cell]
                new_indices[cursors[part, column]] = row
                cursors[part, column] += 1
