"""Chosen columns of a CSR matrix, reordered, shifted and scaled in one pass over its rows."""

from typing import NamedTuple

import numpy as np

from genesift_kernels.compiling import compiled


class Selection(NamedTuple):
    """A CSR matrix, and what becomes of its columns: `(value - shift) * scale`, zeros too."""

    values: np.ndarray
    indices: np.ndarray
    indptr: np.ndarray
    places: np.ndarray
    """Each column's new position, or the number of chosen columns to leave it out."""
    shift: np.ndarray
    scale: np.ndarray


@compiled
def fill_dense(selection: Selection, out: np.ndarray) -> None:
    """Write the selection to `out`, rows × chosen columns."""
    scratch = np.zeros(out.shape[1] + 1, selection.values.dtype)
    for row in range(len(out)):
        _fill_row(selection, row, scratch, out[row])


@compiled
def fill_sparse(
    selection: Selection, data: np.ndarray, indices: np.ndarray, indptr: np.ndarray
) -> None:
    """Write CSR with sorted indices. `data` and `indices` need room for one cell more."""
    scaled = np.empty(len(selection.scale), data.dtype)
    scratch = np.zeros(len(scaled) + 1, selection.values.dtype)
    indptr[0] = cell = np.uint64(0)
    for row in range(len(indptr) - 1):
        _fill_row(selection, row, scratch, scaled)
        for place, value in enumerate(scaled):
            data[cell], indices[cell] = value, place
            cell += np.uint64(value != 0)
        indptr[row + 1] = cell


@compiled(inner=True)
def _fill_row(selection: Selection, row: int, scratch: np.ndarray, out: np.ndarray) -> None:
    values, indices, indptr, places, shift, scale = selection
    # The last cell of `scratch` takes the columns that are left out, which saves a branch.
    for cell in range(indptr[row], indptr[row + 1]):
        scratch[places[indices[cell]]] = values[cell]
    for place in range(len(out)):
        out[place] = (scratch[place] - shift[place]) * scale[place]
        scratch[place] = 0
