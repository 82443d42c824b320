import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from genesift import InputError, ifs
from genesift.models.fitted import Fitted

Y = np.arange(60) % 2


def logs(seed, y=Y):
    values = np.random.default_rng(seed).normal(8, 1, (len(y), 24))
    values[:, :2] += 6 * y[:, None]
    return pd.DataFrame(values).add_prefix("g")


def counts(seed, depth=1):
    means = np.random.default_rng(0).lognormal(3, 1.5, 80) * np.ones((60, 1))
    means[:, 0] = np.where(Y, 200, 50)
    rng = np.random.default_rng(seed)
    return pd.DataFrame(rng.poisson(depth * means * rng.uniform(0.5, 2, (60, 1)))).add_prefix("g")


def trained(X, folder=None, **options):
    fitted = ifs(X, Y, "logistic", sizes=[2], folds=3, device="cpu", **options).best.fitted
    if folder is None:
        return fitted
    fitted.save(str(folder / "model.h5"))
    return Fitted.load(folder / "model.h5")


@pytest.fixture(scope="module")
def of_logs(tmp_path_factory):
    return trained(logs(0), tmp_path_factory.mktemp("logs"))


@pytest.fixture(scope="module")
def of_counts(tmp_path_factory):
    return trained(counts(0), tmp_path_factory.mktemp("counts"))


@pytest.mark.parametrize(
    "changed",
    [
        lambda X: 2**X,
        lambda X: X * np.log10(2),
        lambda X: (X - X.mean()) / X.std(),
        lambda X: X[["g0", "g1"]] * 0.5,
        lambda X: X.assign(g0=1000 * X["g0"]),
        lambda X: 2 ** X[["g0", "g1"]][:1],
    ],
)
def test_another_scale_is_refused(of_logs, changed):
    with pytest.raises(InputError, match=r"trained on logs.*'g[01]' is around"):
        of_logs.predict(changed(logs(1)))
    assert len(of_logs.predict(changed(logs(1)), scale="log"))


def test_logs_are_refused_by_a_model_of_intensities():
    with pytest.raises(InputError, match="look like logs"):
        trained(2 ** logs(0)).predict(logs(1))


@pytest.mark.parametrize("y", [np.ones(40, int), np.zeros(40, int), np.ones(1, int), Y[:3]])
def test_any_mix_of_classes_is_predicted(of_logs, y):
    for seed in range(1, 10):
        assert (of_logs.predict(logs(seed, y)) == y).mean() > 0.9


@pytest.mark.parametrize(
    "draw",
    [
        lambda rng, shape: rng.choice([-2, 0, 2], shape, p=[0.3, 0.55, 0.15]),
        lambda rng, shape: rng.binomial(2, 0.1, shape),
        lambda rng, shape: rng.normal(rng.choice([2, 12], shape, p=[0.7, 0.3]), 0.3),
        lambda rng, shape: rng.standard_cauchy(shape),
        lambda rng, shape: rng.lognormal(0, 3, shape) * (rng.random(shape) < 0.3),
    ],
)
@pytest.mark.parametrize("width", [2, 40])
def test_new_rows_of_the_training_kind_are_predicted(draw, width):
    rng = np.random.default_rng(0)
    fitted = trained(draw(rng, (60, width)), groups="none")
    for n_rows in (3, 12, 20, 60, 500) * 3:
        assert len(fitted.predict(draw(rng, (n_rows, width)))) == n_rows


def test_only_the_models_columns_are_needed(of_logs):
    X, expected = logs(1), of_logs.predict_proba(logs(1))
    spoilt = X.assign(g5=np.nan, g6="text", g7=np.inf, g8=["n.d.", *range(59)])
    for other in (X[["g1", "g0"]], spoilt, X * (np.arange(24) < 2)):
        np.testing.assert_array_equal(of_logs.predict_proba(other), expected)
    with pytest.raises(InputError, match="missing columns: 'g1'"):
        of_logs.predict(X.drop(columns="g1"))
    with pytest.raises(InputError, match="row 0, column 'g0' holds inf"):
        of_logs.predict(X.assign(g0=np.inf))


def test_a_gap_gets_the_training_median(tmp_path):
    X = logs(0)
    X.loc[:2, "g0"] = np.nan
    fitted, new = trained(X, tmp_path), logs(1)[:1]
    np.testing.assert_array_equal(
        fitted.predict_proba(new.assign(g0=np.nan)),
        fitted.predict_proba(new.assign(g0=X["g0"].median())),
    )


def test_depth_changes_no_call(of_counts):
    X, expected = counts(1), of_counts.predict_proba(counts(1))
    for factor in (0.25, 0.037, 1e6 / X.sum(axis=1).to_numpy()[:, None]):
        np.testing.assert_allclose(of_counts.predict_proba(X * factor), expected, atol=1e-4)
    for other in (counts(1, depth=0.2), X.iloc[:, :-5]):
        assert (of_counts.predict(other) == Y).mean() > 0.95
    positional = trained(sparse.csr_array(counts(0)))
    np.testing.assert_allclose(positional.predict_proba(X.to_numpy()), expected, atol=0.01)


def test_a_model_of_counts_needs_counts_and_their_depth(of_counts):
    X = counts(1)
    for whole in (X, counts(1, depth=0.05)):
        with pytest.raises(InputError, match="look like logs"):
            of_counts.predict(np.log2(1 + whole).round(3))
    with pytest.raises(InputError, match="trained on counts"):
        of_counts.predict(X / np.random.default_rng(0).lognormal(0, 1, 80))
    with pytest.raises(InputError, match="depth over 80 columns"):
        of_counts.predict(X[of_counts.features])


def test_indicators_are_made_again(tmp_path):
    X = logs(0, 0 * Y).assign(site=np.where(Y, "north", np.tile(["east", "east", "west"], 20)))
    fitted = trained(X, tmp_path, keep="site")
    assert fitted.features[0] == "site=north"
    assert fitted.predict(X[:2].assign(site=["north ", "east"])).tolist() == [1, 0]
