"""The Numba twins of the kernels in `mutual_info.cu`."""

from typing import Any, NamedTuple

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from genesift_kernels.compiling import compiled
from genesift_kernels.mutual_info.planes import FixedPoint, Planes
from genesift_kernels.threads import in_parts, parts_for

LANES = 32
"""Planes counted at once: four 512-bit accumulators, which LLVM splits to suit the CPU."""

_RUN = 64


@intrinsic
def _count_lanes(_: Any, plane: Any, words: Any, panel: Any, out: Any) -> Any:
    """`out[lane] = sum(popcount(plane[w] & panel[w, lane]) for w in words)`, kept in registers."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        plane, words, panel, out = (
            context.make_array(kind)(context, builder, value)
            for kind, value in zip(signature.args, arguments, strict=True)
        )
        lanes = ir.VectorType(ir.IntType(64), LANES)
        popcount = cgutils.get_or_insert_function(
            builder.module, ir.FunctionType(lanes, [lanes]), f"llvm.ctpop.v{LANES}i64"
        )
        rows = builder.bitcast(panel.data, lanes.as_pointer())
        total = cgutils.alloca_once_value(builder, lanes(None))
        with cgutils.for_range(builder, words.nitems) as loop:
            word = builder.load(builder.gep(words.data, [loop.index]))
            bits = builder.load(builder.gep(plane.data, [word]))
            first = builder.insert_element(lanes(None), bits, ir.IntType(32)(0))
            spread = builder.shuffle_vector(
                first, first, ir.VectorType(ir.IntType(32), LANES)(None)
            )
            both = builder.and_(spread, builder.load(builder.gep(rows, [word]), align=8))
            builder.store(builder.add(builder.load(total), builder.call(popcount, [both])), total)
        builder.store(builder.load(total), builder.bitcast(out.data, lanes.as_pointer()), align=8)

    return types.void(plane, words, panel, out), emit


class _Lanes(NamedTuple):
    """The right-hand columns, a lane per plane: each column's first plane, then all the others."""

    panels: np.ndarray
    """Panels × words × `LANES`."""
    counts: np.ndarray
    owners: np.ndarray
    n_columns: int


def information(
    left: Planes, i: np.ndarray, right: Planes, j: np.ndarray, fixed: FixedPoint, out: np.ndarray
) -> None:
    """Add each pair's information to `out[i, j]`, or if `out` has one column, the sum over j."""
    lanes = _lay_out(right, j)
    # Counting takes an operation for 8 words, and each pair's logarithms take about 8 more.
    n_parts = parts_for(len(i) * (lanes.panels.size // 8 + 8 * len(lanes.counts)))
    in_parts(_information_of_part, n_parts, left, i, lanes, fixed, out)


@compiled
def _lay_out(planes: Planes, columns: np.ndarray) -> _Lanes:
    offsets, n_words = planes.offsets, planes.bits.shape[1]
    n_lanes = 0
    for column in columns:
        n_lanes += offsets[column + 1] - offsets[column]
    n_panels = -(-n_lanes // LANES)
    # Aligned, since a vector load that straddles two cache lines costs double.
    spare = np.zeros(n_panels * n_words * LANES + 8, np.uint64)
    skip = -np.int64(spare.ctypes.data) % 64 // 8
    panels = spare[skip : skip + len(spare) - 8].reshape(n_panels, n_words, LANES)
    counts, owners = np.empty(n_lanes, np.int64), np.empty(n_lanes, np.uint64)
    further = len(columns)
    for owner, column in enumerate(columns):
        for plane in range(offsets[column], offsets[column + 1]):
            lane = owner if plane == offsets[column] else further
            further += plane > offsets[column]
            counts[lane], owners[lane] = planes.counts[plane], owner
            for word in range(n_words):
                panels[lane // LANES, word, lane % LANES] = planes.bits[plane, word]
    return _Lanes(panels, counts, owners, len(columns))


@compiled
def _information_of_part(
    part: int,
    n_parts: int,
    left: Planes,
    i: np.ndarray,
    right: _Lanes,
    fixed: FixedPoint,
    out: np.ndarray,
) -> None:
    # Interleaved, since neighbours in order of relevance are about equally dense.
    for start in range(_RUN * part, len(i), _RUN * n_parts):
        _information(left, i[start : start + _RUN], right, fixed, out[start : start + _RUN])


@compiled(inline="always")
def _add_row(
    joint: np.ndarray,
    size: int,
    owners: np.ndarray,
    table: np.ndarray,
    further: np.ndarray,
    total: np.ndarray,
) -> None:
    """Add Σ c·log c over one row of each pair's table of counts, less that of the row's size."""
    for lane in range(np.uint64(len(total)), np.uint64(len(owners))):
        total[owners[lane]] += table[np.uint64(joint[lane])]
        further[owners[lane]] += joint[lane]
    margin = table[size]
    for lane in range(len(total)):
        rest = size - joint[lane] - further[lane]
        total[lane] += table[np.uint64(joint[lane])] + table[np.uint64(rest)] - margin
        further[lane] = 0


@compiled(inner=True)
def _information(
    left: Planes, columns: np.ndarray, right: _Lanes, fixed: FixedPoint, out: np.ndarray
) -> None:
    panels, counts, owners, n_right = right
    bits, table, n_rows = left.bits, fixed.table, len(left.rows)
    words = np.empty(bits.shape[1], np.int64)
    joint, unclaimed = np.empty(len(panels) * LANES, np.int64), np.empty_like(counts)
    total, further = np.empty(n_right, np.int64), np.zeros(n_right, np.int64)
    negative_entropy = np.zeros(n_right, np.int64)
    _add_row(counts, n_rows, owners, table, further, negative_entropy)

    for at, column in enumerate(columns):
        for lane in range(n_right):
            total[lane] = -negative_entropy[lane]
        for lane in range(len(counts)):
            unclaimed[lane] = counts[lane]
        rows_left = n_rows
        for plane in range(left.offsets[column], left.offsets[column + 1]):
            n_words = np.uint64(0)
            for word in range(len(words)):
                words[n_words] = word
                n_words += np.uint64(bits[plane, word] != 0)
            for panel in range(len(panels)):
                lanes = joint[panel * LANES :]
                _count_lanes(bits[plane], words[:n_words], panels[panel], lanes)  # type: ignore
            _add_row(joint, left.counts[plane], owners, table, further, total)
            rows_left -= left.counts[plane]
            for lane in range(len(counts)):
                unclaimed[lane] -= joint[lane]
        _add_row(unclaimed, rows_left, owners, table, further, total)

        if out.shape[1] == 1:
            summed = 0
            for lane in range(n_right):
                summed += max(total[lane], 0) >> fixed.shift
            out[at, 0] += summed
        else:
            for lane in range(n_right):
                out[at, lane] += max(total[lane], 0) >> fixed.shift


@compiled
def pick(
    pairs: np.ndarray,
    relevance: np.ndarray,
    redundancy: np.ndarray,
    n_chosen: int,
    offset: int,
    rival: np.ndarray,
    picks: np.ndarray,
) -> None:
    """Choose greedily from a shortlist, while the best score beats `rival[0]` (the first always).

    `picks` receives positions. `redundancy` holds sums, which stop growing once picked. An
    `offset` of 0 means the difference criterion; any other is added to the quotient's divisor.
    """
    taken = np.zeros(len(relevance), np.bool_)
    for step in range(len(picks)):
        best, best_score = -1, -np.inf
        for at in range(len(relevance)):
            mean = redundancy[at] // max(n_chosen + step, 1)
            score = relevance[at] / (mean + offset) if offset else float(relevance[at] - mean)
            if score > best_score and not taken[at]:
                best, best_score = at, score
        if step > 0 and best_score <= rival[0]:
            return
        picks[step], taken[best] = best, True
        for at in range(len(relevance)):
            redundancy[at] += 0 if taken[at] else pairs[best, at]
