"""Synthetic minority oversampling of a fold's training rows."""

from dataclasses import replace

import numpy as np
from scipy import sparse

from genesift.arrays import is_sparse
from genesift.models.base import Split

_NEIGHBOURS = 5


def oversampled(split: Split) -> Split:
    """The split with every class filled up to the largest, from training rows alone.

    Neighbours are found over all columns, so every size trains on the same rows.
    """
    from imblearn.over_sampling import SMOTE, RandomOverSampler

    train, labels = split.X[split.train], split.labels
    counts = np.bincount(labels)
    rows, codes = [split.X], [split.y]
    for code in np.flatnonzero((counts > 0) & (counts < counts.max())):
        options = {"sampling_strategy": {code: counts.max()}, "random_state": split.seed}
        neighbours = min(_NEIGHBOURS, int(counts[code]) - 1)
        # A lone row has no neighbour to interpolate towards, so it is repeated.
        sampler = (
            SMOTE(k_neighbors=neighbours, **options) if neighbours else RandomOverSampler(**options)
        )
        filled, filled_codes = sampler.fit_resample(train, labels)
        rows.append(filled[len(labels) :])
        codes.append(filled_codes[len(labels) :])
    X = sparse.csr_array(sparse.vstack(rows)) if is_sparse(train) else np.vstack(rows)
    synthetic = np.arange(len(split.y), X.shape[0])
    return replace(split, X=X, y=np.concatenate(codes), train=np.append(split.train, synthetic))
