import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.metrics import roc_auc_score

import genesift
from genesift.sweep.panel_features import marked_classes

QUICK = {"repeats": 1, "max_size": 24, "device": "cpu"}


def planted(n_rows, n_markers, shift, n_classes=2, n_noise=1500, seed=0):
    """Column i, of the first `n_markers`, is raised in class i modulo the classes."""
    y = np.arange(n_rows) % n_classes
    X = np.random.default_rng(seed).normal(size=(n_rows, n_markers + n_noise))
    X[:, :n_markers] += shift * (y[:, None] == np.arange(n_markers) % n_classes)
    return X, y


@pytest.mark.parametrize(("n_markers", "shift", "n_classes"), [(5, 1.2, 2), (4, 2.5, 4)])
def test_planted_markers_are_found_and_the_estimate_holds(n_markers, shift, n_classes):
    X, y = planted(2200, n_markers, shift, n_classes)
    panel = genesift.panel(X[:200], y[:200], **QUICK)
    assert set(range(n_markers)) <= set(panel.features)
    assert panel.size <= 2 * n_markers
    markers = panel.table.set_index("feature").loc[range(n_markers)]
    assert markers["class"].tolist() == [marker % n_classes for marker in range(n_markers)]
    assert set(markers["direction"]) == {"up"}
    assert markers["stability"].min() >= 0.8
    accuracy = np.mean(panel.predict(X[200:]) == y[200:])
    assert panel.interval[0] < (n_classes * accuracy - 1) / (n_classes - 1) < panel.interval[1]


def test_noise_scores_chance():
    panels = [genesift.panel(*planted(80, 0, 0, seed=seed), **QUICK) for seed in range(5)]
    assert sum(panel.above_chance for panel in panels) <= 1
    assert np.mean([panel.estimate for panel in panels]) < 0.1
    assert "no better than chance" in repr(panels[0])


def test_features_that_repeat_each_other_do_not_swell_the_panel():
    X, y = planted(90, 1, 3, n_noise=60)
    X[:, 1:] = X[:, :1] + 0.3 * X[:, 1:]
    assert genesift.panel(X, y, **QUICK).size <= 4


def test_a_class_of_one_row_does_not_make_the_others_chance():
    X, y = planted(60, 2, 3, n_noise=100)
    y[0] = 2
    panel = genesift.panel(X, y, **QUICK)
    assert panel.above_chance
    assert panel.estimate <= 0.5  # the mean recall is at most two thirds


def test_a_marker_that_is_high_and_low_in_one_class_goes_to_the_forest():
    X, y = planted(150, 0, 0, n_noise=30)
    X[:, 7] = 0.3 * X[:, 7] + 3 * y * np.sign(X[:, 8])
    panel = genesift.panel(X, y, **QUICK)
    assert (panel.model, panel.features.tolist()) == ("forest", [7])


def test_a_given_size_counts_the_features_beside_the_covariates():
    X, y = planted(90, 2, 2, n_noise=20)
    frame = pd.DataFrame(X).add_prefix("g")
    panel = genesift.panel(frame, y, 3, always=["g9"], repeats=1)
    assert panel.table["rank"].tolist() == [0, 1, 2, 3]
    assert panel.features[0] == "g9"
    assert {"g0", "g1"} < set(panel.features)
    assert panel.summary()["panel"]["gain"]["interval"][0] > 0


def test_a_size_that_cannot_be_met_is_refused():
    X, y = planted(30, 1, 2, n_noise=3)
    with pytest.raises(genesift.InputError, match="size"):
        genesift.panel(X, y, 5)
    with pytest.raises(genesift.InputError, match="max_size"):
        genesift.panel(X, y, 2, max_size=3)


@pytest.mark.parametrize("stored", [np.array, sparse.csr_array])
def test_a_near_copy_stands_in_and_a_named_class_sets_the_direction(stored):
    X, y = planted(100, 1, 4, n_noise=40)
    X[:, 5] = X[:, 0] + 0.3 * X[:, 5]
    panel = genesift.panel(stored(X), y, 1, positive=1, repeats=1)
    assert panel.table[["class", "direction"]].to_numpy().tolist() == [[1, "down"]]
    [(feature, other, correlation)] = panel.stand_ins.to_numpy().tolist()
    assert {feature, other} == {0, 5}
    assert correlation == pytest.approx(np.corrcoef(X[:, 0], X[:, 5])[0, 1], abs=0.02)


@pytest.mark.parametrize("n_classes", [2, 3, 6])
def test_the_marked_class_has_the_most_extreme_area(n_classes):
    rng = np.random.default_rng(n_classes)
    y = np.r_[:n_classes, rng.integers(n_classes, size=70)]
    X = rng.poisson(rng.uniform(1, 5, (n_classes, 8))[y])
    weights = 1 / np.bincount(y)[y]
    expected = np.array(
        [[roc_auc_score(y == c, x, sample_weight=weights) for x in X.T] for c in range(n_classes)]
    )
    marked, areas = marked_classes(X, y)
    np.testing.assert_allclose(areas, expected[marked, range(8)])
    np.testing.assert_allclose(abs(areas - 0.5), abs(expected - 0.5).max(axis=0))
