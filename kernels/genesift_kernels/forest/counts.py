"""Two ways to count a node's rows on one side of each cut, for one vector of candidates."""

import numpy as np

from genesift_kernels.forest.bins import BINS
from genesift_kernels.forest.candidates import LANES
from genesift_kernels.forest.workspace import BATCH, Workspace
from genesift_kernels.simd import (
    bit_mask,
    convert,
    full,
    kernel,
    load,
    lowest_bit,
    prefetch,
    store,
    tile,
    where,
)

_COUNTERS = BATCH * LANES


@kernel
def count_at_or_below(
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
                place = ((batch + cut) * len(work.totals) + label) * LANES
                count = convert(load(work.small_counts, cut * LANES, LANES))
                if not is_first:
                    count += load(work.counts, place, LANES)
                store(work.counts, place, count)
            is_first = False


@kernel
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
