"""Forests from binned columns: votes for many sizes, node arrays for one, and votes from those.

`codes` holds the training rows sorted by class, `class_counts` of each, and then the test rows.
"""

from collections.abc import Iterator
from itertools import pairwise, product
from typing import NamedTuple

import numpy as np

from genesift_kernels.forest.bins import BINS, BLOCK
from genesift_kernels.forest.candidates import LANES, SplitCandidates, deal, layout, strides_for
from genesift_kernels.forest.recursion import (
    BIN,
    COLUMN,
    COUNTS,
    LEFT,
    Output,
    grow,
    task_stack,
    vote_share,
)
from genesift_kernels.forest.workspace import Growth, workspace
from genesift_kernels.simd import kernel
from genesift_kernels.threads import in_threads, thread_count

_ROWS_PER_JOB = 1 << 14
_VOTES_AT_ONCE = 1 << 25


class Nodes(NamedTuple):
    """Trees laid end to end. Children come after their parent."""

    roots: np.ndarray
    left: np.ndarray
    """The child for values at or below the threshold, or 0 in a leaf. The other child follows."""
    column: np.ndarray
    threshold: np.ndarray
    counts: np.ndarray
    """Nodes × classes: the sampled training rows that reach each node."""


def _strides(sizes: np.ndarray, random: bool) -> np.ndarray:
    return strides_for(sizes) if random else np.ones_like(sizes)


def _tree_keys(n_trees: int, seed: int) -> np.ndarray:
    return np.random.default_rng(seed).integers(1 << 62, size=n_trees)


def _grow(
    sets: SplitCandidates,
    growth: Growth,
    class_counts: np.ndarray,
    keys: np.ndarray,
    span: tuple[int, int],
    output: Output,
) -> int:
    shape = sets.codes.shape[1], len(class_counts), len(sets.sizes)
    class_starts = np.concatenate([[0], np.cumsum(class_counts)])
    work, stack = workspace(*shape), task_stack(*shape)
    return int(grow(sets, growth, class_starts, keys, span, work, stack, output))


def votes_by_size(
    codes: np.ndarray,
    class_counts: np.ndarray,
    sizes: np.ndarray,
    growth: Growth,
    n_trees: int,
    seed: int,
) -> Iterator[tuple[slice, np.ndarray]]:
    """Grow a forest on each number of leading columns, and let it vote on the test rows.

    Parameters
    ----------
    codes : uint8 ndarray of shape (n_train + n_test, n_columns)
    class_counts : ndarray of shape (n_classes,)
    sizes : ndarray of shape (n_sizes,)
        Ascending.
    growth : Growth
    n_trees, seed : int

    Yields
    ------
    span : slice
        The next range of `sizes`.
    votes : int64 ndarray of shape (sizes in span, n_test, n_classes)
    """
    keys = _tree_keys(n_trees, seed)
    strides = _strides(sizes, growth.random)
    votes_per_size = (len(codes) - class_counts.sum()) * len(class_counts)
    starts = np.union1d(
        np.unique(strides, return_index=True)[1],
        np.arange(0, len(sizes), _VOTES_AT_ONCE // (votes_per_size + 1) + 1),
    )
    for start, stop in pairwise([*starts, len(sizes)]):
        sets = deal(codes, sizes[start:stop], int(strides[start]), seed)
        yield slice(start, stop), _votes(sets, growth, class_counts, keys)
        del sets  # Freed before the next, larger one is dealt.


def _votes(
    sets: SplitCandidates, growth: Growth, class_counts: np.ndarray, keys: np.ndarray
) -> np.ndarray:
    n_rows, n_sizes, n_threads = sets.codes.shape[1], len(sets.sizes), thread_count()
    votes = np.zeros((n_rows - class_counts.sum(), n_sizes + 1, len(class_counts)), np.int64)
    output = Output(votes, np.empty((0, 0), np.int32), np.zeros(1, bool))
    n_jobs = min(len(keys), max(n_threads, len(keys) * n_rows // _ROWS_PER_JOB))
    # With fewer trees than threads, the threads share out the sizes instead.
    n_spans = min(n_sizes, max(1, n_threads // len(keys)))
    spans = pairwise(n_sizes * span // n_spans for span in range(n_spans + 1))
    in_threads(
        lambda job: _grow(sets, growth, class_counts, job[0], job[1], output),
        product(np.array_split(keys, n_jobs), spans),
        cancel=lambda: output.cancelled.fill(True),
    )
    return np.cumsum(votes, axis=1, out=votes)[:, :-1].transpose(1, 0, 2)


def fit_nodes(
    codes: np.ndarray,
    edges: np.ndarray,
    class_counts: np.ndarray,
    growth: Growth,
    n_trees: int,
    seed: int,
) -> Nodes:
    """The trees that `votes_by_size` grows for all columns of `codes`, here without test rows.

    Parameters
    ----------
    codes, edges : ndarray of shape (n_train, n_columns) and (n_columns, BINS)
        From `bin_columns`.
    class_counts, growth, n_trees, seed
        As for `votes_by_size`.

    Returns
    -------
    Nodes
    """
    n_rows, n_classes = len(codes), len(class_counts)
    sizes = np.array([codes.shape[1]])
    sets = deal(codes, sizes, int(_strides(sizes, growth.random)[0]), seed)
    no_votes, cancelled = np.empty((0, 2, n_classes), np.int64), np.zeros(1, bool)

    def grow_tree(key: np.ndarray) -> np.ndarray:
        nodes = np.zeros((2 * n_rows, COUNTS + n_classes), np.int32)
        n_nodes = _grow(sets, growth, class_counts, key, (0, 1), Output(no_votes, nodes, cancelled))
        return nodes[:n_nodes].copy()

    keys = _tree_keys(n_trees, seed)[:, None]
    trees = in_threads(grow_tree, keys, cancel=lambda: cancelled.fill(True))
    lengths = [len(tree) for tree in trees]
    roots = np.cumsum([0, *lengths[:-1]])
    nodes = np.concatenate(trees)
    is_split = nodes[:, LEFT] > 0
    return Nodes(
        roots=roots,
        left=np.where(is_split, nodes[:, LEFT] + np.repeat(roots, lengths), 0),
        column=nodes[:, COLUMN].astype(np.int64),
        threshold=np.where(is_split, edges[nodes[:, COLUMN], nodes[:, BIN]], 0.0),
        counts=nodes[:, COUNTS:].copy(),
    )


@kernel
def add_votes(
    nodes: Nodes, class_weights: np.ndarray, values: np.ndarray, votes: np.ndarray
) -> None:
    """Send rows down every tree. Indices are not checked.

    Parameters
    ----------
    nodes : Nodes
    class_weights : ndarray of shape (n_classes,)
    values : ndarray of shape (n_rows, n_columns)
        The original values, not their codes.
    votes : ndarray of shape (n_rows, n_classes)
        Each leaf's vote is added here.
    """
    for root in nodes.roots:
        for row in range(len(values)):
            node = root
            while nodes.left[node]:
                node = nodes.left[node] + (values[row, nodes.column[node]] > nodes.threshold[node])
            counts = nodes.counts[node]
            for label in range(len(counts)):
                if counts[label]:
                    votes[row, label] += vote_share(counts, class_weights, label)


def peak_memory(
    n_train: int, n_test: int, n_classes: int, size: int, n_trees: int, random: bool
) -> int:
    """Bytes for binning and then for either `votes_by_size` or `fit_nodes`."""
    n_rows = n_train + n_test
    n_sets, n_members = layout(size, int(_strides(np.array([size]), random)[0]))
    tables = n_rows * (size + n_sets * n_members) + 8 * BINS * size
    per_thread = n_rows * (3 * 8 * min(BLOCK, size) + 8 * n_classes + 64 + 2 * LANES)
    per_thread += 4 * BINS * LANES * (n_classes + 2)
    votes = 2 * 8 * min(n_test * n_classes * size, _VOTES_AT_ONCE)
    # Random labels give about a node a row, and joining the trees makes two more copies.
    nodes = 3 * 4 * n_trees * n_train * (COUNTS + n_classes)
    return tables + thread_count() * per_thread + max(votes, nodes)
