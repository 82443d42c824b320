"""Overlap counts and their scores, in Numba."""

import math

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros

from genesift_kernels.compiling import compiled
from genesift_kernels.hypergeom.tail import log_tail
from genesift_kernels.sets import Sets
from genesift_kernels.threads import in_parts, thread_count

# Rows are dealt to the threads in runs of this length.
RUN = 16
# Smaller scores are stored as 0, as a GPU would do near float32's subnormal range.
NEGLIGIBLE = 1e-30


def count_cells(draws: Sets, marks: Sets) -> np.ndarray:
    """For each draw, the number of columns that it overlaps."""
    counters, cells = _counters(draws, marks), np.empty(len(draws.starts) - 1, np.int64)
    in_parts(_count_cells, len(counters), *draws.unsigned(), *marks.unsigned(), counters, cells)
    return cells


def score_cells(
    draws: Sets,
    marks: Sets,
    log_factorial: np.ndarray,
    sizes: np.ndarray,
    offsets: np.ndarray,
    columns: np.ndarray,
    scores: np.ndarray,
) -> None:
    """Write each draw's overlapped columns and their scores, from its offset on."""
    order = np.argsort(np.diff(draws.starts), kind="stable")
    distinct, kinds = np.unique(sizes, return_inverse=True)
    counters = _counters(draws, marks)
    in_parts(
        _score_cells,
        len(counters),
        *draws.unsigned(),
        *marks.unsigned(),
        counters,
        order,
        log_factorial,
        distinct.astype(np.int64),
        kinds.astype(np.uint32),
        offsets,
        columns.view(np.uint32),
        scores,
    )


def _counters(draws: Sets, marks: Sets) -> np.ndarray:
    """A row for each thread, in groups of 64, of a type narrow enough for the first cache."""
    dtype = np.uint16 if np.diff(draws.starts).max() < 2**16 else np.uint32
    return np.zeros((thread_count(), math.ceil(marks.universe / 64) * 64), dtype)


@compiled(inline="always")
def _add_overlaps(
    drawn: np.ndarray, mark_starts: np.ndarray, marks: np.ndarray, overlaps: np.ndarray
) -> None:
    for item in drawn:
        for position in range(mark_starts[item], mark_starts[item + 1]):
            overlaps[marks[position]] += 1


@compiled(inline="always")
def _list_columns(overlaps: np.ndarray, columns: np.ndarray) -> None:
    cell, one = np.uint64(0), np.uint64(1)
    for group in range(len(overlaps) // 64):
        # This loop compiles to vector comparisons, so empty stretches cost little.
        found = np.uint64(0)
        for bit in range(64):
            found |= np.uint64(overlaps[np.uint64(group * 64 + bit)] != 0) << np.uint64(bit)
        while found:
            columns[cell] = group * 64 + np.int64(trailing_zeros(found))  # type: ignore[call-arg]
            cell += one
            found &= found - one


@compiled(inline="always")
def _forget(n: int, sizes: np.ndarray, slots: np.ndarray, known: np.ndarray) -> None:
    """Lay out a slot for every overlap that a draw of n can have with each size, and empty it."""
    used = 0
    for kind in range(len(sizes)):
        slots[kind] = used
        used += min(n, sizes[kind]) + 1
    for slot in range(used):
        known[slot] = -1


@compiled(allocates=False)
def _count_cells(
    part: int,
    n_parts: int,
    starts: np.ndarray,
    items: np.ndarray,
    mark_starts: np.ndarray,
    marks: np.ndarray,
    counters: np.ndarray,
    cells: np.ndarray,
) -> None:
    overlaps = counters[part]
    for row in range(part, len(cells), n_parts):
        _add_overlaps(items[starts[row] : starts[row + 1]], mark_starts, marks, overlaps)
        found = 0
        for column in range(len(overlaps)):
            found += overlaps[column] != 0
            overlaps[column] = 0
        cells[row] = found


@compiled
def _score_cells(
    part: int,
    n_parts: int,
    starts: np.ndarray,
    items: np.ndarray,
    mark_starts: np.ndarray,
    marks: np.ndarray,
    counters: np.ndarray,
    order: np.ndarray,
    log_factorial: np.ndarray,
    sizes: np.ndarray,
    kinds: np.ndarray,
    offsets: np.ndarray,
    columns: np.ndarray,
    scores: np.ndarray,
) -> None:
    """Most cells repeat another's (n, M, m). With rows in order of n, a small table has them."""
    N, n_slots = len(log_factorial) - 1, len(sizes)
    for kind in range(len(sizes)):
        n_slots += sizes[kind]
    overlaps, known_n = counters[part], -1
    known, slots = np.empty(n_slots, np.float32), np.empty(len(sizes), np.int64)
    for run in range(part * RUN, len(order), n_parts * RUN):
        for row in order[run : run + RUN]:
            drawn = items[starts[row] : starts[row + 1]]
            n = len(drawn)
            if n != known_n:
                known_n = n
                _forget(n, sizes, slots, known)
            row_columns = columns[offsets[row] : offsets[row + 1]]
            row_scores = scores[offsets[row] : offsets[row + 1]]
            _add_overlaps(drawn, mark_starts, marks, overlaps)
            _list_columns(overlaps, row_columns)
            for cell in range(len(row_columns)):
                column = row_columns[cell]
                m, kind = np.int64(overlaps[column]), kinds[column]
                overlaps[column] = 0
                slot = np.uint64(slots[kind] + m)
                if known[slot] < 0:
                    score = log_tail(log_factorial, N, sizes[kind], n, m) / -math.log(10)
                    known[slot] = score if score > NEGLIGIBLE else 0
                row_scores[cell] = known[slot]
