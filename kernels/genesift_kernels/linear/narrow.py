"""A dense matrix times a few vectors. BLAS would spend most of its time on copying the matrix."""

import numpy as np

from genesift_kernels.linear.products import aligned_zeros
from genesift_kernels.simd import kernel, load, store
from genesift_kernels.threads import in_parts, parts_for, share

_LANES = 8
_HEIGHT = 8
_STREAMS = 16
"""How many columns of a column-major matrix are read side by side."""
_CACHED_CELLS = 1 << 19


def is_narrow(matrix: object, n_vectors: int) -> bool:
    """Whether `narrow_product` beats BLAS: for a few vectors and a large array on the host."""
    return isinstance(matrix, np.ndarray) and n_vectors <= _LANES and matrix.size > _CACHED_CELLS


def narrow_product(matrix: np.ndarray, vectors: np.ndarray) -> np.ndarray:
    """`vectors @ matrix.T` for float32 arrays of any strides, the same on any number of threads."""
    n_rows, n_columns = matrix.shape
    whole = n_rows - n_rows % _HEIGHT
    result = np.empty((len(vectors), n_rows), np.float32)
    result[:, whole:] = vectors @ matrix[whole:].T
    # One flat view serves every layout, and so one compiled kernel does.
    down, across = (stride // matrix.itemsize for stride in matrix.strides)
    extent = (n_rows - 1) * down + (n_columns - 1) * across + 1
    cells = np.lib.stride_tricks.as_strided(matrix, (extent,), (matrix.itemsize,), writeable=False)
    depth = n_columns if across == 1 else _STREAMS
    for start in range(0, len(vectors), _LANES):
        own = vectors[start : start + _LANES]
        source, out = aligned_zeros(n_columns, _LANES), aligned_zeros(whole, _LANES)
        source[:, : len(own)] = own.T
        in_parts(_multiply, parts_for(matrix.size), cells, down, across, depth, source, out)
        result[start : start + _LANES, :whole] = out.T[: len(own)]
    return result


@kernel
def _multiply(
    part: int,
    n_parts: int,
    cells: np.ndarray,
    down: int,
    across: int,
    depth: int,
    source: np.ndarray,
    out: np.ndarray,
) -> None:
    for first in range(0, len(source), depth):
        for band in share(part, n_parts, len(out) // _HEIGHT):
            at = band * _HEIGHT * _LANES
            a, b = load(out, at, _LANES), load(out, at + _LANES, _LANES)
            c, d = load(out, at + 2 * _LANES, _LANES), load(out, at + 3 * _LANES, _LANES)
            e, f = load(out, at + 4 * _LANES, _LANES), load(out, at + 5 * _LANES, _LANES)
            g, h = load(out, at + 6 * _LANES, _LANES), load(out, at + 7 * _LANES, _LANES)
            for column in range(first, min(first + depth, len(source))):
                factors = load(source, column * _LANES, _LANES)
                cell = band * _HEIGHT * down + column * across
                a += factors * cells[np.uint64(cell)]
                b += factors * cells[np.uint64(cell + down)]
                c += factors * cells[np.uint64(cell + 2 * down)]
                d += factors * cells[np.uint64(cell + 3 * down)]
                e += factors * cells[np.uint64(cell + 4 * down)]
                f += factors * cells[np.uint64(cell + 5 * down)]
                g += factors * cells[np.uint64(cell + 6 * down)]
                h += factors * cells[np.uint64(cell + 7 * down)]
            for row, total in enumerate((a, b, c, d, e, f, g, h)):
                store(out, at + row * _LANES, total)
