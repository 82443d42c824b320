"""Pairwise information and the greedy mRMR order, written once over NumPy or CuPy arrays."""

from collections.abc import Iterator
from importlib import import_module
from math import isqrt
from types import ModuleType

from genesift_kernels.device import Array, array_module, on_gpu
from genesift_kernels.mutual_info import few_rows
from genesift_kernels.mutual_info.planes import FixedPoint, Planes

LONGEST_SHORTLIST = 1024
"""One CUDA block, with a thread per candidate."""
_FEWEST_ADMITTED = 4096


def _kernels(array: Array) -> ModuleType:
    return import_module(f"{__package__}.{'gpu' if on_gpu(array) else 'cpu'}")


def information(left: Planes, i: Array, right: Planes, j: Array, fixed: FixedPoint) -> Array:
    """The fixed-point information between columns `i` of `left` and `j` of `right`."""
    xp = array_module(left.bits)
    out = xp.zeros((len(i), len(j)), xp.int64)
    _kernels(out).information(left, i, right, j, fixed, out)
    return out


def _add_information(
    planes: Planes, columns: Array, chosen: Array, fixed: FixedPoint, sums: Array
) -> None:
    if few_rows.suit(planes):
        few_rows.add_information(planes, columns, chosen, fixed, sums)
    else:
        _kernels(sums).information(planes, columns, planes, chosen, fixed, sums.reshape(-1, 1))


def _scores(relevance: Array, redundancy: Array, n_chosen: int, offset: int) -> Array:
    mean = redundancy // max(n_chosen, 1)
    return relevance / (mean + offset) if offset else (relevance - mean).astype("float64")


def select(
    features: Planes,
    labels: Planes,
    columns: Array,
    given: Array,
    top: int,
    fixed: FixedPoint,
    offset: int,
) -> Iterator[Array]:
    """The first `top` of `columns` in mRMR order, a round of picks at a time.

    Each round gives three rows: the columns, their relevance, and their summed redundancy.

    Summed redundancy only grows, so today's sums bound every score for the next few steps. A
    round picks from the columns with the best bounds, for as long as no other can win, and then
    updates the rest against all its picks at once. The order is that of one pick per pass, but
    the planes are read from memory, and the threads or the device joined, once per round.

    A difference never exceeds the relevance. So the least relevant columns wait, with no sums,
    until one of them might win, and a short ranking of a wide table never visits most of them.

    The `given` columns count as chosen before the first pick.
    `offset` is 0 for the difference criterion, else what the quotient adds to its divisor.
    """
    if top == 0:
        return
    xp, kernels = array_module(columns), _kernels(columns)
    relevance = information(features, columns, labels, xp.zeros(1, xp.int64), fixed)[:, 0]
    # In this order the first of equal scores is the one that the tie rule prefers.
    by_relevance = xp.argsort(-relevance, kind="stable")
    columns, relevance = columns[by_relevance], relevance[by_relevance]
    count = len(columns) if offset else max(2 * top, _FEWEST_ADMITTED)
    waiting, ceilings = columns[count:], relevance[count:]
    columns, relevance, so_far = columns[:count], relevance[:count], [given]

    def sums_of(admitted: Array) -> Array:
        sums, every = xp.zeros(len(admitted), xp.int64), xp.concatenate(so_far)
        if len(every):
            _add_information(features, admitted, every, fixed, sums)
        return sums

    redundancy, is_plain = sums_of(columns), not offset and not len(waiting)
    if few_rows.suit(features) and len(columns) <= few_rows.MOST_COLUMNS and is_plain:
        yield few_rows.order(features, columns, relevance, redundancy, len(given), top, fixed)
        return

    n_chosen, steps = len(given), 1
    top += n_chosen
    while n_chosen < top:
        # A CPU should spend little on the shortlist's pairs; a GPU, above all, few rounds.
        length = 16 + isqrt(len(columns) * steps // 12)
        length = min(4 * length if on_gpu(columns) else length, LONGEST_SHORTLIST)
        steps = min(steps, top - n_chosen, length)
        bounds = _scores(relevance, redundancy, n_chosen + steps - 1, offset)
        rival = xp.sort(bounds)[-length:][:1] if len(bounds) > length else xp.full(1, -xp.inf)
        scores = _scores(relevance, redundancy, n_chosen, offset)
        if len(waiting) and ceilings[0] > xp.minimum(rival[0], scores.max()):
            count = max(len(columns) // 4, _FEWEST_ADMITTED)
            columns = xp.concatenate([columns, waiting[:count]])
            relevance = xp.concatenate([relevance, ceilings[:count]])
            redundancy = xp.concatenate([redundancy, sums_of(waiting[:count])])
            waiting, ceilings = waiting[count:], ceilings[count:]
            continue
        listed = bounds > rival
        listed[xp.argmax(scores)] = True
        shortlist = xp.flatnonzero(listed)

        candidates, sums = columns[shortlist], redundancy[shortlist]
        pairs = information(features, candidates, features, candidates, fixed)
        picks = xp.full(min(steps, len(shortlist)), -1, xp.int64)
        kernels.pick(pairs, relevance[shortlist], sums, n_chosen, offset, rival, picks)
        picks = picks[picks >= 0]
        chosen, where = candidates[picks], shortlist[picks]
        yield xp.stack([chosen, relevance[where], sums[picks]])

        so_far.append(chosen)
        n_chosen += len(picks)
        steps = len(picks) + len(picks) // 4 + 1
        if n_chosen < top:
            unpicked = xp.ones(len(columns), bool)
            unpicked[where] = False
            rest = xp.flatnonzero(unpicked)
            columns, relevance, redundancy = columns[rest], relevance[rest], redundancy[rest]
            _add_information(features, columns, chosen, fixed, redundancy)
