"""The sets of columns among which nodes choose a split, laid out for vector loads.

The ranked columns are cut into runs of `stride`, and a set holds one column of each run, so
about √k of the first k when the stride is near √k. A deal is `stride` sets that hold every
column once. Growing k only appends to each set, which is what lets sizes share their nodes.
"""

from typing import NamedTuple

import numpy as np

from genesift_kernels.simd import kernel
from genesift_kernels.threads import in_threads

LANES = 64
"""Candidates scored at a time."""
_FEWEST_SETS = 64
_BYTES_PER_JOB = 1 << 22


class SplitCandidates(NamedTuple):
    """The binned columns, dealt into the sets from which a node draws its candidates."""

    codes: np.ndarray
    """Sets × rows × members. Memory is readable for `LANES` bytes past the end."""
    columns: np.ndarray
    """Sets × members, ascending within a set."""
    first_size: np.ndarray
    """For each of `columns`, the index of the first of `sizes` that includes it."""
    sizes: np.ndarray
    stride: int


def strides_for(sizes: np.ndarray) -> np.ndarray:
    """√k, rounded so that it changes only each time k doubles."""
    return np.ceil(np.sqrt(np.exp2(np.round(np.log2(sizes))))).astype(np.int64)


def layout(size: int, stride: int) -> tuple[int, int]:
    """The number of sets, and of members in each."""
    deals = -(-_FEWEST_SETS // stride) if stride > 1 else 1
    return deals * stride, -(-size // stride)


def deal(codes: np.ndarray, sizes: np.ndarray, stride: int, seed: int) -> SplitCandidates:
    """Random sets for these ascending sizes. A larger last size only lengthens them."""
    n_sets, n_members = layout(int(sizes[-1]), stride)
    draws = np.random.default_rng([seed, stride]).random((n_members, n_sets // stride, stride))
    places = draws.argsort(kind="stable").reshape(n_members, n_sets).T
    columns = np.ascontiguousarray(places + stride * np.arange(n_members))

    n_rows = len(codes)
    memory = np.empty(columns.size * n_rows + LANES, np.uint8)
    dealt = memory[:-LANES].reshape(n_sets, n_rows, n_members)
    # The last run may reach past the last size; such members are never chosen.
    sources = np.minimum(columns, sizes[-1] - 1).astype(np.uint32)
    step = -(-_BYTES_PER_JOB // columns.size)
    in_threads(
        lambda start: _gather(codes, sources, dealt, start, min(start + step, n_rows)),
        range(0, n_rows, step),
    )
    return SplitCandidates(dealt, columns, np.searchsorted(sizes, columns, "right"), sizes, stride)


@kernel
def _gather(
    codes: np.ndarray, columns: np.ndarray, dealt: np.ndarray, start: int, stop: int
) -> None:
    # A few rows at a time stay in cache, and give each set a long run to write.
    for first in range(start, stop, 16):
        for chosen in range(len(columns)):
            members = columns[chosen]
            for row in range(first, min(first + 16, stop)):
                source, target = codes[row], dealt[chosen, row]
                for member in range(len(members)):
                    target[member] = source[members[member]]
