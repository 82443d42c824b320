"""The whole score matrix, from NumPy or CuPy arrays."""

from collections.abc import Callable, Iterator

import numpy as np
from scipy import sparse

from genesift_kernels.device import Array, array_module, free_memory, on_gpu, to_host
from genesift_kernels.hypergeom import cpu, gpu
from genesift_kernels.hypergeom.tail import log_factorials
from genesift_kernels.sets import Sets

CELL_BYTES = 8


def overlap_scores(
    draws: Sets, marks: Sets, report: Callable[[int], None] = lambda rows_done: None
) -> sparse.csr_array:
    """−log10 P(X ≥ m) for every draw and column, where m is their overlap.

    Parameters
    ----------
    draws : Sets
        Each draw's items, on the host or a GPU.
    marks : Sets
        Each item's columns, on the same device.
    report : callable, optional
        Called with the number of draws done.

    Returns
    -------
    float32 csr_array of shape (len(draws), marks.universe)
        On the host. A cell is stored when m is at least 1.
    """
    xp, kernels = array_module(draws.starts), gpu if on_gpu(draws.starts) else cpu
    shape = (len(draws), marks.universe)
    if len(draws.items) == 0 or len(marks.items) == 0:
        return sparse.csr_array(shape, dtype=np.float32)
    log_factorial = xp.asarray(log_factorials(draws.universe))
    sizes = xp.bincount(marks.items, minlength=marks.universe).astype(np.int32)

    offsets = np.zeros(len(draws) + 1, np.int64)
    np.cumsum(to_host(kernels.count_cells(draws, marks)), dtype=np.int64, out=offsets[1:])
    columns, scores = _allocate(int(offsets[-1]))
    # The CPU writes straight into the result; a GPU fills as much as it can hold at a time.
    most_cells = len(scores) if xp is np else free_memory(xp) // (2 * CELL_BYTES)
    for first, last in _chunks(offsets, most_cells):
        cells = slice(offsets[first], offsets[last])
        results = columns[cells], scores[cells]
        buffers: list[Array] = [
            part if xp is np else xp.empty(len(part), part.dtype) for part in results
        ]
        starts = xp.asarray(offsets[first : last + 1] - offsets[first])
        kernels.score_cells(
            draws.between(first, last), marks, log_factorial, sizes, starts, *buffers
        )
        if xp is not np:
            for result in results:
                # Dropping each buffer frees its memory for the next chunk.
                buffers.pop(0).get(out=result)
        report(last)
    # SciPy would otherwise widen the columns to the offsets' type.
    offsets = offsets.astype(sparse.get_index_dtype(maxval=len(scores)))
    return sparse.csr_array((scores, columns, offsets), shape=shape)


def _allocate(n_cells: int) -> tuple[np.ndarray, np.ndarray]:
    needed, free = n_cells * CELL_BYTES, free_memory(np)
    if needed > free:
        raise MemoryError(f"The scores need {needed / 1e9:.1f} GB; {free / 1e9:.1f} GB is free.")
    return np.empty(n_cells, np.int32), np.empty(n_cells, np.float32)


def _chunks(offsets: np.ndarray, most_cells: int) -> Iterator[tuple[int, int]]:
    """Ranges of rows with at most this many cells, or of one row where that has more."""
    first = 0
    while first < len(offsets) - 1:
        last = int(np.searchsorted(offsets, offsets[first] + most_cells, "right")) - 1
        last = max(last, first + 1)
        yield first, last
        first = last
