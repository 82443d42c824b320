"""Linking the rows of a sparse pattern whose Jaccard similarity is at least 2/3."""

import numpy as np
from scipy import sparse

from genesift_kernels.compiling import compiled
from genesift_kernels.sets import Sets


def linked_rows(pattern: sparse.csr_array) -> np.ndarray:
    """For each row, a row that stands for all those that a chain of similar pairs joins it to."""
    order = np.argsort(np.diff(pattern.indptr), kind="stable")
    by_size = pattern[order]
    rows, holders = Sets.of_rows(by_size), Sets.of_rows(by_size.T.tocsr())
    sizes, parents = np.diff(rows.starts), np.arange(len(rows))
    ends = np.searchsorted(sizes, sizes * 3 // 2, "right")
    _link(*rows.unsigned(), *holders.unsigned(), sizes, ends, parents)
    representatives = np.empty_like(parents)
    representatives[order] = order[parents]
    return representatives


@compiled(inner=True)
def _root(parents: np.ndarray, row: int) -> int:
    while parents[row] != row:
        parents[row] = parents[parents[row]]
        row = parents[row]
    return row


@compiled
def _link(
    starts: np.ndarray,
    items: np.ndarray,
    holder_starts: np.ndarray,
    holders: np.ndarray,
    sizes: np.ndarray,
    ends: np.ndarray,
    parents: np.ndarray,
) -> None:
    """Compare each row with the later ones before its end: those up to half as large again.

    A similar one among them lacks at most a fifth of this row's items. Probing with a quarter of
    the items therefore rules out nearly all others, and misses none.
    """
    hits = np.zeros(len(sizes), np.int64)
    times_seen = np.zeros(len(holder_starts), np.int64)
    # One more than the last row that held each item.
    seen_at = np.zeros(len(holder_starts), np.int64)
    for row in range(len(sizes)):
        own, size = items[starts[row] : starts[row + 1]], sizes[row]
        if size == 0:
            continue
        for item in own:
            times_seen[item] += 1
            seen_at[item] = row + 1
        probes, end = own[: size // 4 + 1], ends[row]
        for item in probes:
            for later in holders[holder_starts[item] : holder_starts[item + 1]][times_seen[item] :]:
                if later >= end:
                    break
                hits[later] += 1
        for other in range(row + 1, end):
            possible = len(probes) - hits[other] <= size // 5
            hits[other] = 0
            if possible and _root(parents, other) != _root(parents, row):
                shared = 0
                for item in items[starts[other] : starts[other + 1]]:
                    shared += seen_at[item] == row + 1
                if 3 * shared >= 2 * (size + sizes[other] - shared):
                    parents[_root(parents, other)] = _root(parents, row)
    for row in range(len(sizes)):
        parents[row] = _root(parents, row)
