import numpy as np
import pytest
from scipy import sparse
from sklearn.decomposition import PCA
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import RidgeClassifier
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from genesift import InputError
from genesift.ranking.importance import Importance

Y = np.arange(90) % 3
X = np.random.default_rng(0).normal(size=(90, 6))
X[:, 4] -= 3 * Y
X[:, 0] = 1


@pytest.mark.parametrize("layout", [np.asarray, sparse.csr_array])
def test_a_seeded_copy_is_fitted_on_the_given_rows(layout):
    forest, rows = RandomForestClassifier(5), np.arange(10, 70)
    ranking = Importance(forest, seed=3).rank(layout(X), Y, rows=rows, device="cpu")
    direct = RandomForestClassifier(5, random_state=3).fit(layout(X)[rows], Y[rows])
    assert np.array_equal(ranking.score, np.sort(direct.feature_importances_)[::-1])
    assert (ranking.order[0], ranking.order[-1], *ranking.constant) == (4, 0, 0)
    assert forest.random_state is None
    assert not hasattr(forest, "estimators_")


def test_coefficients_count_by_size_at_the_end_of_a_pipeline():
    ranker = Importance(make_pipeline(StandardScaler(), RidgeClassifier()))
    assert ranker.rank(X * [1, 1e-3, 1, 1, 1e3, 1], Y, top=1, device="cpu").order.tolist() == [4]


@pytest.mark.parametrize(
    ("estimator", "message"),
    [(GaussianNB(), "neither"), (make_pipeline(PCA(2), RidgeClassifier()), "but it gave 2")],
)
def test_an_estimator_without_a_weight_per_feature_is_refused(estimator, message):
    with pytest.raises(InputError, match=message):
        Importance(estimator).rank(X, Y, device="cpu")
