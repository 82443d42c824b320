import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.linear_model import LogisticRegression
from sklearn.utils.class_weight import compute_sample_weight

from genesift import InputError, forward
from genesift.data.scaling import Scaling


def table(rows, columns, classes, seed=0):
    """Correlated columns, a third of them mostly zeros, and classes of unequal size."""
    rng = np.random.default_rng(seed)
    y = np.minimum(rng.permutation(rows) % (classes + 1), classes - 1)
    factors = rng.normal(size=(rows, 6)) + rng.normal(size=(classes, 6))[y] / 2
    X = factors @ rng.normal(size=(6, columns)) / 2 + rng.normal(size=(rows, columns))
    X[:, ::3] = (X[:, ::3] - 1).clip(0)
    return X.astype(np.float32), y


def refitted_gains(Z, y, fitted_on, chosen, ridge, trial_ridge):
    """Every column's gain in bits per row, from a ridge regression for each.

    The working responses and weights are those of scikit-learn's fit on the columns `fitted_on`.
    """
    weights, classes = compute_sample_weight("balanced", y), y.max() + 1
    logits, fitted = np.zeros((len(y), 1)), np.full((len(y), classes), 1 / classes)
    if fitted_on:
        model = LogisticRegression(tol=1e-9).fit(Z[:, fitted_on], y, weights / ridge)
        fitted = model.predict_proba(Z[:, fitted_on])
        logits = model.decision_function(Z[:, fitted_on]).reshape(len(y), -1)
    residuals = np.eye(classes)[y] - fitted
    curvature = (fitted * (1 - fitted)).sum(axis=1) / (classes - 1)
    if classes == 2:
        residuals, curvature = residuals[:, 1:], curvature / 2
    roots = np.sqrt(weights * curvature)[:, None]
    response = roots * (logits + residuals / curvature[:, None])

    def loss(*on_trial):
        design = roots * np.column_stack([np.ones(len(y)), Z[:, [*chosen, *on_trial]]])
        penalty = np.diag([0] + [ridge] * len(chosen) + [trial_ridge] * len(on_trial))
        beta = np.linalg.solve(design.T @ design + penalty, design.T @ response)
        return (np.square(response - design @ beta).sum() + np.vdot(beta, penalty @ beta)) / 2

    before = loss()
    gains = [-np.inf if j in chosen else before - loss(j) for j in range(Z.shape[1])]
    return np.array(gains) / len(y) / np.log(2)


@pytest.mark.parametrize(("classes", "always"), [(2, []), (4, []), (2, [5, 3])])
def test_each_pick_is_the_best_of_all_refits(device, classes, always, monkeypatch):
    # So short a list often misses the best column, which must be found all the same.
    monkeypatch.setattr("genesift.ranking.forward._SHORTLIST", 4)
    monkeypatch.setattr("genesift.ranking.score_test._FEW_PICKS", 4)
    monkeypatch.setattr("genesift_kernels.linear.newton._TOLERANCE", 1e-5)
    X, y = table(80, 90, classes)
    Z = Scaling.fit(X).apply(X).astype(float)
    Z[:, always] *= 10  # a hundredth of the penalty
    ranking = forward(X, y, 14, always=always, penalty=0.5, device=device)
    order, ridge = ranking.order.tolist(), 0.5 * 80**0.5
    for step, pick in enumerate(order):
        refit = step and 2 ** int(np.log2(step))
        ridges = ridge * max(refit / 4, 1), 4 * ridge
        gains = refitted_gains(Z, y, always + order[:refit], always + order[:step], *ridges)
        assert pick == gains.argmax()
        assert ranking.score[step] == pytest.approx(gains.max(), rel=2e-3)
    alone = refitted_gains(Z, y, always, always, ridge, 4 * ridge)
    np.testing.assert_allclose(ranking.relevance, alone[order], rtol=2e-3, atol=1e-6)


def test_sparse_and_dense_tables_agree_on_either_device(device, monkeypatch):
    monkeypatch.setattr("genesift.ranking.columns._STRETCH_CELLS", 5000)
    X, y = table(120, 400, 3)
    expected = forward(X, y, 40, device="cpu")
    found = forward(sparse.csr_array(X), y, 40, device=device)
    assert found.order.tolist() == expected.order.tolist()
    np.testing.assert_allclose(found.score, expected.score, rtol=0.02)


def test_a_pair_that_only_works_together_is_found():
    rng = np.random.default_rng(0)
    y = np.arange(400) % 2
    X = pd.DataFrame(rng.normal(size=(400, 300))).add_prefix("g")
    X["g7"] = X["g200"] + 0.7 * y + 0.1 * rng.normal(size=400)
    ranking = forward(X, y, 2)
    assert ranking.features.tolist() == ["g7", "g200"]
    assert ranking.score[1] > 20 * ranking.relevance[1]


def test_every_feature_of_a_wide_table_is_ranked_once():
    X, y = table(12, 600, 2)
    ranking = forward(X, y, depth=40)
    assert sorted(ranking.order) == list(range(600))
    assert np.isfinite(ranking.to_frame().to_numpy(float)).all()
    assert (np.diff(ranking.score[40:]) <= 0).all()


@pytest.mark.parametrize("settings", [{"penalty": 0}, {"depth": 0}, {"criterion": "mid"}])
def test_bad_settings_are_named(settings):
    with pytest.raises(InputError, match=next(iter(settings))):
        forward(*table(20, 3, 2), **settings)


def test_a_copy_of_the_best_marker_gives_way_to_a_weaker_one():
    rng = np.random.default_rng(0)
    y = np.arange(200) % 2
    X = rng.normal(size=(200, 50))
    X[:, 3] += 2 * y
    X[:, 8] = X[:, 3] + 0.05 * X[:, 8]
    X[:, 20] += y
    ranking = forward(X, y)
    assert ranking.order[1] == 20
    assert {*ranking.order[[0, -1]]} == {3, 8}
    assert ranking.score[-1] == 0
