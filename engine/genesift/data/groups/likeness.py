"""Whether rows that share a value are far more alike than other rows of their class."""

import numpy as np

from genesift.data.groups import partitions
from genesift.data.groups.sketch import Sketch, spread_over

MANY = 10
"""Fewer values than this are more likely strata, such as sex or stage, than subjects."""
_PAIRS = 2000
_STANDARD_ERRORS = 4.5


def _likeness_needed(codes: np.ndarray, classes: np.ndarray) -> float:
    """The fewer and larger its parts, the more a grouping could be a clustering or a stratum.

    Parts of one size come from a design, and parts of one class are those that leak.
    """
    sizes = np.bincount(codes)
    typical = float(sizes @ sizes) / len(codes)
    is_pure = partitions.mixed_share(codes, classes) <= 0.1
    is_even = np.mean(sizes == np.median(sizes)) >= 0.8
    if len(sizes) < 4:
        return np.inf
    if typical <= min(5, len(sizes) / 2):
        return 0.03 if is_pure else 0.1
    if is_pure and is_even and len(sizes) >= min(MANY, 4 * (classes.max() + 1)):
        return 0.1
    if not (is_pure or is_even or typical <= 5 or len(sizes) >= 5 * MANY):
        return np.inf
    if len(sizes) < MANY and typical > len(sizes):
        return 0.8 if len(sizes) > 4 and typical <= 2 * MANY else np.inf
    return 0.25 if is_pure or len(sizes) >= max(MANY, typical) else 0.6


def are_alike(codes: np.ndarray, rows: np.ndarray, sketch: Sketch) -> bool:
    """Whether those of `rows` that share a code are far more alike than those that do not."""
    needed = _likeness_needed(codes, sketch.codes)
    if needed > 1:
        return False
    rng = np.random.default_rng(0)
    shuffled = rng.permutation(rows)
    # Neighbours are mostly of one class, since each class may number its subjects from 1.
    ordered = shuffled[np.lexsort((sketch.codes[shuffled], codes[shuffled]))]
    starts = np.flatnonzero(np.diff(codes[ordered]) == 0)
    starts = starts[spread_over(len(starts), _PAIRS)]
    first, second = rng.choice(rows, (2, _PAIRS))
    apart = codes[first] != codes[second]
    if len(starts) < 3 or not apart.any():
        return False
    likeness = sketch.likeness(ordered[starts], ordered[starts + 1]).mean()
    noise = np.sqrt(np.mean(sketch.likeness(first[apart], second[apart]) ** 2) / len(starts))
    return bool(likeness >= max(needed, _STANDARD_ERRORS * noise))
