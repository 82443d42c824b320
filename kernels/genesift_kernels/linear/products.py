"""Sparse-times-dense products, threaded over rows, with each sum kept in vector registers."""

import math
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic
from scipy import sparse

from genesift_kernels.compiling import compiled
from genesift_kernels.device import Array, array_module, on_gpu
from genesift_kernels.threads import in_parts, parts_for, share

LANES = 16
"""How many vectors one pass over a sparse matrix multiplies, for the price of about one."""
PANEL = 128
"""Rows that are stored side by side, so that a running product takes them in one sweep."""
_DENSE_CELLS_AT_ONCE = 1 << 24
_FEWEST_FOR_BLAS = 64
"""With fewer columns than this, adding in place beats a faster product into a copy."""


def times_vectors(matrix: Any, vectors: np.ndarray) -> np.ndarray:
    """`vectors @ matrix.T` in float32, for a dense or CSR `matrix`."""
    if not sparse.issparse(matrix):
        return vectors @ matrix.T
    result = np.empty((len(vectors), matrix.shape[0]), np.float32)
    source = aligned_zeros(matrix.shape[1], LANES)
    cells = matrix.data, matrix.indices, matrix.indptr
    for start in range(0, len(vectors), LANES):
        lanes = slice(start, start + LANES)
        source[:, : len(vectors) - start] = vectors[lanes].T
        in_parts(_times_lanes, parts_for(2 * matrix.nnz), *cells, source, result[lanes])
    return result


def padded(n_rows: int) -> int:
    """The width of a running product against this many rows: whole panels."""
    return -(-n_rows // PANEL) * PANEL


def add_product(total: Array, left: Any, right: Any) -> None:
    """Add `left @ right.T` to the first columns of `total`, whose width is `padded`.

    `total` is a NumPy or CuPy array; the factors are on its device or the host. All are float32.
    """
    if not on_gpu(total) and (sparse.issparse(left) or left.shape[1] < _FEWEST_FOR_BLAS):
        left = sparse.csr_array(left)
        n_parts = parts_for(left.nnz * total.shape[1])
        in_parts(
            _add_panels, n_parts, total, left.data, left.indices, left.indptr, as_panels(right)
        )
        return
    left, right = dense_beside(total, left), dense_beside(total, right)
    height = max(1, _DENSE_CELLS_AT_ONCE // len(right))
    for start in range(0, len(left), height):
        total[start : start + height, : len(right)] += left[start : start + height] @ right.T


def dense_beside(array: Array, block: Any) -> Array:
    """A block as a dense array on the same device as `array`."""
    return array_module(array).asarray(block.toarray() if sparse.issparse(block) else block)


def as_panels(block: Any) -> np.ndarray:
    """A rows × columns block as panels × columns × `PANEL`, filled up with rows of zeros."""
    n_rows, n_columns = block.shape
    panels = aligned_zeros(padded(n_rows) // PANEL, n_columns, PANEL)
    if sparse.issparse(block):
        block = block.tocsc()
        in_parts(
            _scatter, parts_for(4 * block.nnz), block.data, block.indices, block.indptr, panels
        )
    else:
        for panel, start in zip(panels, range(0, n_rows, PANEL), strict=True):
            panel[:, : n_rows - start] = block[start : start + PANEL].T
    return panels


def aligned_zeros(*shape: int) -> np.ndarray:
    """Float32 zeros that start on a cache line, so that no vector load straddles two."""
    size = math.prod(shape)
    spare = np.zeros(size + 16, np.float32)
    return spare[-spare.ctypes.data % 64 // 4 :][:size].reshape(shape)


def _add_rows(typing: Any, out: Any, factors: Any, rows: Any, source: Any, width: Any) -> Any:
    """`out[:width] += factors @ source[rows]`, summed in order, for contiguous float32 arrays.

    `source` is `width` wide. This uses LLVM's portable vectors, because Numba's own loops would
    keep the sums in memory, at half the speed.
    """
    if not isinstance(width, types.IntegerLiteral):
        return None
    # LLVM would pad one long vector to a power of two, and run out of registers.
    n_floats = width.literal_value
    lanes = {first: min(LANES, n_floats - first) for first in range(0, n_floats, LANES)}

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        out, factors, rows, source = (
            context.make_array(kind)(context, builder, value)
            for kind, value in zip(signature.args[:4], arguments[:4], strict=True)
        )

        def vectors(floats: Any) -> list[Any]:
            return [
                builder.bitcast(
                    cgutils.gep_inbounds(builder, floats, first),
                    ir.VectorType(ir.FloatType(), count).as_pointer(),
                )
                for first, count in lanes.items()
            ]

        targets = vectors(out.data)
        totals = [cgutils.alloca_once_value(builder, builder.load(t, align=4)) for t in targets]
        first_row = builder.bitcast(
            source.data, ir.ArrayType(ir.FloatType(), n_floats).as_pointer()
        )
        with cgutils.for_range(builder, rows.nitems) as loop:
            row = builder.load(builder.gep(rows.data, [loop.index]))
            factor = builder.load(builder.gep(factors.data, [loop.index]))
            floats = cgutils.gep_inbounds(builder, first_row, row, 0)
            for total, place in zip(totals, vectors(floats), strict=True):
                values = builder.load(place, align=4)
                spread = builder.insert_element(values.type(None), factor, ir.IntType(32)(0))
                first_lane = ir.VectorType(ir.IntType(32), values.type.count)(None)
                product = builder.fmul(builder.shuffle_vector(spread, spread, first_lane), values)
                builder.store(builder.fadd(builder.load(total), product), total)
        for total, target in zip(totals, targets, strict=True):
            builder.store(builder.load(total), target, align=4)

    return types.void(out, factors, rows, source, width), generate


add_rows: Any = intrinsic(prefer_literal=True)(_add_rows)


@compiled
def _times_lanes(
    part: int,
    n_parts: int,
    data: Array,
    indices: Array,
    indptr: Array,
    source: Array,
    result: Array,
) -> None:
    n_rows = result.shape[1]
    total = np.empty(LANES, np.float32)
    # Rows are dealt out in turn, which evens out long and short ones.
    for first in range(part * LANES, n_rows, n_parts * LANES):
        for row in range(first, min(first + LANES, n_rows)):
            cells = slice(indptr[row], indptr[row + 1])
            total[:] = 0
            add_rows(total, data[cells], indices[cells], source, LANES)
            for lane in range(len(result)):
                result[lane, row] = total[lane]


@compiled(allocates=False)
def _add_panels(
    part: int, n_parts: int, total: Array, data: Array, indices: Array, indptr: Array, panels: Array
) -> None:
    for panel in share(part, n_parts, len(panels)):
        for row in range(len(total)):
            cells = slice(indptr[row], indptr[row + 1])
            if cells.stop > cells.start:
                out = total[row, panel * PANEL :]
                add_rows(out, data[cells], indices[cells], panels[panel], PANEL)


@compiled(allocates=False)
def _scatter(
    part: int, n_parts: int, data: Array, indices: Array, indptr: Array, panels: Array
) -> None:
    for column in share(part, n_parts, panels.shape[1]):
        for cell in range(indptr[column], indptr[column + 1]):
            panels[indices[cell] // PANEL, column, indices[cell] % PANEL] = data[cell]
