import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from genesift.data.groups import Groups, find_groups, near_copies, subject_columns


def repeated(seed, n_subjects=30, each=3, width=100, noise=0.3):
    """Noise in which subjects repeat, in random order: values, classes and subjects."""
    rng = np.random.default_rng(seed)
    subjects = rng.permutation(np.repeat(np.arange(n_subjects), each))
    own = rng.normal(size=(n_subjects, width))[subjects]
    return own + noise * rng.normal(size=own.shape), subjects % 2, subjects


def same_parts(found, expected):
    return (pd.factorize(found)[0] == pd.factorize(np.asarray(expected))[0]).all()


@pytest.mark.parametrize(
    "name", ["PatientID", "subject no.", "pid", "Mouse_ID", "case", "患者编号"]
)
def test_a_name_is_enough(name):
    X, y, subjects = repeated(0, noise=100)
    found = find_groups(X, y, None, pd.DataFrame({name: subjects, "patient_sex": subjects % 3}))
    assert same_parts(found.codes, subjects)
    assert found.columns == (name,)
    assert found.description == f"30 groups, by column {name!r}"


@pytest.mark.parametrize(
    ("n_subjects", "each", "noise"), [(30, 3, 2), (12, 2, 1.2), (20, 15, 1), (8, 20, 1.5)]
)
def test_likeness_is_enough(n_subjects, each, noise):
    X, y, subjects = repeated(1, n_subjects, each, noise=noise)
    X[np.random.default_rng(0).random(X.shape) < 0.05] = np.nan
    notes = pd.DataFrame({"ikä": subjects // 2, "koehenkilö": [f"K{s}" for s in subjects]})
    found = find_groups(X * np.logspace(-9, 9, 100), y, None, notes)
    assert same_parts(found.subjects, subjects)
    assert found.columns == ("koehenkilö",)


@pytest.mark.parametrize(
    "form", ["{s}_{i}", "M{s}rep{i}", "v{i}-P{s}", "a_{s}_d{i}_x", "s{i}.P{s}.L1", "{s} ({i})"]
)
def test_stems_of_ids(form):
    X, y, subjects = repeated(2, noise=1.5)
    ids = [form.format(s=s, i=i) for i, s in enumerate(subjects)]
    assert same_parts(find_groups(X, y, ids).subjects, subjects)
    assert find_groups(repeated(3, noise=100)[0], y, ids) is None


@pytest.mark.parametrize("form", ["P{s:02}{i}", "{s:03}{i:02}"])
def test_stems_with_no_mark(form):
    X, y, subjects = repeated(2, noise=1.5)
    visits = pd.Series(subjects).groupby(subjects).cumcount()
    ids = [form.format(s=s, i=i) for s, i in zip(subjects, visits, strict=True)]
    assert same_parts(find_groups(X, y, ids).subjects, subjects)


def test_found_groups_are_numbered_as_named_ones():
    X, y, subjects = repeated(2, 20, 15, noise=1)
    visits = pd.Series(subjects).groupby(subjects).cumcount()
    found = find_groups(X, y, [f"M{s}_{i}" for s, i in zip(subjects, visits, strict=True)])
    np.testing.assert_array_equal(found.codes, Groups.given([f"M{s}" for s in subjects]).codes)


def test_a_clustering_under_any_name_is_no_group():
    rng = np.random.default_rng(0)
    clusters = rng.integers(15, size=300)
    X = rng.normal(rng.normal(0, 2, (15, 50))[clusters])
    assert find_groups(X, np.arange(300) % 2, None, pd.DataFrame({"Gruppe": clusters})) is None


def test_barcodes_and_copies_are_joined():
    X = np.random.default_rng(0).normal(size=(12, 20))
    X[11] = X[0]
    ids = [f"TCGA-AB-{i // 2:04}-{i % 2}1A" for i in range(12)]
    found = find_groups(X, np.arange(12) % 2, ids)
    assert same_parts(found.subjects, np.arange(12) // 2)
    assert same_parts(found.codes, np.arange(12) // 2 % 5)


def test_a_row_with_no_subject_stands_alone():
    X, y, _ = repeated(0, 4, 2, noise=100)
    notes = pd.DataFrame({"donor": ["a", "a ", None, None, "", "", "b", "c"]})
    assert same_parts(find_groups(X, y, None, notes).codes, [0, 0, 1, 2, 3, 4, 5, 6])
    assert Groups.given(notes["donor"].fillna(""), "donor").count == 5


@pytest.mark.parametrize(
    ("width", "noise"), [(3, 0), (4, 0.002), (10, 0.05), (100, 0.3), (500, 0.8), (5000, 0)]
)
@pytest.mark.parametrize("each", [2, 4])
def test_copies_need_no_names(width, noise, each):
    X, y, subjects = repeated(4, each=each, width=width, noise=noise)
    found = find_groups(X, y)
    assert same_parts(found.codes, subjects)
    assert found.subjects is None


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize(("width", "n_copied"), [(12, 100), (300, 3), (3000, 3)])
def test_copies_among_genotypes(form, width, n_copied):
    rng = np.random.default_rng(5)
    rows = np.r_[:100, :n_copied]
    X = rng.binomial(2, 0.3, (100, width)).astype(np.float32)[rows]
    assert same_parts(find_groups(form(X), rows % 2).codes, rows)


def test_counts_sequenced_twice_at_other_depths():
    rng = np.random.default_rng(6)
    rates = np.repeat(rng.lognormal(4, 1, 400) * rng.lognormal(0, 0.6, (30, 400)), 2, axis=0)
    X = rng.poisson(rates * rng.uniform(0.3, 3, (60, 1))).astype(float)
    assert same_parts(find_groups(X, np.arange(60) // 30).codes, np.arange(60) // 2)


def test_a_long_table_is_searched_in_blocks(monkeypatch):
    monkeypatch.setattr(near_copies, "_DISTANCES", 1)
    X, y, subjects = repeated(7, 1500, 2, width=20, noise=0.05)
    found = find_groups(X, y)
    assert 1500 <= found.count <= 1505
    assert pd.Series(subjects).groupby(found.codes).nunique().max() == 1


def flipped(rng, n):
    return rng.integers(2, size=(3, 40))[np.arange(n) % 3] ^ (rng.random((n, 40)) < 0.03)


def scores_with_families(rng, n):
    X = rng.exponential(size=(n, 200)) * (rng.random((n, 200)) < 0.15)
    X[1:4] = X[0]
    return X


INDEPENDENT = {
    "one column": lambda rng, n: rng.normal(size=(n, 1)),
    "two columns": lambda rng, n: rng.normal(size=(n, 2)),
    "rounded": lambda rng, n: rng.normal(size=(n, 3)).round(1),
    "few binary": lambda rng, n: rng.integers(2, size=(n, 7)),
    "rare binary": lambda rng, n: rng.random((n, 25)) < 0.05,
    "linked binary": flipped,
    "genotypes": lambda rng, n: rng.binomial(2, rng.uniform(0.02, 0.5, 60), (n, 60)),
    "haplotypes": lambda rng, n: rng.integers(2, size=(8, 60))[rng.integers(8, size=(2, n))].sum(0),
    "shallow cells": lambda rng, n: rng.poisson(rng.lognormal(-3, 1.2, (n, 1)), (n, 300)),
    "heavy tails": lambda rng, n: rng.standard_cauchy((n, 6)),
    "one factor": lambda rng, n: rng.normal(size=(n, 1)) + rng.normal(0, 0.01, (n, 50)),
    "clusters": lambda rng, n: rng.normal(rng.normal(0, 2, (6, 50))[np.arange(n) % 6]),
    "tight classes": lambda rng, n: rng.normal(rng.normal(0, 50, (2, 50))[np.arange(n) % 2]),
    "constant": lambda rng, n: np.ones((n, 4)),
    "gene families": scores_with_families,
}


@pytest.mark.parametrize("kind", INDEPENDENT)
@pytest.mark.parametrize("n", [60, 400])
def test_independent_rows_have_no_groups(kind, n):
    rng, rows = np.random.default_rng(n), np.arange(n)
    notes = {"sex": rows % 2, "case": rows % 2, "phase": rows % 3, "Gruppe": rows % 6}
    notes |= {"age": rng.integers(20, 80, n), "leiden": rows % 12}
    X = INDEPENDENT[kind](rng, n).astype(float)
    assert find_groups(X, rows % 2, [f"S_{i}" for i in rows], pd.DataFrame(notes)) is None


def test_a_subjects_number_is_found_amid_counts():
    X, y, subjects = repeated(9, noise=1, width=300)
    table = np.insert(np.rint(50 * 2**X), 150, subjects + 1, axis=1)
    assert subject_columns(table, y, range(301)) == [150]


def test_each_class_may_number_its_subjects_from_one():
    X, y, subjects = repeated(10, noise=1)
    assert subject_columns(np.column_stack([X, subjects // 2 + 1]), y, range(101)) == [100]


def test_numbers_of_subjects_are_told_from_measurements():
    X, y, subjects = repeated(8, noise=1, width=20)
    rng = np.random.default_rng(0)
    marker, age = 15 * y + rng.integers(15, size=90), rng.integers(30, 60, 30)[subjects]
    table = np.column_stack([marker, 1000 + 7 * subjects, age, y, X, rng.permutation(subjects)])
    names = ["CD4", "Nr", "age", "case", *(f"g{i}" for i in range(20)), "patient"]
    assert subject_columns(table, y, names) == [1, 24]
