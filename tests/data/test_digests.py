import numpy as np
import pytest
from scipy import sparse

from genesift.arrays import dense
from genesift.data.digests import Digests

TABLES = {
    "wide": lambda rng, n: rng.normal(size=(n, 50)),
    "narrow": lambda rng, n: rng.normal(size=(n, 4)),
    "genotypes": lambda rng, n: rng.binomial(2, 0.2, (n, 300)),
    "one factor": lambda rng, n: rng.normal(size=(n, 1)) + 0.01 * rng.normal(size=(n, 60)),
    "few binary": lambda rng, n: rng.integers(2, size=(n, 8)),
    "alike binary": lambda rng, n: rng.integers(2, size=(n, 1)) ^ (rng.random((n, 30)) < 0.1),
    "binary and age": lambda rng, n: np.c_[rng.integers(2, size=(n, 6)), rng.integers(70, size=n)],
    "mutations": lambda rng, n: rng.random((n, 400)) < 0.01,
}


def tables(kind, seed=0, n_rows=80):
    rng = np.random.default_rng(seed)
    return (TABLES[kind](rng, n_rows).astype(float) for _ in range(2))


def known(train, new, n_present=None):
    width = train.shape[1]
    is_present = np.arange(width) < (n_present or width)
    digests = Digests.of(train, np.arange(width), 4)
    return np.flatnonzero(
        digests.recognise(new[:, np.flatnonzero(is_present)], is_present)
    ).tolist()


@pytest.mark.parametrize("kind", TABLES)
def test_rows_that_are_equal_by_chance_are_new(kind):
    for seed in range(3):
        train, new = tables(kind, seed)
        assert known(train, new) == known(train, new, n_present=4) == []


@pytest.mark.parametrize("kind", TABLES)
def test_the_whole_table_is_known_in_any_order(kind):
    train, _ = tables(kind)
    assert known(train, train[::-1]) == list(range(80))


@pytest.mark.parametrize("kind", ["wide", "narrow", "genotypes", "one factor"])
def test_one_training_row_is_found_among_new_ones(kind):
    train, new = tables(kind)
    new[7] = train[3]
    assert known(train, new) == [7]


@pytest.mark.parametrize("decimals", [1, 3])
def test_rounded_rows_are_found(decimals):
    train, new = tables("wide")
    new[:5] = train[:5]
    assert known(train, new.round(decimals)) == [0, 1, 2, 3, 4]


def test_the_models_own_columns_are_enough():
    train, new = tables("wide")
    new[:5] = train[:5]
    assert known(train, new, n_present=4) == [0, 1, 2, 3, 4]


def test_gaps_repeats_and_sparse_storage_change_nothing():
    train, new = (np.where(table > 0, table, 0) for table in tables("wide"))
    train[::3, ::4] = np.nan
    new[:2] = train[:2]
    twice = sparse.csr_array(np.vstack([train, train]))
    assert known(twice, sparse.csr_array(new)) == known(dense(twice), new) == [0, 1]


def test_a_digest_gives_no_single_column():
    train, _ = tables("wide")
    weights = Digests.of(train, np.arange(50), 5).weights
    assert np.count_nonzero(weights, axis=0).min() >= 2
    assert weights.shape[1] <= 25
