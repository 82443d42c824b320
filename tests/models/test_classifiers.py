"""Logistic, kNN, Bayes and SVM, each against scikit-learn fitted on one size at a time."""

from dataclasses import replace

import numpy as np
import pytest
from scipy import sparse
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.svm import SVC

from genesift.arrays import dense
from genesift.data.scaling import Scaling
from genesift.errors import InputError
from genesift.models import knn, svm
from genesift.models.base import Split
from genesift.models.bayes import Bayes
from genesift.models.estimator import Estimator
from genesift.models.knn import Knn
from genesift.models.logistic import Logistic
from genesift.models.svm import Svm

MODELS = [Logistic(), Knn(), Bayes(), Svm(), Estimator(LogisticRegression())]
SIZES = np.array([1, 2, 7, 128, 129, 150])
each_model = pytest.mark.parametrize("model", MODELS, ids=lambda model: model.name)


def make_split(n_classes=2, layout=np.asarray, n_rows=340, **settings):
    """Unequal classes; the best ten columns are filled, and the rest mostly zero."""
    rng = np.random.default_rng(n_classes)
    y = np.minimum(rng.geometric(0.6, n_rows), n_classes).astype(np.int32) - 1
    X = rng.normal(2, 1, (n_rows, 160)) + rng.normal(0, 0.5, (n_classes, 160))[y]
    order, rows = rng.permutation(160), rng.permutation(n_rows)
    X[:, order[10:]] *= rng.random((n_rows, 150)) < 0.2
    return Split(
        layout(X.astype(np.float32)), y, rows[40:], rows[:40], order, n_classes, **settings
    )


@pytest.fixture(
    params=[(2, sparse.csr_array, True), (2, np.asarray, False), (4, np.asarray, True),
            (3, sparse.csr_array, False)],
    ids=["sparse-balanced", "dense", "dense-4-balanced", "sparse-3"],
)  # fmt: skip
def split(request):
    n_classes, layout, balanced = request.param
    return make_split(n_classes, layout, balanced=balanced)


def subsets(split, sizes=SIZES):
    for size in sizes:
        train, test = (dense(split.block(rows, size)) for rows in (split.train, split.test))
        scaling = Scaling.fit(train)
        yield scaling.apply(train).astype(float), scaling.apply(test).astype(float)


def class_weight(split):
    return "balanced" if split.balanced else None


def gaps(scores):
    """Undo `from_evidence`: each class's evidence, less the largest."""
    return np.sinh(np.log(scores / scores.max(axis=1, keepdims=True), dtype=float))


def inverse_penalty(split, penalty):
    """As rows' weights, which mean the same in every release of scikit-learn."""
    return np.full(len(split.train), 1 / (penalty * np.sqrt(len(split.train))))


@pytest.mark.parametrize("penalty", [1000, 2, 0.02])
def test_logistic_matches_scikit_learn(split, penalty, device):
    sizes = np.arange(1, 151, 4)
    scores = Logistic(penalty).scores(replace(split, device=device), sizes)
    weights = inverse_penalty(split, penalty)
    peer = LogisticRegression(class_weight=class_weight(split), tol=1e-8, max_iter=5000)
    for ours, (train, test) in zip(scores[::6], subsets(split, sizes[::6]), strict=True):
        expected = peer.fit(train, split.labels, weights).predict_proba(test)
        np.testing.assert_allclose(ours, expected, atol=0.01)


@pytest.mark.parametrize(
    ("n_rows", "n_columns", "n_classes"), [(1200, 500, 7), (400, 300, 40), (24, 2000, 3)]
)
def test_logistic_solves_many_classes_of_correlated_columns(n_rows, n_columns, n_classes, caplog):
    rng = np.random.default_rng(n_classes)
    y = np.r_[np.arange(n_classes), rng.geometric(3 / (n_classes + 1), n_rows) % n_classes]
    factors = rng.normal(size=(len(y), 6)) + 2 * rng.normal(size=(n_classes, 6))[y]
    X = factors @ rng.normal(size=(6, n_columns)) + rng.normal(size=(len(y), n_columns))
    X[:, 1], X[:, 5:40] = 0, X[:, :1]
    rows = np.arange(len(y))
    split = Split(X / 4, y, rows[:-10], rows[-10:], np.arange(n_columns), n_classes)
    sizes = np.array([2, 40, n_columns])
    weights = inverse_penalty(split, 2)
    peer = LogisticRegression(class_weight="balanced", tol=1e-7, max_iter=5000)
    scores = Logistic().scores(split, sizes)
    for ours, (train, test) in zip(scores, subsets(split, sizes), strict=True):
        expected = peer.fit(train, split.labels, weights).predict_proba(test)
        np.testing.assert_allclose(ours, expected, atol=0.01)
    np.testing.assert_allclose(Logistic().scores(split, sizes[-1:])[0], expected, atol=0.01)
    assert not caplog.records


def test_logistic_is_saved_as_weights(device):
    state = Logistic().fit(make_split(3, device=device), 20)
    assert all(isinstance(array, np.ndarray) for array in state.values())
    assert state["coefficients"].shape == (3, 21)
    assert max(array.size for array in state.values()) == 63


def test_knn_matches_scikit_learn(split, device, monkeypatch):
    monkeypatch.setattr(knn, "_DISTANCES_AT_ONCE", 17 * len(split.train))
    scores = Knn().scores(replace(split, device=device), SIZES[1:])
    for ours, (train, test) in zip(scores, subsets(split, SIZES[1:]), strict=True):
        votes = KNeighborsClassifier().fit(train, split.labels).predict_proba(test)
        votes /= np.bincount(split.labels) if split.balanced else 1
        np.testing.assert_allclose(ours, votes / votes.sum(axis=1, keepdims=True), atol=1e-6)


def test_tied_neighbours_share_the_remaining_votes(device):
    X = np.array([[2.0], [0], [0], [0], [0], [0], [0], [0], [0], [3], [2]])
    y = np.array([1, 0, 0, 0, 0, 0, 0, 1, 1, 1, 0])
    split = Split(X, y, np.arange(10), np.array([10]), np.array([0]), 2, False, device=device)
    # The rows at 2 and 3 are nearest, and eight zeros share the other two votes.
    scores = Knn(n_neighbours=4).scores(split, np.array([1]))
    np.testing.assert_allclose(scores[0, 0], [1.5 / 4, 2.5 / 4])


def test_bayes_matches_scikit_learn(split, device):
    model, split = Bayes(), replace(split, device=device)
    added = model.smoothing / np.bincount(split.labels).min()
    priors = np.full(split.n_classes, 1 / split.n_classes) if split.balanced else None
    for ours, (train, test) in zip(model.scores(split, SIZES), subsets(split), strict=True):
        peer = GaussianNB(priors=priors, var_smoothing=added / train.var(axis=0).max())
        joint = peer.fit(train, split.labels).predict_joint_log_proba(test)
        expected = joint - joint.max(axis=1, keepdims=True)
        np.testing.assert_allclose(gaps(ours), expected, rtol=1e-4, atol=1e-4)


def test_svm_matches_scikit_learn(split, device, monkeypatch):
    monkeypatch.setattr(svm, "_WORKING_ROWS", 64)
    monkeypatch.setattr(svm, "_COLUMNS_AT_ONCE", 50)
    scores = Svm(C=2).scores(replace(split, device=device), SIZES)
    for ours, (train, test) in zip(scores, subsets(split), strict=True):
        peer = SVC(C=2, class_weight=class_weight(split), tol=1e-6).fit(train, split.labels)
        margins = peer.decision_function(test)
        margins = np.c_[-margins, margins] if split.n_classes == 2 else margins
        close = np.isclose(gaps(ours), margins - margins.max(axis=1, keepdims=True), atol=0.02)
        # Among more classes, a margin within the solver's tolerance of zero moves a whole vote.
        assert (~close.all(axis=1)).sum() <= (split.n_classes > 2)


@each_model
def test_a_size_stands_alone_and_survives_fitting(model):
    split = make_split(2, sparse.csr_array)
    together = model.scores(split, SIZES)
    assert together.shape == (len(SIZES), 40, 2) and together.dtype == np.float32
    np.testing.assert_allclose(model.scores(split, SIZES[4:5])[0], together[4], atol=0.005)
    state = model.fit(split, SIZES[4])
    assert all(array.dtype.kind in "biuf" for array in state.values())
    for rows in (split.block(split.test, SIZES[4]), dense(split.block(split.test, SIZES[4]))):
        np.testing.assert_allclose(model.predict(state, rows, "cpu"), together[4], atol=0.005)


@each_model
def test_a_test_row_learns_nothing_from_other_test_rows(model):
    split = make_split(3)
    X, y = split.X.copy(), split.y.copy()
    X[split.test[1:]] *= 1000
    y[split.test] = 0
    changed = model.scores(replace(split, X=X, y=y), SIZES)
    np.testing.assert_allclose(changed[:, 0], model.scores(split, SIZES)[:, 0], atol=1e-5)


@each_model
@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize("layout", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize("labels", [[0, 2, 0, 2, 2], [1, 1, 1], [0, 0], [2, 1], [2]])
@pytest.mark.parametrize("order", [[0, 1, 2], [1, 0, 2], [2, 1, 0]])
def test_degenerate_folds_give_probabilities(model, layout, labels, order):
    n_rows = len(labels) + 2
    X = np.c_[np.zeros(n_rows), np.full(n_rows, 7.0), np.arange(n_rows)].astype(np.float32)
    rows = np.arange(n_rows)
    split = Split(layout(X), np.array([*labels, 0, 0]), rows[:-2], rows[-2:], np.array(order), 3)
    scores = model.scores(split, np.array([1, 2, 3]))
    np.testing.assert_allclose(scores.sum(axis=2), 1, atol=1e-6)
    assert scores.min() >= 0
    assert not scores[..., np.setdiff1d(range(3), labels)].any()


def test_svm_predicts_a_long_table_in_parts(monkeypatch):
    split = make_split()
    state, rows = Svm().fit(replace(split, train=split.train[:50]), 9), split.block(split.train, 9)
    whole = Svm().predict(state, rows, "cpu")
    monkeypatch.setattr(svm, "_NEW_CELLS_AT_ONCE", 1)
    np.testing.assert_allclose(Svm().predict(state, rows, "cpu"), whole, atol=1e-3)


def test_svm_counts_its_gram_matrix_against_the_cards_memory(emulated_gpu, monkeypatch):
    split = make_split(device="gpu")
    monkeypatch.setattr(emulated_gpu.cuda.runtime, "memGetInfo", lambda: (500_000, 500_000))
    assert Knn().gpu_obstacle(split, 10) is None
    assert "no room" in Svm().gpu_obstacle(split, 10)


def test_memory_follows_the_method():
    X = np.broadcast_to(np.float32(0), (500_000, 100))
    rows = np.arange(len(X))
    split = Split(X, rows % 2, rows[50_000:], rows[:50_000], np.arange(100), 2)
    assert Svm().memory(split, 100) > 4 * 450_000**2
    assert X.nbytes < Knn().memory(split, 100) < 2e9


@pytest.mark.parametrize(
    ("kind", "setting"),
    [(Logistic, "penalty"), (Knn, "n_neighbours"), (Bayes, "smoothing"), (Svm, "C")],
)
@pytest.mark.parametrize("value", [0, -1, float("nan"), float("inf"), "1"])
def test_bad_settings_are_named(kind, setting, value):
    with pytest.raises(InputError, match=setting):
        kind(**{setting: value})
