import numpy as np
import pytest

from genesift.arrays import as_labels
from genesift.evaluation.folds import make_folds


@pytest.mark.parametrize("n_groups", [200, 5000])
def test_groups_stay_whole_and_classes_keep_their_shares(n_groups):
    rng = np.random.default_rng(0)
    groups = np.repeat(np.arange(n_groups), rng.integers(1, 5, n_groups))
    y = rng.choice(3, n_groups, p=[0.7, 0.2, 0.1])[groups]
    folds = make_folds(as_labels(y, len(y)), groups, n_folds=5, repeats=2)
    assert (np.bincount(np.concatenate([fold.test for fold in folds])) == 2).all()
    assert set(folds[0].test) not in [set(fold.test) for fold in folds[5:]]
    for train, test in folds:
        assert not set(groups[train]) & set(groups[test])
        assert np.abs(np.bincount(y[test]) - np.bincount(y) / 5).max() <= 4
