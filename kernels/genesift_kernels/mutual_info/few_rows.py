"""The CPU's kernels for up to three states and 256 rows, with the same bits as those of `cpu`.

With so few words to count, a pair's time goes to the logarithms of its nine cells. But a chosen
column fixes the sums of the three rows of cells, so two counts look up a whole row's logarithms.
A column is a record: the fields below, then the words of its two planes in turn.
"""

from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np

from genesift_kernels.compiling import compiled
from genesift_kernels.device import on_gpu
from genesift_kernels.mutual_info.planes import FixedPoint, Planes
from genesift_kernels.simd import intrinsic
from genesift_kernels.threads import in_parts, parts_for

MOST_COLUMNS = 4096
"""Records that stay in the cache. One thread orders these in less time than rounds take."""
_MOST_WORDS = 4
# COUNTS holds those of both planes, as a place in a lookup table. ENTROPY is the negative.
COUNTS, ENTROPY, SUM, RELEVANCE, POSITION, WORDS = range(6)


def suit(planes: Planes) -> bool:
    """Whether these kernels take the columns."""
    return not on_gpu(planes.bits) and planes.depth <= 2 and planes.bits.shape[1] <= _MOST_WORDS


def add_information(
    planes: Planes, columns: np.ndarray, chosen: np.ndarray, fixed: FixedPoint, sums: np.ndarray
) -> None:
    """Add to each column's sum its information with all the chosen ones."""
    others, kernel = _records(planes, chosen, fixed), _summing(planes.bits.shape[1])

    def add(part: int, n_parts: int) -> None:
        lookup = _empty_lookup(planes)
        step = min(MOST_COLUMNS, -(-len(columns) // n_parts))
        for start in range(part * step, len(columns), n_parts * step):
            records = _records(planes, columns[start : start + step], fixed)
            kernel(records, others, fixed.table, fixed.shift, lookup)
            sums[start : start + step] += records[:, SUM]

    in_parts(add, parts_for(4 * len(columns) * len(chosen)))


def order(
    planes: Planes,
    columns: np.ndarray,
    relevance: np.ndarray,
    redundancy: np.ndarray,
    n_chosen: int,
    n_picks: int,
    fixed: FixedPoint,
) -> np.ndarray:
    """All the picks of the difference criterion, as one round of `greedy.select`."""
    records = _records(planes, columns, fixed)
    records[:, SUM], records[:, RELEVANCE] = redundancy, relevance
    kernel = _ordering(planes.bits.shape[1])
    kernel(records, n_chosen, n_picks, fixed.table, fixed.shift, _empty_lookup(planes))
    picks = records[:n_picks]
    return np.stack([columns[picks[:, POSITION]], picks[:, RELEVANCE], picks[:, SUM]])


def _side(planes: Planes) -> int:
    return 64 * planes.bits.shape[1] + 1


def _empty_lookup(planes: Planes) -> np.ndarray:
    return np.empty(3 * _side(planes) ** 2, np.int64)


def _records(planes: Planes, columns: np.ndarray, fixed: FixedPoint) -> np.ndarray:
    records = np.zeros((len(columns), WORDS + 2 * planes.bits.shape[1]), np.int64)
    _fill(records, planes.bits, planes.counts, planes.offsets, columns, fixed.table, _side(planes))
    return records


@compiled(allocates=False)
def _fill(
    records: np.ndarray,
    bits: np.ndarray,
    counts: np.ndarray,
    offsets: np.ndarray,
    columns: np.ndarray,
    table: np.ndarray,
    side: int,
) -> None:
    n_rows = len(table) - 1
    for at in range(len(columns)):
        start, stop = offsets[columns[at]], offsets[columns[at] + 1]
        for plane in range(start, stop):
            for word in range(bits.shape[1]):
                records[at, WORDS + 2 * word + plane - start] = bits[plane, word]
        first, second = counts[start], counts[stop - 1] * (stop - start - 1)
        logs = table[first] + table[second] + table[n_rows - first - second]
        records[at, COUNTS], records[at, ENTROPY] = first * side + second, logs - table[n_rows]
        records[at, POSITION] = at


@intrinsic
def _popcount(_: Any, word: Any) -> Any:
    return word(word), lambda _, builder, __, x: builder.ctpop(x[0])


@compiled(allocates=False, inner=True, forceinline=True)
def _add_pairs(
    records: np.ndarray,
    chosen: np.ndarray,
    table: np.ndarray,
    shift: int,
    lookup: np.ndarray,
    n_words: int,
) -> None:
    """Add to each record's sum its information with the chosen one."""
    side = 64 * n_words + 1
    first, second = chosen[COUNTS] // side, chosen[COUNTS] % side
    for state in range(3):
        size = (first, second, len(table) - 1 - first - second)[state]
        for x in range(size + 1):
            start, base = (state * side + x) * side, table[x] - table[size]
            for y in range(size - x + 1):
                logs = table[np.uint64(y)] + table[np.uint64(size - x - y)]
                lookup[np.uint64(start + y)] = base + logs
    for at in range(len(records)):
        record, upper, lower = records[at], 0, 0
        for word in range(WORDS, WORDS + 2 * n_words, 2):
            one, two = record[word], record[word + 1]
            upper += _popcount(chosen[word] & one) * side + _popcount(chosen[word] & two)
            lower += _popcount(chosen[word + 1] & one) * side + _popcount(chosen[word + 1] & two)
        total = lookup[np.uint64(upper)] + lookup[np.uint64(side * side + lower)]
        total += lookup[np.uint64(2 * side * side + record[COUNTS] - upper - lower)]
        record[SUM] += max(total - record[ENTROPY], 0) >> shift


@cache
def _summing(n_words: int) -> Callable[..., None]:
    @compiled(allocates=False)
    def add(
        records: np.ndarray, others: np.ndarray, table: np.ndarray, shift: int, lookup: np.ndarray
    ) -> None:
        for other in range(len(others)):
            _add_pairs(records, others[other], table, shift, lookup, n_words)

    return add


@cache
def _ordering(n_words: int) -> Callable[..., None]:
    @compiled(allocates=False)
    def order(
        records: np.ndarray,
        n_chosen: int,
        n_picks: int,
        table: np.ndarray,
        shift: int,
        lookup: np.ndarray,
    ) -> None:
        """Swap the picks to the front."""
        for step in range(n_picks):
            rest, n_sums = records[step:], max(n_chosen + step, 1)
            best, best_score = 0, rest[0, RELEVANCE] - rest[0, SUM] // n_sums
            for at in range(len(rest)):
                # Whether its score is at least the best, with no division.
                if rest[at, SUM] < (rest[at, RELEVANCE] - best_score + 1) * n_sums:
                    score = rest[at, RELEVANCE] - rest[at, SUM] // n_sums
                    if score > best_score or rest[at, POSITION] < rest[best, POSITION]:
                        best, best_score = at, score
            for field in range(rest.shape[1]):
                rest[0, field], rest[best, field] = rest[best, field], rest[0, field]
            _add_pairs(rest[1:], rest[0], table, shift, lookup, n_words)

    return order
