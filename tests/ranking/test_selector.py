import numpy as np
import pandas as pd
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import check_estimator

from genesift import MRMRSelector


def planted():
    y = np.arange(120) % 2
    X = pd.DataFrame(np.random.default_rng(0).normal(size=(120, 8)), columns=list("abcdefgh"))
    return X.assign(b=X.b + 2 * y, g=X.g + 5 * y).astype("f4"), np.array(["ill", "well"])[y]


def test_passes_the_checks_of_scikit_learn():
    check_estimator(MRMRSelector(2), on_skip=None)


def test_keeps_feature_names():
    X, y = planted()
    selector = MRMRSelector(2).set_output(transform="pandas").fit(X, y)
    assert list(selector.ranking_.features) == ["g", "b"]
    pd.testing.assert_frame_equal(selector.transform(X), X[["b", "g"]])


def test_can_be_tuned_in_a_pipeline():
    pipeline = make_pipeline(MRMRSelector(), LogisticRegression())
    search = GridSearchCV(pipeline, {"mrmrselector__top": [1, 3]}, cv=3).fit(*planted())
    assert search.best_score_ > 0.95
    assert "g" in search.best_estimator_[:-1].get_feature_names_out()
