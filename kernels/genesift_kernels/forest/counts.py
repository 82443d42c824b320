"""Two ways to count a node's rows above each cut, for one vector of candidates."""

import numpy as np

from genesift_kernels.forest.bins import BINS
from genesift_kernels.forest.candidates import LANES
from genesift_kernels.forest.workspace import BATCH, Workspace
from genesift_kernels.simd import (
    bit_mask,
    convert,
    full,
    inner,
    load,
    lowest_bit,
    prefetch,
    signed_above,
    store,
    tile,
    where,
)

_COUNTERS = BATCH * LANES
_LANE_NUMBERS = np.arange(LANES, dtype=np.uint8)
_AHEAD = 24
"""Rows that are on their way from memory."""
_SIGN = 128
"""Added to bytes, it lets them be compared as signed, for which AVX2 has an instruction."""


@inner
def merge_rows(
    codes: np.ndarray, offset: int, n_lanes: int, work: Workspace, bounds: np.ndarray
) -> None:
    """Copy a node's codes to `work.merged`, and note each candidate's lowest and highest.

    Code 0 lies above no cut. So neighbouring rows of a class share one vector for as long as each
    lane has one other code at most, which leaves few vectors of a sparse table to compare.
    """
    width, zeros = codes.shape[1], full(LANES, np.uint8(0))
    wanted = where(load(_LANE_NUMBERS, 0, LANES) >= n_lanes, zeros, BINS - 1)
    next_vector = min(offset + 2 * LANES, width) - 1
    low, high, last = wanted, zeros, np.int64(-1)
    for label in range(len(work.totals)):
        shared = weights = zeros
        taken, heaviest = np.uint64(0), np.uint8(0)
        rows = work.rows[bounds[2 * label] : bounds[2 * label + 1]]
        last += len(rows) > 0
        for at in range(len(rows)):
            ahead = rows[np.uint64(min(at + _AHEAD, len(rows) - 1))] * width + offset
            prefetch(codes, ahead)
            prefetch(codes, ahead + LANES - 1)
            prefetch(codes, rows[at] * width + next_vector)
            values, copies = load(codes, rows[at] * width + offset, LANES), work.copies[rows[at]]
            values = values & wanted
            low, high = where(values <= low, values, low), where(values >= high, values, high)
            lanes = bit_mask(values >= 1)
            clashes = np.uint64(lanes & taken != 0)
            kept = clashes - np.uint64(1)
            last += np.int64(clashes)
            taken, heaviest = taken & kept | lanes, max(np.uint8(heaviest & kept), copies)
            shared = (shared & kept) + values
            weights = where(values <= 0, weights & kept, copies)
            store(work.merged, 2 * last * LANES, shared + _SIGN)
            store(work.merged, (2 * last + 1) * LANES, weights)
            work.heaviest[np.uint64(last)] = heaviest
        work.merged_starts[label + 1] = last + 1
    store(work.extremes, 0, low)
    store(work.extremes, LANES, high)


@inner
def count_above(work: Workspace, batch: int) -> None:
    """Count each class's merged rows above a batch of cuts, in bytes while these can hold it."""
    cuts = load(work.cuts, batch * LANES, _COUNTERS) + _SIGN
    for label in range(len(work.totals)):
        position, stop = work.merged_starts[label], work.merged_starts[label + 1]
        is_first = True
        while position < stop:
            counters = full(_COUNTERS, np.uint8(0))
            room = 255
            while position < stop:
                room -= work.heaviest[np.uint64(position)]
                if room < 0:
                    break
                values = tile(load(work.merged, 2 * position * LANES, LANES), BATCH)
                weights = tile(load(work.merged, (2 * position + 1) * LANES, LANES), BATCH)
                counters += where(signed_above(values, cuts), weights, 0)
                position += 1
            store(work.small_counts, 0, counters)
            for cut in range(BATCH):
                place = ((batch + cut) * len(work.totals) + label) * LANES
                count = convert(load(work.small_counts, cut * LANES, LANES))
                if not is_first:
                    count += load(work.counts, place, LANES)
                store(work.counts, place, count)
            is_first = False


@inner
def count_above_every_code(
    codes: np.ndarray, offset: int, work: Workspace, bounds: np.ndarray
) -> int:
    """Make every code a cut, and count by a histogram, in which code 0 costs nothing."""
    width, n_classes, n_cuts = codes.shape[1], len(work.totals), BINS - 1
    for vector in range(n_cuts * n_classes):
        store(work.counts, vector * LANES, full(LANES, np.float32(0)))
    in_set = ~np.uint64(0) >> np.uint64(max(0, offset + LANES - width))
    for label in range(n_classes):
        for row in work.rows[bounds[2 * label] : bounds[2 * label + 1]]:
            prefetch(codes, row * width + offset + 2 * LANES - 1)
            values, copies = codes[row, offset:], np.float32(work.copies[row])
            lanes = bit_mask(load(values, 0, LANES) >= 1) & in_set
            while lanes:
                lane = lowest_bit(lanes)
                work.counts[np.uint64((values[lane] - 1) * n_classes + label), lane] += copies
                lanes &= lanes - np.uint64(1)
        above = full(LANES, np.float32(0))
        for cut in range(n_cuts - 1, -1, -1):
            place = (cut * n_classes + label) * LANES
            above += load(work.counts, place, LANES)
            store(work.counts, place, above)
    for cut in range(n_cuts):
        store(work.cuts, cut * LANES, full(LANES, np.uint8(cut)))
    return n_cuts
