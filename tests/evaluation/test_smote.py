import numpy as np
import pytest
from scipy import sparse

from genesift import ifs
from genesift.arrays import dense
from genesift.evaluation.smote import oversampled
from genesift.models.base import Split
from genesift.sweep.study import prepare


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
def test_synthetic_rows_lie_between_training_rows_of_different_groups(form):
    groups = np.r_[np.arange(4).repeat(7), 4:104]
    X = np.eye(104)[groups]
    split = Split(form(X), (groups > 3).astype(int), np.arange(7, 128), np.arange(7), groups, 2)
    filled = oversampled(split, groups)
    synthetic = dense(filled.X)[128:]
    assert len(synthetic) == filled.n_synthetic == 100 - 21
    assert (np.count_nonzero(synthetic[:, 1:4], axis=1) == 2).all()
    np.testing.assert_allclose(synthetic[:, 1:4].sum(1), 1)


def test_a_sweep_gives_smote_its_groups():
    rows = np.r_[np.arange(8).repeat(7), 8:108]
    X = np.random.default_rng(0).normal(size=(108, 4))[rows]
    split = prepare(X, rows < 8, "bayes", balance="smote", folds=4).problem.split(0, rows, "cpu")
    assert len(np.unique(split.X[len(X) :], axis=0)) == split.n_synthetic > 0


def test_rules_count_real_rows_only():
    X, y = np.random.default_rng(0).normal(size=(100, 3)), np.arange(100) < 8
    sweep = ifs(X, y, "tree", balance="smote", sizes=[3], names=list("abc"), folds=4)
    rules = sweep.rules()
    assert rules["support"].sum() == 100
    for rule, label, support, precision in rules.itertuples(index=False):
        meets = np.array([eval(rule, dict(zip("abc", row, strict=True))) for row in X])
        assert (support, precision * support) == pytest.approx(
            (meets.sum(), sum(y[meets] == label))
        )
