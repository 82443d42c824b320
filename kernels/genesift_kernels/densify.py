"""Filling a dense block from chosen columns of a CSR matrix, in one pass."""

import numpy as np
from numba import njit


@njit(cache=True, nogil=True)
def densify(
    values: np.ndarray,
    indices: np.ndarray,
    indptr: np.ndarray,
    places: np.ndarray,
    shift: np.ndarray,
    scale: np.ndarray,
    out: np.ndarray,
) -> None:
    """Write `(value - shift) * scale` into `out`, for the zeros too.

    `places` gives each column's position in `out`, or the width of `out` to leave it out.
    """
    width = out.shape[1]
    # One spare cell takes the columns that are left out, which saves a branch per value.
    row = np.zeros(width + 1, values.dtype)
    for r in range(out.shape[0]):
        for i in range(indptr[r], indptr[r + 1]):
            row[places[indices[i]]] = values[i]
        for place in range(width):
            out[r, place] = (row[place] - shift[place]) * scale[place]
            row[place] = 0
