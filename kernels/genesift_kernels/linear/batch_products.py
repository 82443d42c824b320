"""A dense layer's two products with a batch of sparse rows, each on the calling thread.

Both take a CSR matrix with sorted, distinct indices, some of its rows, and how many of its columns
count. They go through the columns in tiles, whose weights stay in the cache.
"""

from collections.abc import Callable
from functools import cache

import numpy as np

from genesift_kernels.compiling import compiled
from genesift_kernels.device import Array
from genesift_kernels.linear.products import add_rows

_TILE_FLOATS = 3 * 2**14


@cache
def rows_times(n_outputs: int) -> Callable[..., None]:
    """The kernel for `out = matrix[rows, :size] @ weights[:size]`."""
    tile = _tile(n_outputs)

    @compiled
    def multiply(
        out: Array,
        weights: Array,
        size: Array,
        data: Array,
        indices: Array,
        indptr: Array,
        rows: Array,
    ) -> None:
        out[:] = 0
        cursors = indptr[rows]
        for first in range(0, size.item(), tile):
            last = min(first + tile, size.item())
            for place, row in enumerate(rows):
                start = cursors[place]
                ahead = indices[start : min(start + tile, indptr[row + 1])]
                cursors[place] = stop = start + np.searchsorted(ahead, last)
                add_rows(out[place], data[start:stop], indices[start:stop], weights, n_outputs)

    return multiply


@cache
def columns_times(n_outputs: int) -> Callable[..., None]:
    """The kernel for `out[:size] = matrix[rows, :size].T @ errors`, with zeros below."""
    tile = _tile(n_outputs)

    @compiled
    def multiply(
        out: Array,
        errors: Array,
        size: Array,
        data: Array,
        indices: Array,
        indptr: Array,
        rows: Array,
    ) -> None:
        cursors, counts = indptr[rows], np.zeros(tile, np.uint32)
        # Spare cells keep the columns of a batch of 256 from sharing a few cache sets.
        factors = np.empty((tile, len(rows) + 16), np.float32)
        places = np.empty(factors.shape, np.int32)
        for first in range(0, size.item(), tile):
            last = min(first + tile, size.item())
            for place, row in enumerate(rows):
                cell, stop = np.uint64(cursors[place]), np.uint64(indptr[row + 1])
                while cell < stop and indices[cell] < last:
                    column = np.uint32(indices[cell] - first)
                    factors[column, counts[column]] = data[cell]
                    places[column, counts[column]] = place
                    counts[column] += 1
                    cell += np.uint64(1)
                cursors[place] = cell
            out[first:last] = 0
            for offset, count in enumerate(counts[: last - first]):
                values, sources = factors[offset, :count], places[offset, :count]
                add_rows(out[first + offset], values, sources, errors, n_outputs)
            counts[:] = 0
        out[size.item() :] = 0

    return multiply


def _tile(n_outputs: int) -> int:
    return min(max(_TILE_FLOATS // n_outputs, 64), 512)
