import numpy as np
import pytest

from genesift import ifs
from genesift.evaluation.estimate import best_index, compact_index
from genesift.options.sweep import Search
from genesift.sweep.sizes import first_pass, largest_size, second_pass


def test_the_first_pass_ends_with_all_features():
    assert first_pass(25, 10).tolist() == [10, 20, 25]
    assert first_pass(20, 10).tolist() == [10, 20]
    assert first_pass(3, 10).tolist() == [3]
    assert first_pass(25, None).tolist() == [1, 2, 3, 4, 6, 8, 12, 16, 24, 25]
    assert first_pass(1, None).tolist() == [1]


def test_the_second_pass_takes_single_steps_around_the_best():
    sizes = first_pass(1000, 10)
    tried = np.union1d(sizes, second_pass(sizes, sizes.tolist().index(330), 10))
    assert tried[(tried >= 270) & (tried <= 390)].tolist() == [270, *range(280, 381), 390]
    assert len(second_pass(first_pass(25, 10), 0, 10)) == 22


def test_the_second_pass_stays_small_on_a_coarse_grid():
    sizes = first_pass(20000, None)
    finer = second_pass(sizes, sizes.tolist().index(4096), None)
    assert 0 < len(finer) <= 8
    assert finer.min() > 3072
    assert finer.max() < 6144
    assert len(second_pass(first_pass(20000, 2000), 3, 2000)) <= 100


def test_best_and_compact_sizes():
    curve = np.array([0.70, 0.90, 0.905, 0.91])
    assert (best_index(curve), compact_index(curve, 0.02)) == (3, 1)


def test_ties_go_to_fewer_features_even_after_rounding():
    assert best_index(np.array([0.2, 0.3, 0.1 + 0.2, 0.3])) == 1


@pytest.mark.parametrize(
    ("options", "shape", "largest"),
    [
        ({}, (60, 450_000), 10_000),
        ({}, (300, 450_000), 30_000),
        ({}, (38, 7_129), 7_129),
        ({}, (7_570, 22_639), 22_639),
        ({"max_size": 10**6}, (60, 450_000), 450_000),
        ({"step": 10}, (60, 450_000), 450_000),
        ({"sizes": (5, 20_000)}, (60, 450_000), 20_000),
    ],
)
def test_only_a_default_search_stops_at_what_the_rows_support(options, shape, largest):
    assert largest_size(Search(**options), n_rows=shape[0], n_features=shape[1]) == largest


def test_a_sweep_says_where_it_stopped_and_an_option_goes_on():
    X, y = np.random.default_rng(0).normal(size=(20, 10_050)), np.arange(20) % 2
    stopped, whole = (ifs(X, y, "bayes", folds=2, max_size=most) for most in (None, 10_050))
    assert (stopped.curve["size"].max(), whole.curve["size"].max()) == (10_000, 10_050)
    assert stopped.ranking["feature"].equals(whole.ranking["feature"][:10_000])
    assert any("top 10,000 of 10,050" in n and "--max-size" in n for n in stopped.notices)
    assert not any("--max-size" in notice for notice in whole.notices)
