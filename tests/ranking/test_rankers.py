"""What holds for every ranker."""

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import mutual_info_score

from genesift import InputError, rank
from genesift.data.scaling import Scaling
from genesift.ranking.registry import RANKER_NAMES, as_rankers, make_ranker

QUICK = {"forest": {"trees": 20}, "lightgbm": {"rounds": 10}}


@pytest.fixture(params=RANKER_NAMES)
def ranker(request):
    return make_ranker(request.param, **QUICK.get(request.param, {}))


def planted(classes=2, rows=150):
    rng = np.random.default_rng(0)
    y = np.arange(rows) % classes
    X = rng.normal(size=(rows, 24)).astype(np.float32)
    X[:, 9] += 3 * (y == 0)
    X[:, 17] += 3 * (y == 1)
    X[:, [2, 11]] = 5
    return X, y


@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize("layout", [np.asarray, sparse.csr_array])
def test_markers_come_first_and_constants_last(ranker, classes, layout):
    X, y = planted(classes)
    whole = ranker.rank(layout(X), y, device="cpu")
    assert set(whole.order[:2]) == {9, 17}
    assert whole.order[-2:].tolist() == whole.constant.tolist() == [2, 11]
    assert sorted(whole.order) == list(range(24))
    short = ranker.rank(layout(X), y, top=5, device="cpu")
    pd.testing.assert_frame_equal(short.to_frame(), whole.to_frame()[:5], check_exact=True)


def test_only_the_given_rows_are_seen(ranker):
    X, y = planted(3)
    rows = np.flatnonzero(y > 0)[:70]
    expected = ranker.rank(X[rows], y[rows] - 1, device="cpu").order
    X[np.setdiff1d(np.arange(150), rows)] = 1e9
    assert ranker.rank(X, y, rows=rows, device="cpu").order.tolist() == expected.tolist()


def test_a_fold_of_constants_is_ranked_in_column_order(ranker):
    X, y = np.ones((6, 3), np.float32), np.arange(6) % 2
    assert ranker.rank(X, y, device="cpu").order.tolist() == [0, 1, 2]
    with pytest.raises(InputError, match="every feature is constant"):
        rank(X, y, ranker=ranker)


def test_a_covariates_stand_in_gives_way_to_new_information(ranker):
    rng = np.random.default_rng(0)
    y = np.arange(600) % 2
    X = pd.DataFrame(rng.normal(size=(600, 8))).add_prefix("g")
    X["age"] = rng.normal(size=600) + 2 * y
    X["g1"] = X["age"] + 0.1 * X["g1"]
    X["g5"] += y
    assert rank(X.drop(columns="age"), y, 1, ranker=ranker).features[0] == "g1"
    given = rank(X, y, ranker=ranker, always=["age"])
    assert given.features[0] == "g5"
    assert sorted(given.features) == [f"g{number}" for number in range(8)]


def test_relevance_is_the_mutual_information_given_each_covariate(device):
    rng = np.random.default_rng(0)
    y = rng.integers(3, size=130)
    X = np.where(
        rng.random((130, 12)) < rng.random(12), y[:, None], rng.integers(3, size=(130, 12))
    )

    def given(column, z):
        parts = (z == state for state in range(3))
        return sum(part.mean() * mutual_info_score(column[part], y[part]) for part in parts)

    plain = rank(X, y, ranker="relevance", device=device)
    expected = sorted((mutual_info_score(column, y) for column in X.T), reverse=True)
    np.testing.assert_allclose(plain.score * np.log(2), expected, atol=1e-10)
    ranking = rank(X, y, ranker="relevance", always=[0, 1], device=device)
    least = [min(given(X[:, j], X[:, 0]), given(X[:, j], X[:, 1])) for j in ranking.order]
    np.testing.assert_allclose(ranking.score * np.log(2), least, atol=1e-10)
    assert (np.diff(ranking.score) <= 0).all()


def test_lasso_features_enter_where_scikit_learn_has_them():
    rng = np.random.default_rng(0)
    y = np.arange(200) % 2
    X = rng.normal(size=(200, 30)) + rng.normal(size=(200, 1)) + y[:, None] * rng.random(30)
    ranking, Z = rank(X, y, 12, ranker="lasso"), Scaling.fit(X).apply(X)

    def has(column, penalty):
        model = LogisticRegression(alpha=200 * penalty, l1_ratio=1, tol=1e-6)
        return model.fit(Z, y).coef_[0, column] != 0

    for column, penalty in zip(ranking.order, ranking.score, strict=True):
        assert has(column, 0.95 * penalty)
        assert not has(column, 1.2 * penalty)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"ranker": "foward"}, "did you mean 'forward'"),
        ({"ranker": 3}, "a ranker must be a name or an estimator"),
        ({"ranker": "lasso", "bins": 4}, "unknown option 'bins'"),
        ({"always": ["age"]}, "unknown column 'age'"),
        ({"always": range(24)}, "leaves none to rank"),
    ],
)
def test_bad_arguments_are_named(arguments, message):
    with pytest.raises(InputError, match=message):
        rank(*planted(), **arguments)


def test_two_rankers_need_two_names():
    rankers = [make_ranker("forward", penalty=3), make_ranker("forward")]
    with pytest.raises(InputError, match="two rankers are called 'forward'"):
        as_rankers(rankers)
    assert list(as_rankers(dict(zip("ab", rankers, strict=True)))) == ["a", "b"]


def test_lightgbm_names_its_extra(monkeypatch):
    monkeypatch.setattr("genesift.ranking.boosting.find_spec", lambda name: None)
    with pytest.raises(InputError, match="lightgbm extra"):
        make_ranker("lightgbm")
