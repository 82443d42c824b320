"""Rows that lie far closer to each other than to any other row."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from genesift.data.groups import partitions
from genesift.data.groups.sketch import Sketch

_NEIGHBOURS = 48
_MOST_COPIES = 32
_DISTANCES = 2**24
_FEWEST_PROBES = 96
_LEAF = 256
_MOST_TREES = 10


class _Standard(NamedTuple):
    """What it takes for a row's nearest neighbours to be its copies."""

    gap: float
    """Their squared distance is at most this share of that to the next row."""
    size: int
    """Beyond this many rows, a set could be a cluster, and must be closer in proportion."""
    false_share: float
    """The false discovery rate."""
    dimensions: float
    """The share of the table's dimensions that is trusted: parts of it can have fewer."""


_OCCASIONAL = _Standard(0.3, 5, 0.01, 0.5)
_REGULAR = _Standard(0.7, 5, 0.1, 1)
"""Enough if most rows meet it, as in a table of replicates."""


def near_copies(sketch: Sketch, exact: np.ndarray, has_subjects: bool) -> np.ndarray:
    """A partition of the rows that joins near copies, given the one that joins `exact` copies.

    A bounded number of rows is compared with all. Only if those have near copies are the rest
    searched, in small blocks. With subjects already known, rows must be closer to count.
    """
    points, alone = sketch.points, np.arange(len(exact))
    rows = partitions.first_rows(exact)
    if len(rows) < 8:
        return alone
    points, codes = (
        (points, sketch.codes) if len(rows) == len(exact) else (points[rows], sketch.codes[rows])
    )
    probes = _probes(codes)
    neighbours, distances = _nearest(points, probes)
    blurred = distances + 3 * sketch.grain + 1e-5 * points.shape[1]
    is_regular = not has_subjects and np.mean(_count_copies(blurred, _REGULAR) > 0) >= 0.5
    n_copies = _count_copies(blurred, _REGULAR._replace(size=10) if is_regular else _OCCASIONAL)
    probe, place = np.nonzero(np.arange(neighbours.shape[1]) < n_copies[:, None])
    if not len(probe):
        return alone
    near = partitions.linked(np.arange(len(rows)), probes[probe], neighbours[probe, place])
    if len(probes) < len(rows):
        radius = 1.5 * np.quantile(distances[probe, place], 0.9) + 1e-5 * points.shape[1]
        near = _link_within(points, near, radius)
    # Rows that make up most of a class are alike because of their class.
    sizes, class_sizes = np.bincount(near)[near], np.bincount(codes)[codes]
    pairs = partitions.partition(near * (codes.max() + 1) + codes)
    is_class = np.bincount(near, 2 * np.bincount(pairs)[pairs] > class_sizes)[near] > 0
    return partitions.only(near, (sizes <= 2 * _MOST_COPIES) & ~is_class)[exact]


def _probes(codes: np.ndarray) -> np.ndarray:
    """Rows taken from the classes in turn, so that a small class is looked at too."""
    shuffled = np.random.default_rng(0).permutation(len(codes))
    by_class = shuffled[np.argsort(codes[shuffled], kind="stable")]
    turn = np.arange(len(codes)) - np.searchsorted(codes[by_class], codes[by_class])
    most = max(_DISTANCES // len(codes), _FEWEST_PROBES)
    return by_class[np.argsort(turn, kind="stable")[:most]]


def _squared_distances(rows: np.ndarray, points: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    distances = (-2 * rows) @ points.T
    distances += lengths
    distances += np.einsum("ij,ij->i", rows, rows)[:, None]
    return distances


def _nearest(points: np.ndarray, probes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each probe's nearest other rows, and their squared distances, in ascending order."""
    count, lengths = min(_NEIGHBOURS, len(points) - 1), np.einsum("ij,ij->i", points, points)
    neighbours, distances = [], []
    for rows in np.array_split(probes, min(len(probes), 1 + len(probes) * len(points) // 2**22)):
        block = _squared_distances(points[rows], points, lengths)
        block[np.arange(len(rows)), rows] = np.inf
        neighbours.append(np.argpartition(block, count - 1, axis=1)[:, :count].copy())
        distances.append(np.take_along_axis(block, neighbours[-1], axis=1))
    order = np.argsort(np.vstack(distances), axis=1)
    nearest = np.take_along_axis(np.vstack(neighbours), order, axis=1)
    return nearest, np.take_along_axis(np.vstack(distances), order, axis=1).clip(0)


def _count_copies(distances: np.ndarray, standard: _Standard) -> np.ndarray:
    """How many of each probe's neighbours stand before a gap that chance does not explain.

    Among independent points in m dimensions, a neighbour's squared distance is below r times the
    next one's with probability at most r^(m/2). The far neighbours tell m.
    """
    half = min(distances.shape[1] // 2, max(4, len(distances) // 6))
    growth = np.median(np.log(distances[:, 2 * half - 1] / distances[:, half - 1]))
    exponent = standard.dimensions * np.log(2) / max(growth, 0.01)
    ratios = (distances[:, :-1] / distances[:, 1:])[:, : _MOST_COPIES - 1]
    sizes = np.arange(2, ratios.shape[1] + 2)
    chances = np.where(
        ratios <= standard.gap * np.minimum(1, standard.size / sizes), ratios**exponent, 1
    )
    ordered = np.sort(chances.min(1))
    passing = ordered[
        ordered <= standard.false_share * np.arange(1, len(ordered) + 1) / len(ordered)
    ]
    is_gap = chances <= (max(passing[-1], 1e-6) if len(passing) else -1)
    return (is_gap * (sizes - 1)).max(1)


def _link_within(points: np.ndarray, near: np.ndarray, radius: float) -> np.ndarray:
    """Join rows within a squared distance, until another random tree finds few new pairs."""
    rng, lengths = np.random.default_rng(0), np.einsum("ij,ij->i", points, points)
    for _ in range(_MOST_TREES):
        pairs = []
        for rows in _leaves(points, rng):
            is_close = _squared_distances(points[rows], points[rows], lengths[rows]) <= radius
            first, second = np.divmod(np.flatnonzero(is_close), len(rows))
            pairs.append(rows[np.array([first, second])[:, first < second]])
        before, near = partitions.count(near), partitions.linked(near, *np.hstack(pairs))
        if before - partitions.count(near) <= 0.01 * (len(near) - before):
            break
    return near


def _leaves(points: np.ndarray, rng: np.random.Generator) -> Iterator[np.ndarray]:
    """Blocks of rows, from halving along one random direction after another."""
    depth = max(1, int(np.ceil(np.log2(len(points) / _LEAF))))
    blocks = [np.arange(len(points))]
    for along in rng.standard_normal((depth, points.shape[1]), np.float32) @ points.T:
        ordered = (rows[np.argpartition(along[rows], len(rows) // 2)] for rows in blocks)
        blocks = [half for rows in ordered for half in np.split(rows, [len(rows) // 2])]
    yield from blocks
