import numpy as np

from genesift.evaluation.estimate import best_index, compact_index
from genesift.sweep.sizes import first_pass, second_pass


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
