"""Noise in any disguise scores chance or is refused, and honest tables are left alone."""

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from genesift import InputError, ifs, mrmr
from genesift.arrays import dense
from genesift.data.depth import level_depth
from genesift.data.kinds import detect_scale
from genesift.data.memory import as_dataset

N = 120
CHANCE = 0.3
"""Three standard errors of J in 120 rows. Every leak here gives over 0.6."""


def estimate(X, y=None, model="forest", **options):
    return ifs(
        X, y, model, sizes=[3, min(20, X.shape[1] - 2)], folds=4, device="cpu", **options
    ).estimate


def word(rng):
    return "".join(rng.choice(list("bcdfghklmzäøжш"), 6))


def noise(rng, n_rows=N):
    table = pd.DataFrame(rng.normal(8, 1, (n_rows, 30))).add_prefix(word(rng))
    return table.assign(label=np.arange(n_rows) * 2 // n_rows)


def with_column(table, values, rng):
    table = table.copy()
    table.insert(rng.integers(table.shape[1] + 1), word(rng), values)
    return table


def shuffled(table, rng):
    return table.sample(frac=1, random_state=rng).reset_index(drop=True)


def counts(rng, depths, n_genes=200):
    return rng.poisson(np.outer(depths, rng.lognormal(1.5, 1.5, n_genes))).astype(float)


def counter(rng):
    numbers = np.sort(rng.choice(2 * N, N, replace=False)) + rng.choice([1, 5000])
    return shuffled(with_column(noise(rng), numbers, rng), rng)


def accessions(rng):
    return shuffled(with_column(noise(rng), np.sort(rng.choice(10**6, N)), rng), rng)


def sparse_counter(rng):
    numbers = np.sort(rng.choice(999, N, replace=False))
    return shuffled(with_column(noise(rng), numbers, rng), rng)


def uneven_subjects(rng):
    table = noise(rng).loc[np.arange(N).repeat(rng.integers(1, 8, N))]
    table.iloc[:, :-1] += rng.normal(0, 0.8, (len(table), 30))
    return shuffled(with_column(table, rng.choice(10**5, N)[table.index], rng), rng)


def tube_numbers(rng):
    table = pd.DataFrame(rng.integers(0, 5000, (N, 6))).assign(label=np.arange(N) // 60)
    return shuffled(with_column(table, 7000 * table["label"] + 10 * np.arange(N), rng), rng)


def pasted_twice(rng):
    return shuffled(pd.concat([noise(rng)] * 2), rng)


def subjects(rng):
    table = noise(rng).loc[np.arange(N).repeat(3)]
    table.iloc[:, :-1] += rng.normal(0, 0.3, (3 * N, 30))
    ids = table.index if rng.random() < 0.5 else word(rng) + table.index.astype(str)
    return shuffled(with_column(table, ids, rng), rng)


def recoded(rng):
    table = noise(rng)
    return with_column(table, rng.normal(size=2)[table["label"]], rng)


def one_hot(rng):
    table = noise(rng).assign(label=np.arange(N) % 3)
    for name in range(3):
        table = with_column(table, table["label"] == name, rng)
    return table


def shallow(rng):
    labels = rng.permutation(N) % 2
    values = counts(rng, np.where(labels, rng.uniform(0.1, 0.4), 1))
    return with_column(pd.DataFrame(values).assign(label=labels), rng.integers(20, 90, N), rng)


@pytest.mark.parametrize(
    "disguise",
    [
        counter,
        accessions,
        tube_numbers,
        pasted_twice,
        subjects,
        recoded,
        one_hot,
        shallow,
        sparse_counter,
        uneven_subjects,
    ],
)
@pytest.mark.parametrize("seed", range(3))
def test_disguised_noise_scores_chance_or_is_refused(disguise, seed):
    table = disguise(np.random.default_rng(seed))
    if disguise is recoded:
        with pytest.raises(InputError, match="recodes the label"):
            estimate(table)
    else:
        assert estimate(table) < CHANCE


@pytest.mark.parametrize("model", ["logistic", "bayes", "forest"])
@pytest.mark.parametrize("form", ["whole", "estimated", "sparse"])
def test_depth_is_no_signal(model, form):
    rng = np.random.default_rng(0)
    y = np.arange(N) % 2
    X = counts(rng, np.where(y, 0.3, 1))
    X = {"whole": X, "estimated": X * rng.uniform(0.9, 1.1, X.shape), "sparse": sparse.csr_array(X)}
    assert estimate(X[form], y, model) < CHANCE < 0.6 < estimate(X[form], y, model, scale="none")


def test_a_marker_survives_unequal_depth():
    y = np.arange(N) % 2
    rng = np.random.default_rng(0)
    depths = np.where(y, 0.3, 1) * rng.uniform(0.5, 2, N)
    X = counts(rng, depths)
    X[:, 7] = rng.poisson(depths * np.where(y, 200, 50))
    assert mrmr(X, y, 1).order.tolist() == [7]
    assert estimate(X, y, "logistic") > 0.9


@pytest.mark.parametrize("form", [np.array, sparse.csr_array])
def test_thinning_levels_the_training_rows_and_no_others(form):
    y, train = np.arange(400) % 2, np.arange(300)
    X = counts(np.random.default_rng(0), np.where(y, 0.25, 1))
    thinned = form(X)
    level_depth(thinned, np.ones(200, bool), y, train, seed=0)
    thinned = dense(thinned)
    np.testing.assert_array_equal(thinned[300:], X[300:])
    deep, low = thinned[:300:2], thinned[1:300:2]
    assert deep.sum() == pytest.approx(low.sum(), rel=0.02)
    assert (deep == 0).mean() == pytest.approx((low == 0).mean(), abs=0.01)


def test_test_rows_shape_no_preparation():
    rng = np.random.default_rng(0)
    y, train = np.arange(60) % 2, np.arange(40)
    X = counts(rng, np.where(y, 0.5, 1))
    X[rng.random(X.shape) < 0.05] = np.nan
    steps, other = as_dataset(X, y).steps, X.copy()
    other[40:] = 9 * other[40:, ::-1]
    first, second = steps.fit(X, y, train, 0), steps.fit(other, np.r_[y[:40], 1 - y[40:]], train, 0)
    np.testing.assert_array_equal(first[1][:40], second[1][:40])


RNG = np.random.default_rng(0)
DEPTHS = RNG.uniform(0.5, 2, 60)


@pytest.mark.parametrize(
    ("values", "scale"),
    [
        (counts(RNG, DEPTHS), "counts"),
        (counts(RNG, DEPTHS / 50, 2000), "counts"),
        (counts(RNG, DEPTHS, 30), "counts"),
        (counts(RNG, DEPTHS) / 4, "counts"),
        (RNG.poisson(0.3 * np.outer(DEPTHS, np.ones(300))), "counts"),
        (counts(RNG, DEPTHS / 50, 500) * RNG.uniform(0.8, 1.2, (60, 500)), "counts"),
        (np.log2(1 + counts(RNG, DEPTHS)), "log"),
        (np.rint(np.log2(1 + counts(RNG, 100 * DEPTHS))), "log"),
        (RNG.normal(size=(60, 200)), "log"),
        (RNG.lognormal(6, 1, (60, 200)), "linear"),
        (counts(RNG, DEPTHS) * RNG.lognormal(-2, 1, 200), "linear"),
        (np.rint(RNG.normal(300, 500, (60, 200))), "linear"),
        (np.rint(RNG.lognormal(18, 1, (60, 200))) * (RNG.random((60, 200)) < 0.8), "linear"),
        (RNG.binomial(2, 0.3, (60, 200)), "none"),
        (RNG.integers(1, 8, (60, 200)), "none"),
        (RNG.choice([-2, 0, 2], (60, 200)), "none"),
        (RNG.integers(0, 200, (60, 8)), "none"),
    ],
)
def test_the_kind_of_values(values, scale):
    assert detect_scale(values.astype(float)) == scale


def test_days_of_survival_are_no_classes():
    rng = np.random.default_rng(0)
    with pytest.raises(InputError, match="classes are needed"):
        mrmr(rng.normal(size=(1000, 3)), rng.exponential(300, 1000).astype(int))


def marker(rng, y):
    return np.column_stack([5 * y + rng.random(N), rng.normal(size=(N, 20))])


@pytest.mark.parametrize(
    "honest",
    [
        marker,
        lambda rng, y: rng.binomial(2, 0.3, (N, 300)),
        lambda rng, y: rng.integers(2, size=(N, 6)),
        lambda rng, y: np.column_stack([rng.integers(20, 90, N), rng.normal(size=(N, 20))]),
        lambda rng, y: np.column_stack([rng.normal(3300, 900, N).round(), rng.random((N, 20))]),
        lambda rng, y: rng.normal(size=(N, 40)).argsort(axis=0),
        lambda rng, y: counts(rng, np.ones(N), 3000),
    ],
)
def test_honest_columns_stay_and_rows_stand_alone(honest):
    y = np.arange(N) % 2
    X = honest(np.random.default_rng(0), y)
    data = as_dataset(X, y)
    assert (data.values.shape, data.groups) == (X.shape, None)
