import numpy as np
import pytest

from genesift.evaluation.estimate import Bootstrap, winner_estimate

TRUTH = np.arange(200) % 2


def resample(predicted, truth=TRUTH, units=None):
    units = np.arange(len(truth)) if units is None else units
    return Bootstrap(truth, units, 2, 1, "acc", seed=0).resample(np.asarray(predicted))


def guesses(seed, n_candidates, accuracy):
    wrong = np.random.default_rng(seed).random((n_candidates, len(TRUTH))) > accuracy
    return TRUTH ^ wrong


def test_one_candidate_keeps_its_score_and_the_binomial_error():
    predicted = guesses(0, 1, 0.8)
    accuracy = (predicted == TRUTH).mean()
    resampled = resample(predicted)
    assert resampled.estimate().value == pytest.approx(accuracy, abs=0.005)
    binomial = np.sqrt(accuracy * (1 - accuracy) / len(TRUTH))
    assert resampled.standard_error(0) == pytest.approx(binomial, rel=0.1)


def test_the_best_of_many_equals_is_brought_back_to_their_true_accuracy():
    predicted = guesses(1, 500, 0.7)
    assert (predicted == TRUTH).mean(1).max() > 0.78
    estimate = resample(predicted).estimate()
    assert estimate.value == pytest.approx(0.7, abs=0.025)
    assert estimate.interval[0] < 0.7 < estimate.interval[1]


def test_the_winner_is_corrected_as_if_all_models_were_one_curve():
    first, second = guesses(2, 30, 0.7), guesses(3, 30, 0.72)
    together = resample(np.vstack([first, second])).estimate()
    assert winner_estimate({"a": resample(first), "b": resample(second)}) == together


def test_copies_within_a_group_do_not_narrow_the_interval():
    predicted = guesses(4, 5, 0.8)
    copied = resample(predicted.repeat(5, 1), TRUTH.repeat(5), np.arange(200).repeat(5))
    assert copied.estimate().interval == pytest.approx(resample(predicted).estimate().interval)
