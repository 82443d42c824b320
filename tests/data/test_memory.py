import anndata
import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import sparse
from sklearn.model_selection import KFold

import genesift
from genesift import IFSClassifier, InputError, MRMRSelector, ifs, mrmr
from genesift.arrays import dense
from genesift.data.memory import as_dataset
from genesift.sweep.study import prepare

IDS = [f"s{n}" for n in range(40)]
Y = pd.Series(np.where(np.arange(40) % 2, "a", "b"), IDS)
X = pd.DataFrame(np.random.default_rng(0).uniform(size=(40, 6)), IDS, list("uvwxyz"))
X["x"] += 12 * (Y == "a")
QUICK = {"sizes": [1], "folds": 2, "device": "cpu"}


def test_pandas_objects_are_paired_by_name():
    cages = pd.Series(np.arange(40) // 4, IDS)
    data = as_dataset(X, Y.sort_index(), groups=cages[::-1])
    assert data.samples[data.label].tolist() == Y.tolist()
    assert data.groups.codes.tolist() == cages.tolist()
    assert mrmr(X, Y.sort_index()).features[0] == "x"
    assert IFSClassifier("bayes", **QUICK).fit(X, Y.sort_index()).estimate_ > 0.9
    assert mrmr(X, Y.reset_index(drop=True)).features[0] == "x"
    with pytest.raises(InputError, match="lack 's0'"):
        mrmr(X, Y.rename({"s0": "t0"}))


def test_polars_keeps_its_names():
    frame = pl.from_pandas(X)
    fitted = ifs(frame, pl.Series(Y.tolist()), "bayes", **QUICK).best.fitted
    assert fitted.features.tolist() == ["x"]
    assert fitted.predict(frame.select(frame.columns[::-1])).tolist() == Y.tolist()


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_matrix])
def test_anndata_and_its_backed_matrix(tmp_path, form):
    rows = pd.DataFrame({"label": pd.Categorical(Y, pd.Index(["a", "b"], object))}, IDS)
    names = pd.DataFrame(index=X.columns.astype(object))
    anndata.AnnData(form(X), rows.set_axis(pd.Index(IDS, object)), names).write_h5ad(
        tmp_path / "a.h5ad"
    )
    backed = anndata.read_h5ad(tmp_path / "a.h5ad", backed="r")
    assert mrmr(backed.X, Y.to_numpy()).order[0] == 3
    assert mrmr(backed).features[0] == "x"


def test_everything_takes_a_dataset(tmp_path):
    X.assign(kind=Y).to_csv(tmp_path / "t.csv")
    data = genesift.read(tmp_path / "t.csv", label="kind", ignore=["u"])
    assert mrmr(data).features[0] == ifs(data, models="bayes", **QUICK).features[0] == "x"
    classifier = IFSClassifier("bayes", **QUICK).fit(data)
    assert classifier.predict(data).tolist() == Y.tolist()
    np.testing.assert_allclose(MRMRSelector(1).fit_transform(data), X[["x"]])


def test_positions_count_in_the_callers_table():
    values = np.column_stack([np.arange(40), X])
    labels = Y.mask(Y.index == "s1").to_numpy()
    assert mrmr(values, labels).order[0] == 4
    assert MRMRSelector(1).fit(values, Y).get_support(indices=True).tolist() == [4]
    sweep = ifs(values, labels, "bayes", **QUICK)
    assert sorted(sweep.rows) == [0, *range(2, 40)]
    assert sweep.best.fitted.predict(values).tolist() == Y.tolist()


def test_found_groups_are_kept_out_of_the_callers_folds():
    problem = prepare(np.vstack([X, X[:10]]), [*Y, *Y[:10]], "bayes", folds=KFold(5)).problem
    for train, test in problem.folds:
        assert not set(train % 40) & set(test % 40)


def test_days_of_survival_are_no_classes():
    with pytest.raises(InputError, match="38 values in 40 rows"):
        mrmr(X, np.arange(40) % 38 * 7)


@pytest.mark.parametrize("form", [np.array, sparse.csr_array])
def test_gaps_get_the_median_of_the_folds_training_rows(form):
    values = X.to_numpy(copy=True)
    values[::5, 0] = np.nan
    problem = prepare(form(values), Y.to_numpy(), "bayes", folds=4).problem
    for number, (train, _) in enumerate(problem.folds):
        median = np.nanquantile(values[train, 0], 0.5, method="lower")
        assert problem.matrix(number) is problem.matrix(number)
        np.testing.assert_array_equal(
            dense(problem.matrix(number)), np.nan_to_num(values, nan=median)
        )


def test_values_that_need_nothing_are_not_copied():
    values = np.ascontiguousarray(X)
    assert prepare(values, Y, "bayes").problem.matrix(0) is values
