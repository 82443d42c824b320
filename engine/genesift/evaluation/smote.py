"""Synthetic minority oversampling of a fold's training rows."""

from dataclasses import replace
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.neighbors import NearestNeighbors

from genesift.arrays import Matrix, is_sparse
from genesift.imports import importing
from genesift.models.base import Split

_NEIGHBOURS = 5
_MOST_SKIPPED = 64


class _Outsiders(NearestNeighbors):
    """Gives SMOTE each row, then its nearest rows in other groups: a copy would add nothing."""

    def __init__(self, n_neighbors: int, groups: np.ndarray) -> None:
        super().__init__(n_neighbors=n_neighbors)
        self.groups = groups

    def kneighbors(self, X: Matrix, return_distance: bool = False) -> np.ndarray:
        rows, wanted = np.arange(len(self.groups))[:, None], self.n_neighbors - 1
        skipped = min(np.bincount(self.groups).max() - 1, _MOST_SKIPPED)
        near = super().kneighbors(None, min(wanted + skipped, len(rows) - 1), False)
        is_own = self.groups[near] == self.groups[rows]
        near = np.take_along_axis(near, np.argsort(is_own, axis=1, kind="stable"), axis=1)
        n_outside = np.count_nonzero(~is_own, axis=1)[:, None]
        places = np.arange(wanted) % np.where(n_outside, n_outside, wanted)
        return np.hstack([rows, np.take_along_axis(near, places, axis=1)])


def oversampled(split: Split, groups: np.ndarray | None = None) -> Split:
    """The split with every class filled up to the largest, from training rows alone.

    Neighbours are found over all columns, so every size trains on the same rows. With
    `groups`, one for each row of the matrix, they come from other groups wherever there are any.
    """
    with importing():
        from imblearn.over_sampling import SMOTE, RandomOverSampler

    train, labels = split.X[split.train], split.labels
    counts = np.bincount(labels)
    rows, codes = [split.X], [split.y]
    for code in np.flatnonzero((counts > 0) & (counts < counts.max())):
        options = {"sampling_strategy": {code: counts.max()}, "random_state": split.seed}
        neighbours = min(_NEIGHBOURS, int(counts[code]) - 1)
        finder: Any = neighbours
        if groups is not None:
            finder = _Outsiders(neighbours + 1, groups[split.train[labels == code]])
        # A lone row has no neighbour to interpolate towards, so it is repeated.
        sampler = (
            SMOTE(k_neighbors=finder, **options) if neighbours else RandomOverSampler(**options)
        )
        filled, filled_codes = sampler.fit_resample(train, labels)
        rows.append(filled[len(labels) :])
        codes.append(filled_codes[len(labels) :])
    X = sparse.csr_array(sparse.vstack(rows)) if is_sparse(train) else np.vstack(rows)
    synthetic = np.arange(len(split.y), X.shape[0])
    train = np.append(split.train, synthetic)
    return replace(split, X=X, y=np.concatenate(codes), train=train, n_synthetic=len(synthetic))
