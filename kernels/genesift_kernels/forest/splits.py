"""A node's best split by Gini impurity at each size, scoring many candidates side by side."""

import numpy as np

from genesift_kernels.forest.bins import BINS
from genesift_kernels.forest.candidates import LANES, SplitCandidates
from genesift_kernels.forest.counts import count_above, count_above_every_code, merge_rows
from genesift_kernels.forest.workspace import BATCH, Growth, Workspace
from genesift_kernels.simd import convert, full, inner, load, store, where

_MANY_CUTS = 48
_MANY_ROWS = 256
"""Past both, filling a histogram is faster than comparing each row with each cut."""


@inner
def best_splits(
    sets: SplitCandidates,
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
    n_rows = most = commonest = np.int64(0)
    for label in range(len(work.totals)):
        count = bounds[2 * label + 1] - bounds[2 * label]
        n_rows += count
        if count > most:
            most, commonest = count, np.int64(label)
    n_boundaries = 2 * (n_rows - most)
    by_boundaries = growth.min_leaf == 1 and n_boundaries <= growth.cuts
    is_costly = not by_boundaries or (n_boundaries > _MANY_CUTS and n_rows > _MANY_ROWS)
    by_histogram = growth.cuts == BINS and is_costly

    codes = sets.codes[chosen]
    n_members = (sets.sizes[stop - 1] + sets.stride - 1) // sets.stride
    best = np.float32(0)
    n_records = 0
    for offset in range(0, n_members, LANES):
        if by_histogram:
            n_cuts = count_above_every_code(codes, offset, work, bounds)
        else:
            merge_rows(codes, offset, min(LANES, n_members - offset), work, bounds)
            if by_boundaries:
                n_cuts = _cut_around_rows(codes, offset, work, bounds, commonest)
            else:
                n_cuts = _cut_evenly(work, growth.cuts, phase)
            for batch in range(0, n_cuts, BATCH):
                count_above(work, batch)
        _score(growth, work, n_cuts)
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


@inner
def _cut_around_rows(
    codes: np.ndarray, offset: int, work: Workspace, bounds: np.ndarray, commonest: int
) -> int:
    """Cuts on both sides of each row outside the commonest class, and their number.

    This is exhaustive, since the best cut never parts two neighbouring rows of one class.
    """
    width = codes.shape[1]
    n_cuts = 0
    for label in range(len(work.totals)):
        if label != commonest:
            for row in work.rows[bounds[2 * label] : bounds[2 * label + 1]]:
                values = load(codes, row * width + offset, LANES)
                store(work.cuts, n_cuts * LANES, values)
                # Code 0 wraps to a cut with nothing above it, which scores 0.
                store(work.cuts, (n_cuts + 1) * LANES, values - 1)
                n_cuts += 2
    return n_cuts


@inner
def _cut_evenly(work: Workspace, n_cuts: int, phase: float) -> int:
    """Cuts spread over each candidate's range in this node, shifted by `phase` of a step."""
    low, high = load(work.extremes, 0, LANES), load(work.extremes, LANES, LANES)
    # The lowest cut is always tried: on sparse data it parts the zeros from the rest.
    store(work.cuts, 0, low)
    step = convert(high - low) / (n_cuts - 1)
    for cut in range(1, n_cuts):
        store(work.cuts, cut * LANES, low + convert(step * (cut - phase)))
    return n_cuts


@inner
def _score(growth: Growth, work: Workspace, n_cuts: int) -> None:
    """Σ left² / Σ left + Σ right² / Σ right, which rises as impurity falls; 0 if not allowed."""
    top = full(LANES, np.float32(0))
    for cut in range(n_cuts):
        n_left = left_sum = right_sum = left_squares = right_squares = full(LANES, np.float32(0))
        n_rows = 0
        for label in range(len(work.totals)):
            if work.totals[label]:
                count = load(work.counts, (cut * len(work.totals) + label) * LANES, LANES)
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
