import numpy as np
import pytest
from sklearn import metrics as reference

from genesift.evaluation.metrics import Tally, curves, evaluate


def predictions(seed, n_classes, n_rows=80):
    rng = np.random.default_rng(seed)
    truth = np.resize(np.arange(n_classes), n_rows)
    truth[rng.random(n_rows) < 0.4 * (np.arange(n_rows) >= n_classes)] = 0
    # Few distinct scores, so that ties are common.
    scores = rng.integers(1, 5, (n_rows, n_classes)) + np.eye(n_classes)[truth]
    return truth, (scores / scores.sum(1, keepdims=True)).astype(np.float32)


@pytest.mark.parametrize("positive", [0, 1])
@pytest.mark.parametrize("seed", range(5))
def test_two_classes_match_scikit_learn(seed, positive):
    truth, scores = predictions(seed, 2)
    called = scores.argmax(1)
    found = evaluate(truth, scores, np.array(["a", "b"]), positive)
    recall = reference.recall_score(truth, called, average=None)
    assert found.pop("recall") == pytest.approx({"a": recall[0], "b": recall[1]})
    assert found == pytest.approx(
        {
            "sn": recall[positive],
            "sp": recall[1 - positive],
            "acc": reference.accuracy_score(truth, called),
            "mcc": reference.matthews_corrcoef(truth, called),
            "youden": recall.sum() - 1,
            "auc": reference.roc_auc_score(truth == positive, scores[:, positive]),
            "f1": reference.f1_score(truth, called, pos_label=positive),
            "precision": reference.precision_score(truth, called, pos_label=positive),
            "macro_f1": reference.f1_score(truth, called, average="macro"),
            "weighted_f1": reference.f1_score(truth, called, average="weighted"),
        }
    )


@pytest.mark.parametrize("seed", range(5))
def test_many_classes_match_scikit_learn(seed):
    truth, scores = predictions(seed, 5)
    called = scores.argmax(1)
    found = {name: values[0] for name, values in curves(truth, scores[None], None).items()}
    tables = reference.multilabel_confusion_matrix(truth, called)
    assert found == pytest.approx(
        {
            "sn": reference.recall_score(truth, called, average="macro"),
            "sp": np.mean(tables[:, 0, 0] / tables[:, 0].sum(1)),
            "acc": reference.accuracy_score(truth, called),
            "mcc": reference.matthews_corrcoef(truth, called),
            "youden": reference.balanced_accuracy_score(truth, called, adjusted=True),
            "auc": reference.roc_auc_score(truth, scores, multi_class="ovr"),
            "f1": reference.f1_score(truth, called, average="macro"),
            "precision": reference.precision_score(truth, called, average="macro"),
            "macro_f1": reference.f1_score(truth, called, average="macro"),
            "weighted_f1": reference.f1_score(truth, called, average="weighted"),
        }
    )


def test_weights_count_rows_that_many_times():
    truth, scores = predictions(0, 3)
    called = scores.argmax(1)
    weights = np.random.default_rng(1).integers(0, 4, (6, len(truth))).astype(np.float32)
    expected = [reference.matthews_corrcoef(truth, called, sample_weight=w) for w in weights]
    assert Tally(called[None], truth, weights, 3, None).mcc()[:, 0] == pytest.approx(expected)


def test_a_constant_prediction_scores_chance_not_nan():
    found = curves(np.array([0, 0, 1]), np.tile(np.float32([1, 0]), (1, 3, 1)), 1)
    assert [found[name][0] for name in ("mcc", "youden", "precision", "auc")] == [0, 0, 0, 0.5]
