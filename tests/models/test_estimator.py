import sys
from dataclasses import replace
from importlib.machinery import ModuleSpec
from types import SimpleNamespace

import numpy as np
import pytest
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.decomposition import PCA
from sklearn.ensemble import RandomForestClassifier
from sklearn.feature_selection import SelectFromModel
from sklearn.linear_model import LinearRegression, LogisticRegression, RidgeClassifier
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler
from sklearn.svm import SVC

from genesift.errors import InputError
from genesift.models import cuml
from genesift.models.base import Split
from genesift.models.cuml import CumlForest, CumlSvm
from genesift.models.estimator import Estimator
from genesift.models.svm import Svm

SIZES = np.array([2, 6])


def make_split(n_classes=2, **settings):
    rng = np.random.default_rng(0)
    y = np.minimum(rng.geometric(0.65, 200), n_classes) - 1
    X = rng.normal(size=(200, 6)) + rng.normal(size=(n_classes, 6))[y]
    return Split(X, y, np.arange(150), np.arange(150, 200), np.arange(6), n_classes, **settings)


def direct(estimator, split, method="predict_proba"):
    return getattr(estimator.fit(split.X[split.train], split.labels), method)(split.X[split.test])


def swept(estimator, split):
    return Estimator(estimator).scores(split, SIZES)[-1]


class Commonest(ClassifierMixin, BaseEstimator):
    """Has only `predict`, which gives the last of the commonest classes."""

    def fit(self, X, y):
        counts = np.bincount(y)
        self.answer_ = np.flatnonzero(counts == counts.max())[-1]
        return self

    def predict(self, X):
        return np.full(len(X), self.answer_)


def test_probabilities_are_divided_by_priors_only_when_balanced():
    split = make_split(3)
    balanced = direct(GaussianNB(priors=[1 / 3] * 3), split)
    np.testing.assert_allclose(swept(GaussianNB(), split), balanced, atol=1e-6)
    plain = swept(GaussianNB(), replace(split, balanced=False))
    np.testing.assert_allclose(plain, direct(GaussianNB(), split), atol=1e-6)


@pytest.mark.parametrize(
    "estimator",
    [
        LogisticRegression(class_weight="balanced"),
        make_pipeline(StandardScaler(), LogisticRegression(class_weight={0: 1, 1: 4})),
        GaussianNB(priors=np.array([0.5, 0.5])),
    ],
)
def test_an_own_correction_is_not_doubled(estimator):
    split = make_split()
    np.testing.assert_allclose(swept(estimator, split), direct(estimator, split), atol=1e-6)


def test_a_resampling_step_is_a_correction():
    class Sampler(FunctionTransformer):
        def fit_resample(self, X, y):
            return X, y

    estimator = make_pipeline(Sampler(), GaussianNB())
    split = make_split()
    np.testing.assert_allclose(swept(estimator, split), direct(estimator, split), atol=1e-6)


def test_a_selectors_class_weights_are_no_correction():
    selector = SelectFromModel(LogisticRegression(class_weight="balanced"))
    expected = direct(make_pipeline(selector, GaussianNB(priors=[0.5, 0.5])), make_split())
    scores = swept(make_pipeline(selector, GaussianNB()), make_split())
    np.testing.assert_allclose(scores, expected, atol=1e-6)


@pytest.mark.parametrize("n_classes", [2, 3])
def test_margins_get_class_weights_and_keep_their_decision(n_classes):
    split = make_split(n_classes)
    for estimator, peer in [
        (make_pipeline(RidgeClassifier()), RidgeClassifier(class_weight="balanced")),
        (SVC(decision_function_shape="ovo"), SVC(class_weight="balanced", break_ties=True)),
    ]:
        decisions = swept(estimator, split).argmax(axis=1)
        np.testing.assert_array_equal(decisions, direct(peer, split, "predict"))


def test_a_classifier_with_only_predict_is_balanced_by_repeating_rows():
    assert (swept(Commonest(), make_split()) == [0, 1]).all()
    assert (swept(Commonest(), make_split(balanced=False)) == [1, 0]).all()


def test_class_weights_follow_their_classes_when_one_is_missing():
    split = make_split(3)
    split = replace(split, train=split.train[split.labels != 0])
    expected = direct(LogisticRegression(class_weight={1: 1, 2: 9}), split)
    scores = swept(LogisticRegression(class_weight={0: 5, 1: 1, 2: 9}), split)
    np.testing.assert_allclose(scores[:, 1:], expected, atol=1e-6)


def test_clones_are_seeded_and_the_original_is_untouched():
    forest = RandomForestClassifier(3)
    first, again, other = (swept(make_pipeline(forest), make_split(seed=s)) for s in (1, 1, 2))
    assert (first == again).all() and (first != other).any()
    assert forest.random_state is None and not hasattr(forest, "estimators_")


def test_unusable_estimators_are_explained():
    for wrong in (LinearRegression(), SVC, "svm"):
        with pytest.raises(InputError, match="classifier"):
            Estimator(wrong)
    with pytest.raises(InputError, match="'tumour'"):
        Estimator(SVC(class_weight={"tumour": 2})).check(make_split(), 6)
    with pytest.raises(InputError, match="Pipeline failed on 2 features"):
        swept(make_pipeline(PCA(4), SVC()), make_split())


@pytest.mark.parametrize("model", [CumlForest(), CumlSvm()])
def test_cuml_models_say_what_is_missing(model, monkeypatch):
    with pytest.raises(InputError, match="needs a GPU"):
        model.check(make_split(), 6)
    monkeypatch.setattr(cuml, "find_spec", lambda name: None)
    with pytest.raises(InputError, match="needs cuML"):
        model.check(make_split(device="gpu"), 6)


@pytest.fixture(params=["stand-in", pytest.param("real", marks=pytest.mark.gpu)])
def with_cuml(request, monkeypatch):
    """cuML on a GPU, or scikit-learn's classes under its names."""
    if request.param == "real":
        pytest.importorskip("cuml")
        return
    modules = {
        "cuml": SimpleNamespace(__spec__=ModuleSpec("cuml", None)),
        "cuml.svm": SimpleNamespace(SVC=SVC),
        "cuml.ensemble": SimpleNamespace(
            RandomForestClassifier=lambda n_estimators, n_bins: RandomForestClassifier(
                n_estimators, random_state=0
            )
        ),
    }
    for name, module in modules.items():
        monkeypatch.setitem(sys.modules, name, module)


@pytest.mark.parametrize("n_classes", [2, 3])
def test_cuml_models_agree_with_the_built_in_svm(with_cuml, n_classes):
    split = make_split(n_classes)
    expected = Svm().scores(split, SIZES)[-1].argmax(axis=1)
    for model, share in [(CumlSvm(), 0.97), (CumlForest(trees=30), 0.75)]:
        decisions = model.scores(replace(split, device="gpu"), SIZES)[-1].argmax(axis=1)
        assert (decisions == expected).mean() > share
