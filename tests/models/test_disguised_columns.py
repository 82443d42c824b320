"""A feature's offset, unit or wild value must not hide it from the ranking or from a model."""

from dataclasses import replace

import numpy as np
import pytest
from scipy import sparse

from genesift import mrmr
from genesift.arrays import dense
from genesift.data.scaling import Scaling
from genesift.device import namespace
from genesift.models.base import Split
from genesift.models.inputs import scaled_blocks
from genesift.models.registry import make_model
from genesift.ranking.binning import Binning
from genesift_kernels.device import to_host
from genesift_kernels.mutual_info import gpu_packing

Y = np.arange(120) % 2


def with_wild(value, rows=(4,)):
    return lambda x: np.where(np.isin(np.arange(120), rows), value, x)


DISGUISES = {
    "offset": lambda x: x + 1e9,
    "negative offset": lambda x: x - 1e12,
    "tiny": lambda x: x * 1e-18,
    "tinier": lambda x: x * 1e-200,
    "huge": lambda x: x * 1e12,
    "wild": lambda x: with_wild(1e7)(x + 8),
    "sentinel": lambda x: with_wild(-999, (4, 7))(x + 8),
    "tiny and wild": lambda x: with_wild(1e5)(x) * 1e-9,
    "offset and a zero": lambda x: with_wild(0)(x + 1e9),
}


def table(disguise):
    X = np.random.default_rng(0).normal(size=(120, 40))
    X[:, 3] += 4.5 * Y
    X[:, 3] = DISGUISES[disguise](X[:, 3])
    return X


def split_of(X):
    return Split(X, Y, np.arange(80), np.arange(80, 120), np.array([3, 0, 1]), 2)


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize("disguise", DISGUISES)
def test_the_marker_is_ranked_first_and_used(disguise, form):
    X = form(table(disguise))
    ranking = mrmr(X, Y, top=1)
    assert ranking.order[0] == 3
    assert ranking.relevance[0] > 0.7
    split = split_of(X)
    for name in ("logistic", "knn", "svm", "bayes", "forest"):
        model = make_model(name)
        scores = model.scores(split, np.array([3]))[0]
        assert np.mean(scores.argmax(1) == Y[80:]) >= 0.92, name
        saved = model.predict(model.fit(split, 3), split.block(split.test, 3), "cpu")
        np.testing.assert_allclose(saved, scores, atol=0.01)


@pytest.mark.parametrize(("disguise", "form"), [("offset", np.asarray), ("wild", sparse.csr_array)])
def test_a_network_sees_the_marker_too(disguise, form):
    split, model = split_of(form(table(disguise))), make_model("mlp")
    scores = model.scores(split, np.array([3]))[0]
    assert np.mean(scores.argmax(1) == Y[80:]) >= 0.92
    saved = model.predict(model.fit(split, 3), split.block(split.test, 3), "cpu")
    np.testing.assert_allclose(saved, scores, atol=0.01)


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize("disguise", DISGUISES)
@pytest.mark.parametrize(
    "device", ["emulated", pytest.param("gpu", marks=pytest.mark.gpu)], indirect=True
)
def test_a_card_bins_and_scales_as_the_cpu_does(device, disguise, form, monkeypatch):
    monkeypatch.setattr(gpu_packing, "_CELLS_AT_ONCE", 3 * len(Y))
    split = split_of(form(table(disguise)))
    rows, names = np.random.default_rng(0).permutation(len(Y))[:100], range(split.X.shape[1])
    for binning in Binning(), Binning(binning="quantile", bins=5):
        found, expected = (
            binning.planes(split.X, rows, names, xp) for xp in (namespace(device), np)
        )
        for part, reference in zip(found, expected, strict=True):
            np.testing.assert_array_equal(to_host(part), reference)
    found, expected = (scaled_blocks(replace(split, device=d), 3) for d in (device, "cpu"))
    for part, reference in zip(found, expected, strict=True):
        np.testing.assert_allclose(part.get(), dense(reference), rtol=1e-4, atol=1e-4)


def test_a_tiny_unit_does_not_hide_a_column_that_is_mostly_zero():
    X = sparse.csr_array(np.array([[0.0], [0], [0], [2], [4]]) * 1e-30)
    scaled = Scaling.fit(X, repair=True).apply(X).toarray().ravel()
    np.testing.assert_allclose(scaled, np.arcsinh([0, 0, 0, 0.5, 1]) / np.arcsinh(1), rtol=1e-6)


def test_rounding_is_not_blown_up():
    X = np.array([[0.3], [0.1 + 0.2]] * 5)
    assert np.abs(Scaling.fit(X, repair=True).apply(X)).max() < 1e-6


def test_ordinary_and_mostly_zero_columns_are_cut_at_their_mean_and_deviation():
    rng = np.random.default_rng(1)
    rare = with_wild(1e6)(rng.exponential(size=120) * (rng.random(120) < 0.3))
    X = np.column_stack([rng.normal(size=120), rng.lognormal(size=120), rare])
    edges = Binning()._sd_edges(X, np.arange(120), np)
    np.testing.assert_allclose(edges[:, 1], X.mean(0) + X.std(0, ddof=1) / 2, rtol=1e-12)
    assert not len(Scaling.fit(X, repair=True).repairs.columns)


@pytest.mark.parametrize("name", ["knn", "svm", "bayes"])
def test_a_model_stored_without_repairs_is_refitted_without(name):
    model, split = make_model(name), split_of(table("offset"))
    state = {key: array for key, array in model.fit(split, 3).items() if key != "repair"}
    before = model.scores(replace(split, repair=False), np.array([3]))[0]
    assert np.mean(before.argmax(1) == Y[80:]) < 0.75
    np.testing.assert_array_equal(model.predict(state, split.block(split.test, 3), "cpu"), before)
