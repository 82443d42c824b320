"""The settings of a tree's growth, and the arrays that one thread grows it in."""

from typing import NamedTuple

import numpy as np

from genesift_kernels.forest.bins import BINS
from genesift_kernels.forest.candidates import LANES

BATCH = 4
"""Cuts counted in one pass over a node's rows: as many as AVX2 has registers for."""
MOST_ROWS = 1 << 24
"""Training rows that float32 counts exactly."""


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
    merged: np.ndarray
    """In turn a vector of the node's codes, and one of their rows' `copies`."""
    heaviest: np.ndarray
    """The most copies in each merged vector."""
    merged_starts: np.ndarray
    """Where each class's vectors begin."""
    extremes: np.ndarray
    """Each candidate's lowest code in the node, and its highest."""
    cuts: np.ndarray
    small_counts: np.ndarray
    counts: np.ndarray
    """Cuts × classes × lanes: the sampled rows above each cut."""
    scores: np.ndarray
    top_scores: np.ndarray
    records: np.ndarray
    """What `best_splits` found: first size index, member of the set, and cut."""


def workspace(n_rows: int, n_classes: int, n_sizes: int) -> Workspace:
    """One thread's scratch arrays, for trees of this shape."""
    return Workspace(
        rows=np.empty(n_rows, np.uint32),
        copies=np.empty(n_rows, np.uint8),
        gathered=np.empty(n_rows, np.uint8),
        totals=_aligned(n_classes, np.int64).ravel()[:n_classes],
        merged=_aligned(2 * n_rows, np.uint8),
        heaviest=np.empty(n_rows, np.uint8),
        merged_starts=np.zeros(n_classes + 1, np.int64),
        extremes=_aligned(2, np.uint8),
        cuts=_aligned(BINS, np.uint8),
        small_counts=_aligned(BATCH, np.uint8),
        counts=_aligned(BINS * n_classes, np.float32),
        scores=_aligned(BINS, np.float32),
        top_scores=_aligned(1, np.float32)[0],
        records=np.empty((n_sizes, 3), np.int64),
    )


def _aligned(n_vectors: int, dtype: type) -> np.ndarray:
    """Vectors on cache lines of their own, which no other thread writes to."""
    memory: np.ndarray = np.empty((n_vectors + 1) * LANES, dtype)
    skip = -memory.ctypes.data % 64 // memory.itemsize
    return memory[skip : skip + n_vectors * LANES].reshape(n_vectors, LANES)
