"""Rows that are equal, or nearly so, by more than chance."""

import numpy as np

from genesift.arrays import is_sparse
from genesift.data.groups import partitions
from genesift.data.groups.near_copies import near_copies
from genesift.data.groups.sketch import Sketch, spread_over

_RARE_VALUE = 0.1
_COMMON = 0.2
_MIXED = 0.25


def find_copies(sketch: Sketch, has_subjects: bool) -> np.ndarray:
    """A partition of the rows in which copies and near copies share a code."""
    copies = _exact_copies(sketch)
    if sketch.raw.shape[1] and len(copies) >= 8:
        near = near_copies(sketch, copies, has_subjects)
        copies = partitions.joined(copies, near) if partitions.has_repeats(near) else copies
    # Linked genotypes make equal rows too, but unlike a pasted row's their classes differ.
    if partitions.mixed_share(copies, sketch.codes) > _MIXED and sketch.has_few_states:
        return np.arange(len(copies))
    # Enrichment scores are mostly zero, and distinct genes with the same partners share theirs.
    sample = np.nan_to_num(sketch.sample)
    if 2 * np.count_nonzero(sample) < sample.size and (sample % 1).any():
        is_common = np.mean(np.bincount(copies)[copies] > 1) >= _COMMON
        return copies if is_common else np.arange(len(copies))
    return copies


def _exact_copies(sketch: Sketch) -> np.ndarray:
    equal = _equal_rows(sketch)
    sizes = np.bincount(equal)
    if not partitions.has_repeats(equal) or _is_pasted(sizes):
        return equal
    # Common values may go together in any way, so only rare ones count against chance.
    distinct = partitions.first_rows(equal)
    known = np.sort(sketch.raw[distinct[spread_over(len(distinct), 1024)]], axis=0)
    surprise = np.zeros(len(distinct))
    for seen, column in zip(known.T, sketch.raw[distinct[sizes > 1]].T, strict=True):
        matches = seen.searchsorted(column, "right") - seen.searchsorted(column, "left")
        share = np.maximum(matches, 1) / len(seen)
        surprise[sizes > 1] -= np.log(share) * ((share <= _RARE_VALUE) | (matches <= 1))
    return partitions.only(equal, surprise[equal] > 2 * np.log(len(distinct)) + 7)


def _is_pasted(sizes: np.ndarray) -> bool:
    """Whether one number of equal rows is too frequent for independent draws.

    With f(k) patterns seen k times, k! f(k) is log-convex whatever the patterns' probabilities.
    """
    seen = np.bincount(sizes, minlength=sizes.max() + 2)[1:]
    most = 2 * np.sqrt((seen[:-2] + 1.0) * (seen[2:] + 1))
    return bool((seen[1:-1] - 3 * np.sqrt(seen[1:-1]) > most).any())


def _equal_rows(sketch: Sketch) -> np.ndarray:
    """Only rows that agree on the sketch's columns are read in full."""
    hashes = _hashes(sketch.raw)
    equal = partitions.partition(hashes)
    if sketch.raw.shape[1] == sketch.values.shape[1] or not partitions.has_repeats(equal):
        return equal
    suspects = np.flatnonzero(np.bincount(equal)[equal] > 1)
    step = len(suspects) if is_sparse(sketch.values) else 1 + 2**22 // sketch.values.shape[1]
    for start in range(0, len(suspects), step):
        rows = suspects[start : start + step]
        hashes[rows] = _hashes(sketch.values[rows])
    return partitions.partition(hashes)


def _hashes(values: np.ndarray) -> np.ndarray:
    factors = np.random.default_rng(0).integers(2**64, size=values.shape[1], dtype=np.uint64)

    def mixed(numbers: np.ndarray) -> np.ndarray:
        # Adding zero makes -0.0 equal to 0.0; the shift spreads whole numbers' high bits.
        bits = np.add(numbers, 0, dtype=np.float64).view(np.uint64)
        bits ^= bits >> np.uint64(32)
        return bits

    if isinstance(values, np.ndarray):
        return mixed(values) @ factors
    return type(values)((mixed(values.data), values.indices, values.indptr), values.shape) @ factors
