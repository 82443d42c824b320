"""Growing one tree for a range of sizes: sizes share a node for as long as they split it alike.

The recursion is a stack of tasks. Each is a row of the fields below, followed by the node's
bounds in `Workspace.rows`: a start and a stop for each class, then for the test rows.
"""

from typing import NamedTuple

import numpy as np

from genesift_kernels.forest.bins import BINS
from genesift_kernels.forest.candidates import SplitCandidates
from genesift_kernels.forest.splits import best_splits
from genesift_kernels.forest.workspace import Growth, Workspace
from genesift_kernels.simd import atomic_add, inner, kernel

# FIRST and STOP are size indices. KEY hashes the path from the root. MEMBER is the candidate to
# split on, at CUT, or UNDECIDED. TRIED counts the sets that offered no split.
FIRST, STOP, KEY, DEPTH, NODE, TRIED, MEMBER, CUT, BOUNDS = range(9)
UNDECIDED = -1
# A kept node's fields. The right child follows the left; a leaf's LEFT is 0.
LEFT, COLUMN, BIN, COUNTS = range(4)
VOTE = 1 << 32
"""One tree's vote in fixed point, so that sums do not depend on the order of the threads."""


class Output(NamedTuple):
    """Either array may be empty."""

    votes: np.ndarray
    """Test rows × (sizes + 1) × classes, as differences from the size before."""
    nodes: np.ndarray
    """The whole tree, for a single size."""
    cancelled: np.ndarray


def task_stack(n_rows: int, n_classes: int, n_sizes: int) -> np.ndarray:
    """Waiting tasks are one sibling for each level, and splits for disjoint ranges of sizes."""
    return np.empty((n_rows + n_sizes + 2, BOUNDS + 2 * (n_classes + 1)), np.int64)


@kernel
def grow(
    sets: SplitCandidates,
    growth: Growth,
    class_starts: np.ndarray,
    keys: np.ndarray,
    span: tuple[int, int],
    work: Workspace,
    stack: np.ndarray,
    output: Output,
) -> np.int64:
    """Grow a tree for each key over a span of size indices; count the last one's nodes.

    Rows are sorted by class, and the test rows begin at `class_starts[-1]`.
    """
    n_nodes = np.int64(0)
    for key in keys:
        _plant(growth, class_starts, key, work, stack[0])
        stack[0, FIRST], stack[0, STOP] = span
        height = n_nodes = np.int64(1)
        while height and not output.cancelled[0]:
            height -= 1
            if stack[height, MEMBER] == UNDECIDED:
                height += _decide(sets, growth, work, stack[height:], output, class_starts[-1])
            else:
                height += _divide(sets, work, stack[height:], output, n_nodes)
                n_nodes += 2
    return n_nodes


@inner
def _hash(key: int, salt: int) -> np.int64:
    """SplitMix64, less its sign bit."""
    bits = np.uint64(key) + np.uint64(salt) * np.uint64(0x9E3779B97F4A7C15)
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return np.int64((bits ^ (bits >> np.uint64(31))) >> np.uint64(1))


@inner
def _plant(
    growth: Growth, class_starts: np.ndarray, key: int, work: Workspace, root: np.ndarray
) -> None:
    """Draw the tree's sample, and write the task for its root."""
    n_train, n_rows = class_starts[-1], len(work.rows)
    work.copies[:] = 1
    if growth.random:
        work.copies[:n_train] = 0
        for draw in range(n_train):
            work.copies[(_hash(key, draw) >> 31) * n_train >> 32] += 1
    position = 0
    for part in range(len(class_starts)):
        root[BOUNDS + 2 * part] = position
        stop = class_starts[part + 1] if part + 1 < len(class_starts) else n_rows
        for row in range(class_starts[part], stop):
            work.rows[position] = row
            position += work.copies[row] > 0
        root[BOUNDS + 2 * part + 1] = position
    root[:BOUNDS] = 0
    root[KEY], root[MEMBER] = _hash(key, n_train), UNDECIDED


@inner
def _chosen_set(sets: SplitCandidates, task: np.ndarray) -> int:
    """The node's random set, or after failures the next ones of the same deal."""
    drawn = (task[KEY] >> 31) * len(sets.columns) >> 32
    if task[TRIED] == 0:
        return drawn
    return drawn - drawn % sets.stride + (drawn + task[TRIED]) % sets.stride


@inner
def _copy(task: np.ndarray, target: np.ndarray) -> None:
    for field in range(len(task)):
        target[field] = task[field]


@inner
def _decide(
    sets: SplitCandidates,
    growth: Growth,
    work: Workspace,
    tasks: np.ndarray,
    output: Output,
    n_train: int,
) -> int:
    """Replace `tasks[0]` by a task for each stretch of sizes that shares a split; count them."""
    task = tasks[0]
    bounds = task[BOUNDS:]
    n_present = 0
    for label in range(len(work.totals)):
        total = 0
        for row in work.rows[bounds[2 * label] : bounds[2 * label + 1]]:
            total += work.copies[row]
        work.totals[label] = total
        n_present += total > 0
        if len(output.nodes):
            output.nodes[task[NODE], COUNTS + label] = total
    if n_present == 1 or task[DEPTH] == growth.max_depth or task[TRIED] == sets.stride:
        _vote(growth, work, task, output.votes, n_train)
        return 0

    first, stop = task[FIRST], task[STOP]
    phase = ((task[KEY] & 255) + 0.5) / 256
    chosen = _chosen_set(sets, task)
    n_records = best_splits(sets, growth, work, bounds, chosen, first, stop, phase)
    n_tasks = 0
    for record in range(n_records - 1, -1, -1):
        split, found = tasks[n_tasks], work.records[record]
        _copy(task, split)
        split[FIRST], split[STOP], split[MEMBER], split[CUT] = found[0], stop, found[1], found[2]
        stop = found[0]
        n_tasks += 1
    if first < stop:
        retry = tasks[n_tasks]
        _copy(task, retry)
        retry[FIRST], retry[STOP], retry[MEMBER] = first, stop, UNDECIDED
        retry[TRIED] += 1
        n_tasks += 1
    return n_tasks


@inner
def _divide(
    sets: SplitCandidates, work: Workspace, tasks: np.ndarray, output: Output, n_nodes: np.int64
) -> int:
    """Replace `tasks[0]` by those of its children that are needed; count them."""
    left, right = tasks[0], tasks[1]
    chosen, member, cut = _chosen_set(sets, left), left[MEMBER], left[CUT]
    column = sets.codes[chosen, :, member]
    _copy(left, right)
    below, above = np.uint8(0), np.uint8(BINS - 1)
    for start in range(BOUNDS, len(left), 2):
        if start == len(left) - 2:
            # Test rows that fall in the gap between the two sides go to the nearer.
            cut = (np.int64(below) + np.int64(above) - 1) // 2
        rows = work.rows[left[start] : left[start + 1]]
        codes = work.gathered[: len(rows)]
        # Gathered first, since the swaps would make each cache miss wait for the one before.
        for i in range(len(rows)):
            codes[i] = column[rows[i]]
        below, above = _narrow_gap(codes, cut, below, above)
        left[start + 1] = right[start] = left[start] + _partition(rows, codes, cut)

    keeps_nodes = len(output.nodes) > 0
    if keeps_nodes:
        node = output.nodes[left[NODE]]
        node[LEFT], node[COLUMN], node[BIN] = n_nodes, sets.columns[chosen, member], cut
    n_tasks = 0
    for side in range(2):
        child = tasks[side]
        if keeps_nodes or child[-1] > child[-2]:
            child[KEY], child[NODE] = _hash(child[KEY], side + 1), n_nodes + side
            child[DEPTH], child[TRIED], child[MEMBER] = child[DEPTH] + 1, 0, UNDECIDED
            _copy(child, tasks[n_tasks])
            n_tasks += 1
    return n_tasks


@inner
def _narrow_gap(
    codes: np.ndarray, cut: int, below: np.uint8, above: np.uint8
) -> tuple[np.uint8, np.uint8]:
    """The nearest codes on either side of the cut."""
    for i in range(len(codes)):
        goes_left = codes[i] <= np.uint8(cut)
        below = max(below, codes[i] if goes_left else np.uint8(0))
        above = min(above, np.uint8(BINS - 1) if goes_left else codes[i])
    return below, above


@inner
def _partition(rows: np.ndarray, codes: np.ndarray, cut: int) -> np.int64:
    """Move the rows at or below the cut to the front, without branches, and count them."""
    middle = np.uint64(0)
    for i in range(len(rows)):
        rows[i], rows[middle] = rows[middle], rows[i]
        middle += np.uint64(codes[i] <= cut)
    return np.int64(middle)


@kernel
def vote_share(counts: np.ndarray, class_weights: np.ndarray, label: int) -> int:
    """A class's part of a leaf's vote."""
    total = 0.0
    for other in range(len(counts)):
        total += counts[other] * np.float64(class_weights[other])
    return int(counts[label] * np.float64(class_weights[label]) / total * VOTE)


@inner
def _vote(
    growth: Growth, work: Workspace, task: np.ndarray, votes: np.ndarray, n_train: int
) -> None:
    _, n_steps, n_classes = votes.shape
    for label in range(n_classes):
        if work.totals[label]:
            vote = vote_share(work.totals, growth.class_weights, label)
            for row in work.rows[task[-2] : task[-1]]:
                origin = (row - n_train) * n_steps
                atomic_add(votes, (origin + task[FIRST]) * n_classes + label, vote)
                atomic_add(votes, (origin + task[STOP]) * n_classes + label, -vote)
