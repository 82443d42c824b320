"""Synthetic minority oversampling of a fold's training rows (Chawla et al. 2002)."""

from dataclasses import replace

import numpy as np
from scipy import sparse
from sklearn.neighbors import NearestNeighbors

from genesift.arrays import Matrix, is_sparse
from genesift.models.base import Split

_NEIGHBOURS = 5
_MOST_SKIPPED = 64


def oversampled(split: Split, groups: np.ndarray | None = None) -> Split:
    """The split with every class filled up to the largest, from training rows alone.

    Neighbours are found over all columns, so every size trains on the same rows. With
    `groups`, one for each row of the matrix, they come from other groups wherever there are any.
    """
    groups = np.arange(len(split.y)) if groups is None else groups
    counts = np.bincount(split.labels)
    missing = np.where(counts > 0, counts.max() - counts, 0)
    rows = [split.X]
    for code in np.flatnonzero(missing):
        own = split.train[split.labels == code]
        rows.append(_between_neighbours(split.X[own], groups[own], missing[code], split.seed))
    X = sparse.csr_array(sparse.vstack(rows)) if is_sparse(split.X) else np.vstack(rows)
    y = np.append(split.y, np.arange(len(counts), dtype=split.y.dtype).repeat(missing))
    train = np.append(split.train, np.arange(len(split.y), len(y)))
    return replace(split, X=X, y=y, train=train, n_synthetic=len(y) - len(split.y))


def _between_neighbours(X: Matrix, groups: np.ndarray, n_new: int, seed: int) -> Matrix:
    """Random points on the lines from rows to their neighbours. A lone row is repeated."""
    near = _neighbours(X, groups) if len(groups) > 1 else np.zeros((1, 1), int)
    chance = np.random.RandomState(seed)
    lines = chance.randint(near.size, size=n_new)
    starts, ends = X[lines // near.shape[1]], X[near.ravel()[lines]]
    return (starts + (ends - starts) * chance.uniform(size=(n_new, 1))).astype(X.dtype)


def _neighbours(X: Matrix, groups: np.ndarray) -> np.ndarray:
    """Each row's nearest rows in other groups, since a copy would add nothing."""
    n_others = len(groups) - 1
    wanted = min(_NEIGHBOURS, n_others)
    skipped = min(int(np.bincount(groups).max()) - 1, _MOST_SKIPPED)
    near = NearestNeighbors().fit(X).kneighbors(None, min(wanted + skipped, n_others), False)
    is_own = groups[near] == groups[:, None]
    near = np.take_along_axis(near, np.argsort(is_own, axis=1, kind="stable"), axis=1)
    n_outside = np.count_nonzero(~is_own, axis=1)[:, None]
    places = np.arange(wanted) % np.where(n_outside, n_outside, wanted)
    return np.take_along_axis(near, places, axis=1)
