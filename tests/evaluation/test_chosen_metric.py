import numpy as np
import pytest
from sklearn import metrics

from genesift import ifs

X = np.random.default_rng(0).normal(size=(120, 50))
Y = np.where(X[:, :3].sum(1) + np.random.default_rng(1).normal(size=120) > 1, "ill", "well")


@pytest.mark.parametrize(
    ("metric", "key", "peer"),
    [
        ("auc", "auc", metrics.roc_auc_score),
        ("average_precision", "average_precision", metrics.average_precision_score),
        (
            lambda true, called: -np.sum((true == "ill") & (called == "well")),
            "custom",
            lambda ill, chance: -metrics.confusion_matrix(ill, chance > 0.5)[1, 0],
        ),
    ],
)
def test_the_metric_chooses_the_size_and_is_estimated(metric, key, peer):
    sweep = ifs(X, Y, "bayes", metric=metric, sizes=[1, 3, 10, 50])
    expected = [peer(Y[sweep.rows] == "ill", scores[:, 0]) for scores in sweep.best.scores]
    assert sweep.curve[key].tolist() == pytest.approx(expected)
    assert sweep.best_size == [1, 3, 10, 50][np.argmax(expected)]
    assert sweep.best.metrics[key] == pytest.approx(max(expected))
    assert min(expected) < sweep.estimate <= max(expected)
    assert key in sweep.baselines["majority"]
    assert key in repr(sweep)


def test_noise_in_two_groups_has_an_interval_that_holds_zero():
    for seed in range(5):
        y = np.random.default_rng(seed).integers(2, size=120)
        low, high = ifs(X, y, "bayes", groups=np.arange(120) // 60, sizes=[5, 50]).interval
        assert low < 0 < high
