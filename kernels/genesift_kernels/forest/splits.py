"""A node's best split by Gini impurity at each size, scoring many candidates side by side."""

from typing import NamedTuple

import numpy as np

from genesift_kernels.forest.bins import BINS
from genesift_kernels.forest.candidates import LANES, Candidates
from genesift_kernels.forest.simd import convert, full, kernel, load, prefetch, store, tile, where

BATCH = 4
"""Cuts counted in one pass over a node's rows: as many as AVX2 has registers for."""
MOST_ROWS = 1 << 24
"""Training rows that float32 counts exactly."""
_COUNTERS = BATCH * LANES


class Growth(NamedTuple):
    """How trees are grown."""

    class_weights: np.ndarray
    """float32; applied in the impurity and in the leaves."""
    random: bool
    """A forest's bootstrap samples and candidate sets, or else all rows and all columns."""
    cuts: int
    """The most cuts tried for each candidate, from 2 to `BINS`, which tries all."""
    min_leaf: int
    max_depth: int


class Workspace(NamedTuple):
    """One thread's arrays. A node is a range of `rows` for each class, and one of test rows."""

    rows: np.ndarray
    copies: np.ndarray
    """How often each training row is in the tree's sample."""
    gathered: np.ndarray
    """The codes of `rows` in the column being split."""
    totals: np.ndarray
    """The current node's sampled rows in each class."""
    cuts: np.ndarray
    small_counts: np.ndarray
    counts: np.ndarray
    scores: np.ndarray
    top_scores: np.ndarray
    records: np.ndarray
    """What `best_splits` found: first size index, member of the set, and cut."""


def workspace(n_rows: int, n_classes: int, n_sizes: int) -> Workspace:
    return Workspace(
        rows=np.empty(n_rows, np.uint32),
        copies=np.empty(n_rows, np.uint8),
        gathered=np.empty(n_rows, np.uint8),
        totals=_aligned(n_classes, np.int64).ravel()[:n_classes],
        cuts=_aligned(BINS, np.uint8),
        small_counts=_aligned(BATCH, np.uint8),
        counts=_aligned(n_classes * BATCH, np.float32),
        scores=_aligned(BINS, np.float32),
        top_scores=_aligned(1, np.float32)[0],
        records=np.empty((n_sizes, 3), np.int64),
    )


def _aligned(n_vectors: int, dtype: type) -> np.ndarray:
    """Vectors on cache lines of their own, which no other thread writes to."""
    memory: np.ndarray = np.zeros((n_vectors + 1) * LANES, dtype)
    skip = -memory.ctypes.data % 64 // memory.itemsize
    return memory[skip : skip + n_vectors * LANES].reshape(n_vectors, LANES)


@kernel
def best_splits(
    sets: Candidates,
    growth: Growth,
    work: Workspace,
    bounds: np.ndarray,
    chosen: int,
    first: int,
    stop: int,
    phase: float,
) -> int:
    """Record each change of the best split over the size indices `first` to `stop`; count them.

    Members join in rank order and never leave, so the best split is a running maximum.
    """
    codes = sets.codes[chosen]
    n_members = (sets.sizes[stop - 1] + sets.stride - 1) // sets.stride
    best = np.float32(0)
    n_records = 0
    for offset in range(0, n_members, LANES):
        n_cuts = _choose_cuts(codes, offset, growth, work, bounds, phase)
        store(work.top_scores, 0, full(LANES, np.float32(0)))
        for batch in range(0, n_cuts, BATCH):
            _count_left(codes, offset, work, bounds, batch)
            _score(growth, work, batch, min(batch + BATCH, n_cuts))
        for lane in range(min(LANES, n_members - offset)):
            if work.top_scores[lane] > best:
                since = max(sets.first_size[chosen, offset + lane], first)
                if since >= stop:
                    break
                best = work.top_scores[lane]
                lowest = BINS
                for cut in range(n_cuts):
                    tied = work.scores[cut, lane] == best
                    lowest = min(lowest, work.cuts[cut, lane] + BINS * (not tied))
                if n_records == 0 or work.records[n_records - 1, 0] < since:
                    n_records += 1
                record = work.records[n_records - 1]
                record[0], record[1], record[2] = since, offset + lane, lowest
    return n_records


@kernel
def _choose_cuts(
    codes: np.ndarray,
    offset: int,
    growth: Growth,
    work: Workspace,
    bounds: np.ndarray,
    phase: float,
) -> int:
    """Fill `work.cuts` for one vector of candidates, and say how many there are."""
    width = codes.shape[1]
    n_classes = len(work.totals)
    n_rows = most = commonest = 0
    for label in range(n_classes):
        count = bounds[2 * label + 1] - bounds[2 * label]
        n_rows += count
        if count > most:
            most, commonest = count, label

    # The best cut never parts two rows of one class (Fayyad and Irani 1992), so trying both
    # sides of the rows outside the commonest class is exhaustive. Code 0 wraps to a useless cut.
    if growth.min_leaf == 1 and 2 * (n_rows - most) <= growth.cuts:
        n_cuts = 0
        for row in work.rows[bounds[2 * commonest] : bounds[2 * commonest + 1]]:
            prefetch(codes, row * width + offset)
            prefetch(codes, row * width + offset + LANES - 1)
        for label in range(n_classes):
            if label != commonest:
                for row in work.rows[bounds[2 * label] : bounds[2 * label + 1]]:
                    values = load(codes, row * width + offset, LANES)
                    store(work.cuts, n_cuts * LANES, values)
                    store(work.cuts, (n_cuts + 1) * LANES, values - 1)
                    n_cuts += 2
        return n_cuts

    low, high = full(LANES, np.uint8(BINS - 1)), full(LANES, np.uint8(0))
    for label in range(n_classes):
        for row in work.rows[bounds[2 * label] : bounds[2 * label + 1]]:
            values = load(codes, row * width + offset, LANES)
            low, high = where(values <= low, values, low), where(values >= high, values, high)
    # The lowest cut is always tried: on sparse data it parts the zeros from the rest.
    store(work.cuts, 0, low)
    step = convert(high - low) / (growth.cuts - 1)
    for cut in range(1, growth.cuts):
        store(work.cuts, cut * LANES, low + convert(step * (cut - phase)))
    return growth.cuts


@kernel
def _count_left(
    codes: np.ndarray, offset: int, work: Workspace, bounds: np.ndarray, batch: int
) -> None:
    """Count each class's rows at or below a batch of cuts, in bytes while these can hold it."""
    width = codes.shape[1]
    cuts = load(work.cuts, batch * LANES, _COUNTERS)
    for label in range(len(work.totals)):
        position, stop = np.uint64(bounds[2 * label]), np.uint64(bounds[2 * label + 1])
        is_first = True
        while position < stop:
            counters = full(_COUNTERS, np.uint8(0))
            room = 255
            while position < stop:
                row = work.rows[position]
                copies = work.copies[row]
                room -= copies
                if room < 0:
                    break
                # For the next vector of candidates.
                prefetch(codes, row * width + offset + 2 * LANES - 1)
                values = tile(load(codes, row * width + offset, LANES), BATCH)
                counters = where(values <= cuts, counters + copies, counters)
                position += np.uint64(1)
            store(work.small_counts, 0, counters)
            for cut in range(BATCH):
                place = (label * BATCH + cut) * LANES
                count = convert(load(work.small_counts, cut * LANES, LANES))
                if not is_first:
                    count += load(work.counts, place, LANES)
                store(work.counts, place, count)
            is_first = False


@kernel
def _score(growth: Growth, work: Workspace, start: int, stop: int) -> None:
    """Σ left² / Σ left + Σ right² / Σ right, which rises as impurity falls; 0 if not allowed."""
    top = load(work.top_scores, 0, LANES)
    for cut in range(start, stop):
        n_left = left_sum = right_sum = left_squares = right_squares = full(LANES, np.float32(0))
        n_rows = 0
        for label in range(len(work.totals)):
            if work.totals[label]:
                count = load(work.counts, (label * BATCH + cut - start) * LANES, LANES)
                weight = growth.class_weights[label]
                left = count * weight
                right = (count - work.totals[label]) * -weight
                n_left += count
                left_sum += left
                right_sum += right
                left_squares += left * left
                right_squares += right * right
                n_rows += work.totals[label]
        score = left_squares / left_sum + right_squares / right_sum
        score = where(n_left >= growth.min_leaf, score, 0)
        score = where(n_left <= n_rows - growth.min_leaf, score, 0)
        store(work.scores, cut * LANES, score)
        top = where(score >= top, score, top)
    store(work.top_scores, 0, top)
