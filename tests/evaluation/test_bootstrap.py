import numpy as np
import pytest
from scipy import stats
from sklearn import metrics

from genesift.errors import InputError
from genesift.evaluation.bootstrap import Bootstrap, Resampled
from genesift.evaluation.estimate import compact_index
from genesift.evaluation.scoring import Scorer

TRUTH = np.arange(200) % 2
NAMES = np.array(list("abcde"))


def bootstrap(truth=TRUTH, metric="acc", groups=None, n_classes=2, **options):
    scorer = Scorer(truth, NAMES[:n_classes], 1 if n_classes == 2 else None, metric)
    return Bootstrap(scorer, np.arange(len(truth)), groups, **options)


def guesses(seed, n_candidates, accuracy, truth=TRUTH):
    wrong = np.random.default_rng(seed).random((n_candidates, len(truth))) > accuracy
    return np.eye(truth.max() + 1)[(truth + wrong) % (truth.max() + 1)]


def estimate(scores, **options):
    drawn = bootstrap(n_classes=scores.shape[-1], **options)
    return drawn.estimate(drawn.resample(scores))


def test_the_standard_error_is_the_binomial_one():
    found = bootstrap().resample(guesses(0, 1, 0.8))
    assert found.errors == pytest.approx(np.sqrt(found.measured * (1 - found.measured) / 200), 0.1)


@pytest.mark.parametrize("metric", ["youden", "mcc", "macro_f1", "auc"])
def test_with_tiny_classes_the_estimate_stays_at_or_below_the_peak(metric):
    truth = np.repeat(np.arange(5), [60, 30, 2, 1, 1])
    scores = guesses(0, 20, np.where(truth < 2, 0.9, 0), truth)
    measured = bootstrap(truth, metric, n_classes=5).scorer.measured(scores)
    assert estimate(scores[:1], truth=truth, metric=metric).value == measured[0]
    assert measured.min() < estimate(scores, truth=truth, metric=metric).value < measured.max()


def test_the_best_of_many_equals_is_brought_back_to_their_true_accuracy():
    scores = guesses(1, 500, 0.7)
    assert (scores.argmax(-1) == TRUTH).mean(1).max() > 0.78
    found = estimate(scores)
    assert found.value == pytest.approx(0.7, abs=0.025)
    assert found.interval[0] < 0.7 < found.interval[1]


def test_a_rule_is_scored_for_what_it_picks():
    drawn, scores = bootstrap(), guesses(2, 3, np.array([[0.6], [0.9], [0.9]]))
    found = Resampled.join([drawn.resample(scores[:1]), drawn.resample(scores[1:])])
    np.testing.assert_allclose(found.halves, drawn.resample(scores).halves)
    compact = drawn.estimate(found, compact_index(found.halves, found.errors))
    assert compact.value == pytest.approx(found.measured[1:].mean(), abs=0.02)
    assert drawn.estimate(found, np.zeros(1000, int)).value == pytest.approx(found.measured[0])


def test_copies_within_a_group_do_not_narrow_the_interval():
    scores = guesses(4, 5, 0.8)
    copied = estimate(scores.repeat(5, 1), truth=TRUTH.repeat(5), groups=np.arange(200).repeat(5))
    assert copied.interval == pytest.approx(estimate(scores).interval, abs=0.005)


@pytest.mark.parametrize("n_groups", [2, 3, 10])
def test_intervals_hold_the_truth_with_few_groups_that_differ(n_groups):
    rng, groups, held = np.random.default_rng(0), np.arange(200) * n_groups // 200, 0
    for seed in range(40):
        scores = guesses(seed, 1, rng.uniform(0.5, 0.9, n_groups)[groups])
        low, high = estimate(scores, groups=groups, cross_validated=False).interval
        held += low <= 0.7 <= high
    assert held >= 36


@pytest.mark.parametrize("right", [200, 170])
def test_a_fixed_model_gets_wilsons_interval_even_with_no_errors(right):
    scores = np.eye(3)[np.where(np.arange(200) < right, TRUTH, 2)]
    found = bootstrap(n_classes=3, cross_validated=False).intervals(scores)
    for bounds, n in (found["acc"], 200), (found["recall"]["a"], 100):
        wilson = stats.binomtest(right * n // 200, n).proportion_ci(method="wilson")
        assert bounds[0] == pytest.approx(wilson.low, abs=0.003)
        assert wilson.high - 0.001 <= bounds[1] <= wilson.high + 0.02
    assert found["recall"]["c"] is None


def test_the_gain_is_paired():
    drawn, scores = bootstrap(cross_validated=False), guesses(5, 1, 0.7)
    better = scores.copy()
    better[0, :40] = np.eye(2)[TRUTH[:40]]
    right = [(own[0].argmax(1) == TRUTH).astype(float) for own in (better, scores)]
    gain = drawn.gain(drawn.resample(better), drawn.resample(scores))
    assert gain.value == pytest.approx(np.mean(right[0] - right[1]))
    assert gain.interval == pytest.approx(stats.ttest_rel(*right).confidence_interval(), abs=0.004)


@pytest.mark.parametrize("n_classes", [2, 4])
@pytest.mark.parametrize(
    ("metric", "peer"),
    [("auc", metrics.roc_auc_score), ("average_precision", metrics.average_precision_score)],
)
def test_weighted_areas_match_scikit_learn(metric, peer, n_classes):
    rng = np.random.default_rng(0)
    truth, weights = rng.integers(n_classes, size=90), rng.integers(3, size=(3, 90), dtype=np.uint8)
    scores = rng.random((2, 90, n_classes), np.float32).round(1)
    codes = [1] if n_classes == 2 else range(n_classes)
    expected = [
        [np.mean([peer(truth == c, own[:, c], sample_weight=w) for c in codes]) for own in scores]
        for w in weights
    ]
    scorer = bootstrap(truth, metric, n_classes=n_classes).scorer
    np.testing.assert_allclose(scorer.values(scores, weights), expected, rtol=1e-12)


def test_a_function_gets_labels_and_agrees_with_the_metric_that_it_copies():
    def accuracy(true, predicted):
        assert set(true) == {"a", "b"}
        return np.mean(true == predicted)

    scores = guesses(6, 200, 0.7)
    assert estimate(scores, metric=accuracy).value == pytest.approx(0.7, abs=0.03)
    curves = bootstrap(metric=accuracy).scorer.curves(scores)
    np.testing.assert_allclose(curves["custom"], curves["acc"])
    with pytest.raises(InputError, match="one finite number"):
        estimate(scores, metric=lambda true, predicted: np.nan)
