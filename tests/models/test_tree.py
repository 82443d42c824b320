"""The single tree against scikit-learn's, its bins, and its rules."""

import numpy as np
import pandas as pd
import pytest
from sklearn.tree import DecisionTreeClassifier

from genesift.errors import InputError
from genesift.models.base import Split
from genesift.models.forest import Forest
from genesift.models.rules import rules
from genesift.models.tree import Tree
from genesift_kernels.forest.bins import bin_columns


def fit(model, X, y, balanced=False):
    rows, columns = np.arange(len(y)), np.arange(X.shape[1])
    return model.fit(Split(X, y, rows, rows[:0], columns, y.max() + 1, balanced), X.shape[1])


def noisy_table(seed, n_rows=240, n_columns=70):
    rng = np.random.default_rng(seed)
    n_classes = 2 + seed % 3
    y = rng.choice(n_classes, n_rows, p=rng.dirichlet(np.full(n_classes, 6)))
    X = rng.normal(size=(n_rows, n_columns)) + rng.normal(0, 0.2, (n_classes, n_columns))[y]
    return X.astype(np.float32), y


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize("balanced", [False, True])
def test_the_tree_equals_scikit_learns_where_nodes_are_too_large_to_tie(seed, balanced):
    X, y = noisy_table(seed, n_columns=8)
    model = Tree(max_depth=3, min_leaf=25)
    peer = DecisionTreeClassifier(
        max_depth=3,
        min_samples_leaf=25,
        class_weight="balanced" if balanced else None,
        random_state=0,
    )
    ours = model.predict(fit(model, X, y, balanced), X, "cpu")
    np.testing.assert_allclose(ours, peer.fit(X, y).predict_proba(X), atol=1e-6)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("n_rows", [250, 900])
def test_every_split_of_a_full_tree_is_as_good_as_scikit_learns(seed, n_rows):
    X, y = noisy_table(seed, n_rows)
    X = X.round(1)
    state = fit(Tree(), X, y)
    rows_at = {0: np.arange(n_rows)}
    for node, left in enumerate(state["left"]):
        rows = rows_at[node]
        assert (
            state["counts"][node].tolist() == np.bincount(y[rows], minlength=y.max() + 1).tolist()
        )
        if not left:
            assert len(set(y[rows])) == 1
            continue
        goes_left = X[rows, state["column"][node]] <= state["threshold"][node]
        rows_at[left], rows_at[left + 1] = rows[goes_left], rows[~goes_left]
        sides = state["counts"][left : left + 2]
        impurity = len(rows) - ((sides**2).sum(axis=1) / sides.sum(axis=1)).sum()
        stump = DecisionTreeClassifier(max_depth=1, random_state=0).fit(X[rows], y[rows]).tree_
        assert impurity == pytest.approx(stump.impurity[1:] @ stump.n_node_samples[1:], abs=1e-3)


def test_a_split_with_no_gain_is_taken_so_that_exclusive_or_is_learnt():
    X, y = np.array([[0.0, 0], [0, 1], [1, 0], [1, 1]]), np.array([0, 1, 1, 0])
    assert Tree().predict(fit(Tree(), X, y), X, "cpu")[:, 1].tolist() == y.tolist()


@pytest.mark.parametrize("values", [(1, np.nextafter(1, 2)), (-1e308, 1.7e308), (0, 5e-324)])
def test_extreme_values_are_told_apart(values):
    X = np.array(values, float)[:, None]
    assert Tree().predict(fit(Tree(), X, np.arange(2)), X, "cpu").tolist() == [[1, 0], [0, 1]]


def test_bins_follow_the_edges_and_give_a_common_value_its_own():
    rng = np.random.default_rng(0)
    values = rng.normal(size=(3, 5_000))
    values[1, rng.random(5_000) < 0.8] = 0
    values[2] = np.arange(5_000) % 256
    codes, edges = bin_columns(lambda start, stop: values[start:stop], (5_000, 3), 4_000)
    for column in range(3):
        assert codes[:, column].tolist() == np.searchsorted(edges[column], values[column]).tolist()
    assert set(np.bincount(codes[:4_000, 0])) == {15, 16}
    training, coded = values[1, :4_000], codes[:4_000, 1]
    assert not training[coded == coded[training == 0][0]].any()
    assert len(set(coded)) > 200
    assert codes[:, 2].tolist() == values[2].tolist()


def test_rules_worked_by_hand():
    X = np.array([[10.0], [10], [10], [20], [20], [40], [40], [40], [40]])
    y = np.array([0, 0, 1, 1, 1, 0, 0, 0, 0])
    assert rules(fit(Tree(), X, y), ["TP53"], ["low", "high"]).to_dict("list") == {
        "rule": ["TP53 > 30.0", "TP53 <= 15.0", "15.0 < TP53 <= 30.0"],
        "class": ["low", "low", "high"],
        "support": [4, 3, 2],
        "precision": [1, 2 / 3, 1],
    }


@pytest.mark.parametrize("seed", range(3))
def test_rules_read_as_written_give_their_support_precision_and_the_trees_class(seed):
    X, y = noisy_table(seed, 400, 4)
    model, table = Tree(max_depth=5), pd.DataFrame(X.astype(float), columns=list("abcd"))
    state = fit(model, X, y, balanced=True)
    predicted = model.predict(state, X, "cpu").argmax(axis=1)
    met = np.zeros(len(y))
    for rule, label, support, precision in rules(state, "abcd", range(y.max() + 1)).to_numpy():
        rows = table.eval(rule).to_numpy()
        met += rows
        assert (rows.sum(), (y[rows] == label).mean()) == (support, precision)
        assert (predicted[rows] == label).all()
    assert (met == 1).all()


def test_a_tree_with_no_split_has_one_rule():
    state = fit(Tree(), np.zeros((4, 1)), np.array([0, 1, 1, 1]))
    assert rules(state, ["a"], ["no", "yes"]).to_numpy().tolist() == [["always", "yes", 4, 0.75]]


def test_rules_refuse_a_forest():
    with pytest.raises(InputError, match="single tree"):
        rules(fit(Forest(trees=2), *noisy_table(0, 20, 2)), ["a", "b"], [0, 1])
