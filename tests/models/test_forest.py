"""The forest: sharing between sizes changes nothing, and saved trees agree with the sweep."""

import tracemalloc
from dataclasses import replace

import numpy as np
import pytest
from scipy import sparse
from sklearn.datasets import load_digits, make_moons
from sklearn.ensemble import RandomForestClassifier
from sklearn.metrics import roc_auc_score

from genesift.errors import InputError
from genesift.models.base import Split
from genesift.models.forest import Forest
from genesift.models.tree import Tree
from genesift_kernels import threads
from genesift_kernels.forest import ensemble


def make_split(X, y, n_train, **settings):
    rows = np.arange(len(y))
    defaults = {"order": np.arange(X.shape[1]), "n_classes": int(y.max()) + 1}
    return Split(X, y, rows[:n_train], rows[n_train:], **defaults | settings)


def random_split(seed, n_columns=None):
    """Uneven classes, and columns that are continuous, discrete, mostly zero or constant."""
    rng = np.random.default_rng(seed)
    n_rows, n_classes = rng.choice([12, 90, 450]), rng.integers(2, 6)
    n_columns = n_columns or rng.choice([1, 2, 7, 64, 65, 150])
    y = rng.choice(n_classes, n_rows, p=rng.dirichlet(np.full(n_classes, 2)))
    X = rng.normal(size=(n_rows, n_columns)) + rng.normal(0, 0.3, (n_classes, n_columns))[y]
    X = np.where(rng.random(n_columns) < 0.3, X.round(), X)
    X *= rng.random(X.shape) < rng.choice([0, 0.05, 0.5, 1], n_columns)
    return make_split(
        X.astype(rng.choice(["float32", "float64"])),
        y,
        n_rows * 3 // 4,
        order=rng.permutation(n_columns),
        n_classes=int(n_classes),
        balanced=bool(seed % 2),
        seed=seed,
    )


def score_one(model, split, size):
    return model.scores(split, np.array([size]))[0]


MODELS = [Forest(trees=5), Forest(trees=3, cuts=5, min_leaf=3, max_depth=4), Tree()]


@pytest.mark.parametrize("model", MODELS, ids=repr)
@pytest.mark.parametrize("seed", range(12))
def test_each_size_equals_that_size_grown_alone_and_its_saved_trees(model, seed):
    split = random_split(seed)
    sizes = np.arange(1, len(split.order) + 1)
    together = model.scores(split, sizes)
    np.testing.assert_allclose(together.sum(axis=2), 1, rtol=1e-6)
    for size in {1, sizes[-1], *np.random.default_rng(seed).choice(sizes, 6)}:
        alone = replace(split, order=split.order[:size])
        saved = model.predict(model.fit(alone, size), split.block(split.test, size), "cpu")
        np.testing.assert_array_equal(score_one(model, alone, size), together[size - 1])
        np.testing.assert_array_equal(saved, together[size - 1])


def test_sizes_agree_when_a_node_has_more_candidates_than_one_vector():
    split, model = random_split(3, n_columns=5_000), Forest(trees=3)
    sizes = np.array([2_900, 4_095, 4_096, 4_097, 4_500, 5_000])
    for size, scores in zip(sizes, model.scores(split, sizes), strict=True):
        saved = model.predict(model.fit(split, size), split.block(split.test, size), "cpu")
        np.testing.assert_array_equal(saved, scores)


@pytest.mark.parametrize("model", MODELS, ids=repr)
@pytest.mark.parametrize("n_threads", [1, 7])
def test_threads_and_batches_of_sizes_change_nothing(model, n_threads, monkeypatch):
    split, sizes = random_split(3, n_columns=80), np.arange(1, 81)
    expected = model.scores(split, sizes)
    monkeypatch.setattr(threads, "usable_cores", lambda: n_threads)
    monkeypatch.setattr(ensemble, "_VOTES_AT_ONCE", 3_000)
    np.testing.assert_array_equal(model.scores(split, sizes), expected)


@pytest.mark.parametrize("seed", range(4))
def test_sparse_input_equals_dense(seed):
    split, model = random_split(seed, n_columns=70), Forest(trees=4)
    stored = replace(split, X=sparse.csr_array(split.X))
    expected = model.scores(split, np.array([3, 70]))
    np.testing.assert_array_equal(model.scores(stored, np.array([3, 70])), expected)
    saved = model.predict(model.fit(stored, 70), stored.block(split.test, 70), "cpu")
    np.testing.assert_array_equal(saved, expected[1])


def test_a_test_row_is_scored_without_the_other_test_rows_or_any_test_label():
    split, model = random_split(3, n_columns=30), Forest(trees=10)
    X, y = split.X.copy(), split.y.copy()
    X[split.test[1:]] += 100
    y[split.test] = 0
    changed = score_one(model, replace(split, X=X, y=y), 30)
    np.testing.assert_array_equal(changed[0], score_one(model, split, 30)[0])


@pytest.mark.parametrize("min_leaf", [1, 4])
def test_sixteen_cuts_find_the_best_split_among_sixteen_values(min_leaf):
    rng = np.random.default_rng(0)
    X = rng.integers(16, size=(1_200, 20)).astype(float)
    split = make_split(
        X, (X[:, 0] + X[:, 7] + rng.integers(12, size=1_200)).astype(int) // 14, 1_000
    )
    few, every = (Forest(trees=5, cuts=cuts, min_leaf=min_leaf) for cuts in (16, 256))
    np.testing.assert_array_equal(score_one(few, split, 20), score_one(every, split, 20))


def test_the_seed_changes_the_forest():
    split = random_split(3, n_columns=30)
    first, second = (score_one(Forest(), replace(split, seed=seed), 30) for seed in (0, 1))
    assert (first != second).any()


def test_balancing_divides_by_the_training_priors_and_does_nothing_else():
    split = random_split(3, n_columns=30)
    plain = score_one(Forest(), replace(split, balanced=False), 30)
    divided = plain / np.maximum(np.bincount(split.labels, minlength=split.n_classes), 1)
    np.testing.assert_allclose(
        score_one(Forest(), replace(split, balanced=True), 30),
        divided / divided.sum(axis=1, keepdims=True),
        atol=1e-6,
    )


def test_each_tree_sees_a_bootstrap_sample():
    y = np.arange(200) % 2
    state = Forest(trees=400).fit(make_split(np.zeros((200, 1)), y, 200), 1)
    counts = state["counts"][state["roots"]]
    assert (counts.sum(axis=1) == 200).all()
    assert counts[:, 0].mean() == pytest.approx(100, abs=1.5)
    assert counts[:, 0].var() == pytest.approx(200 / 4, rel=0.25)


@pytest.mark.parametrize("width", [2, 3, 9, 40])
def test_a_node_keeps_drawing_until_a_candidate_can_split_it(width):
    y = np.arange(80) % 2
    for useful in (0, width - 1):
        X = np.ones((80, width))
        X[:, useful] = y
        np.testing.assert_array_equal(
            score_one(Forest(), make_split(X, y, 60), width)[:, 1], y[60:]
        )


def test_a_class_missing_from_training_gets_no_probability():
    y = np.array([0, 2] * 10 + [1, 0])
    scores = score_one(Forest(), make_split(y[:, None] * 1.0, y, 20), 1)
    assert (scores[:, 1] == 0).all()
    assert scores[1, 0] == 1


@pytest.mark.parametrize(
    "table", [load_digits(return_X_y=True), make_moons(1_500, noise=0.3, random_state=0)]
)
def test_auc_is_level_with_scikit_learn(table):
    X, y = table
    ours = score_one(Forest(), make_split(X, y, 800, balanced=False), X.shape[1])
    theirs = RandomForestClassifier(random_state=0).fit(X[:800], y[:800]).predict_proba(X[800:])
    truth = np.eye(y.max() + 1)[y[800:]]
    assert roc_auc_score(truth, ours) > roc_auc_score(truth, theirs) - 0.005


def with_value(array, value):
    return np.concatenate([np.full_like(array[:1], value), array[1:]])


@pytest.mark.parametrize(
    ("name", "damage"),
    [
        ("left", lambda left: with_value(left, len(left) - 1)),
        ("left", lambda left: with_value(left, -3)),
        ("left", lambda left: np.where(left == 0, 1, left)),
        ("left", lambda left: left[:-1]),
        ("left", lambda left: left + 0.5),
        ("roots", lambda roots: roots + 10**6),
        ("roots", lambda roots: roots[:0]),
        ("roots", lambda roots: roots[:, None]),
        ("column", lambda column: with_value(column, -1)),
        ("threshold", lambda threshold: with_value(threshold, np.nan)),
        ("counts", lambda counts: counts[:, :1]),
        ("counts", lambda counts: counts.ravel()),
        ("counts", np.zeros_like),
        ("class_weights", lambda weights: weights[:1]),
        ("vote_weights", lambda weights: weights.astype(str)),
        ("vote_weights", np.zeros_like),
    ],
)
def test_damaged_trees_are_refused(name, damage):
    split, model = random_split(3, n_columns=10), Forest(trees=2)
    state = model.fit(split, 10)
    with pytest.raises(InputError, match="damaged"):
        model.predict(state | {name: damage(state[name])}, split.X, "cpu")


def test_too_few_columns_are_refused():
    split, model = random_split(3, n_columns=10), Forest(trees=2)
    with pytest.raises(InputError, match="only 2 were given"):
        model.predict(model.fit(split, 10), split.X[:, :2], "cpu")


@pytest.mark.parametrize(
    "setting", [{"trees": 0}, {"trees": 2.5}, {"cuts": 1}, {"cuts": 257}, {"max_depth": 0}]
)
def test_bad_settings_are_named(setting):
    with pytest.raises(InputError, match=next(iter(setting))):
        Forest(**setting)


def test_memory_bounds_what_is_allocated_and_sparse_input_is_never_made_dense(monkeypatch):
    monkeypatch.setattr(threads, "usable_cores", lambda: 2)
    X = sparse.random_array((2_000, 4_000), density=0.01, format="csr", rng=0)
    split, model = make_split(X, np.arange(2_000) % 2, 1_980), Forest(trees=2, max_depth=3)
    score_one(model, split, 5)
    tracemalloc.start()
    score_one(model, split, 4_000)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < model.memory(split, 4_000) < min(2 * peak, 8 * 2_000 * 4_000)


def test_a_failure_cancels_the_running_jobs():
    cancelled = []
    with pytest.raises(ZeroDivisionError):
        threads.in_threads(lambda job: 1 / job, range(9), cancel=lambda: cancelled.append(True))
    assert cancelled


@pytest.mark.parametrize("density", [0.01, 0.1, 0.9])
def test_merged_rows_count_as_a_histogram_does(density):
    rng = np.random.default_rng(0)
    X = rng.integers(1, 6, (2000, 90)) * (rng.random((2000, 90)) < density)
    y = (X[:, :30].sum(axis=1) + rng.integers(0, 4, 2000)) % 3
    split, sizes = make_split(X.astype(np.float32), y, 1800), np.array([5, 40, 90])
    # With six values, 16 cuts are all of them.
    for model in (Forest(trees=3), Tree()):
        few, every = (replace(model, cuts=cuts).scores(split, sizes) for cuts in (16, 256))
        np.testing.assert_array_equal(few, every)
