import logging

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.linear_model import RidgeClassifier
from sklearn.metrics import balanced_accuracy_score, roc_auc_score
from sklearn.model_selection import KFold, ShuffleSplit, cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import check_estimator

import genesift
from genesift import InputError, ifs
from genesift.sweep.study import prepare


def table(n_rows=90, n_columns=25, n_classes=2, seed=0):
    rng = np.random.default_rng(seed)
    y = np.arange(n_rows) % n_classes
    X = rng.normal(size=(n_rows, n_columns))
    X[:, [3, 7]] += 2.0 * y[:, None]
    return pd.DataFrame(X).add_prefix("f"), y


def test_planted_features_lead_and_the_saved_scores_give_the_curve():
    X, y = table()
    sweep = ifs(X, y, "bayes")
    assert set(sweep.ranking["feature"][:2]) == {"f3", "f7"}
    assert sweep.ranking["stability"][0] == 1
    assert sweep.curve.query("search_pass == 1")["size"].tolist() == [10, 20, 25]
    assert sweep.curve["size"].tolist() == list(range(1, 26))
    for scores, point in zip(sweep.best.scores, sweep.curve.itertuples(), strict=True):
        truth = y[sweep.rows]
        expected = balanced_accuracy_score(truth, scores.argmax(1), adjusted=True)
        assert (point.youden, point.auc) == pytest.approx(
            (expected, roc_auc_score(truth, scores[:, 1]))
        )
    assert sweep.interval[0] < sweep.estimate <= sweep.curve["youden"].max()


def test_an_honest_sweep_equals_a_scikit_learn_pipeline_refitted_in_each_fold():
    X, y = table(n_classes=3)
    folds, model = KFold(5, shuffle=True, random_state=0), LinearDiscriminantAnalysis()
    sweep = ifs(X, y, model, folds=folds, sizes=[2, 6], balance="none")
    for size, scores in zip([2, 6], sweep.best.scores, strict=True):
        pipeline = make_pipeline(genesift.MRMRSelector(size), model)
        expected = cross_val_predict(pipeline, X, y, cv=folds, method="predict_proba")
        assert scores == pytest.approx(expected[sweep.rows], abs=1e-4)


@pytest.mark.parametrize("balance", ["model", "smote"])
@pytest.mark.parametrize("ranking", [None, RidgeClassifier()])
def test_a_test_row_changes_no_other_score_of_its_fold(balance, ranking):
    X, y = table()
    y[60:] = 0
    folds = [(np.arange(10, 90), np.arange(10))]
    options = {"folds": folds, "sizes": [3, 25], "balance": balance, "ranking": ranking}
    models = ["logistic", "knn", "forest", "svm", "bayes", "tree"]
    before = ifs(X, y, models, **options)
    X.iloc[0], y[0] = 1000.0, 1
    after = ifs(X, y, models, **options)
    for name in models:
        assert after.models[name].scores[:, 1:] == pytest.approx(
            before.models[name].scores[:, 1:], abs=1e-5
        )


def test_noise_scores_near_chance_unless_it_is_ranked_on_all_rows():
    honest, paper = [], []
    for seed in range(6):
        X, y = np.random.default_rng(seed).normal(size=(60, 5000)), np.arange(60) % 2
        honest.append(ifs(X, y, "bayes", max_size=100).estimate)
        paper.append(ifs(X, y, "bayes", max_size=100, protocol="paper").estimate)
    assert abs(np.mean(honest)) < 0.15
    assert np.mean(paper) > 0.8


def test_patients_stay_on_one_side():
    rng = np.random.default_rng(3)
    patient = np.arange(20).repeat(5)
    X = rng.normal(size=(20, 40))[patient] + rng.normal(0, 0.01, (100, 40))
    y = rng.permutation(np.arange(20) % 2)[patient]
    grouped = ifs(X, y, "knn", groups=patient, sizes=[40], repeats=3)
    assert len(grouped.folds) == 30
    assert not any(set(patient[train]) & set(patient[test]) for train, test in grouped.folds)
    assert grouped.interval[0] < 0 < ifs(X, y, "knn", groups="none", sizes=[40]).interval[0]


def test_folds_from_a_generator_serve_every_size_and_are_kept():
    X, y = table()
    splits = list(ShuffleSplit(3, test_size=20, random_state=0).split(X))
    sweep = ifs(X, y, "bayes", folds=(split for split in splits))
    assert [fold.test.tolist() for fold in sweep.folds] == [test.tolist() for _, test in splits]
    assert sweep.best.scores.shape == (25, 60, 2)


def test_a_given_ranking_needs_a_word_about_its_origin():
    X, y = table()
    ranking = genesift.mrmr(X, y)
    with pytest.raises(InputError, match=r"--protocol paper.*--independent-ranking"):
        ifs(X, y, "bayes", ranking=ranking)
    given = ifs(X, y, "bayes", ranking=ranking, protocol="paper")
    expected = ifs(X, y, "bayes", protocol="paper").curve.assign(ranker="given")
    pd.testing.assert_frame_equal(given.curve, expected)
    own = ifs(X, y, "bayes", ranking=["f7", "f1"], independent_ranking=True)
    assert own.ranking["feature"].tolist() == ["f7", "f1"]


@pytest.mark.parametrize("balance", ["model", "smote"])
def test_rare_classes_get_a_notice_and_finite_results(caplog, balance):
    X, y = table()
    y = np.array(["solo", "pair", "pair", *np.where(y[3:], "b", "a")])
    with caplog.at_level(logging.WARNING):
        sweep = ifs(X, y, ["forest", "logistic"], sizes=[5], balance=balance)
    assert "'pair', 'solo'" in caplog.text
    assert np.isfinite(sweep.curve.drop(columns=["model", "ranker"]).to_numpy(float)).all()
    assert np.isfinite([sweep.estimate, *sweep.interval]).all()


def test_smote_fills_the_rare_class_between_its_training_rows():
    X = np.vstack([np.linspace([0, 0], [1, 2], 10), np.full((30, 2), 9.0)])
    problem = prepare(X, np.arange(40) >= 10, "bayes", balance="smote", folds=5).problem
    split = problem.split(0, np.arange(2), "cpu")
    assert np.bincount(split.labels).tolist() == [24, 24]
    assert not split.balanced
    rare = split.X[split.train[split.labels == 0]]
    assert rare[:, 1] == pytest.approx(2 * rare[:, 0])


def test_sparse_and_dense_tables_agree():
    X, y = table()
    X = X.clip(lower=0.5).to_numpy() - 0.5
    first, second = (
        ifs(kind(X), y, "knn", sizes=[4, 20]) for kind in (np.array, sparse.csr_matrix)
    )
    pd.testing.assert_frame_equal(first.curve, second.curve)
    assert first.best.fitted.predict_proba(X) == pytest.approx(
        second.best.fitted.predict_proba(X), abs=1e-5
    )


def test_baselines_and_the_score_outside_large_families():
    rng = np.random.default_rng(0)
    y = (np.arange(400) < 100).astype(int)
    in_family = np.arange(400) < 50
    X = np.column_stack([in_family, rng.random(400)])
    clusters = np.where(in_family, 0, np.arange(400))
    sweep = ifs(X, y, "tree", sizes=[1], clusters=clusters, degree=5 + 90 * y)
    assert sweep.best.metrics["youden"] == 0.5
    assert sweep.families == {"clusters": 1, "rows": [0, 50], "youden": {"tree": 0}}
    assert sweep.baselines["majority"]["acc"] == 0.75
    assert sweep.baselines["degree"]["youden"] == 1
    assert sweep.rules()["support"].tolist() == [350, 50]


def test_a_gram_matrix_that_cannot_fit_is_refused_before_ranking():
    X = np.random.default_rng(0).random((500_000, 2), np.float32)
    stages = []
    with pytest.raises(InputError, match=r"'svm' on 500,000 rows would need [\d,.]+ GB"):
        ifs(X, X[:, 0] > 0.5, "svm", progress=lambda *step: stages.append(step))
    assert {stage for stage, *_ in stages} <= {"overall"}


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"models": "forrest"}, "did you mean 'forest'"),
        ({"protocoll": "paper"}, "did you mean 'protocol'"),
        ({"sizes": [26]}, "exceeds the 25"),
        ({"sizes": [0]}, "at least 1"),
        ({"sizes": [5], "step": 2}, "cannot be combined"),
        ({"folds": 1}, "at least 2"),
        ({"folds": [(range(50), range(40, 90))]}, "row in both"),
        ({"folds": iter([])}, "no folds"),
        ({"groups": np.arange(90) % 2}, "only one group"),
        ({"positive": 7}, "unknown positive class"),
        ({"y": np.ones(90)}, "only one class"),
        ({"X": np.ones((90, 3))}, "constant"),
        ({"X": np.where(np.eye(90, 3, -4), np.inf, 1)}, "row 4, column '0' holds inf"),
    ],
)
def test_bad_input_is_named(options, message):
    X, y = table()
    with pytest.raises(InputError, match=message):
        ifs(**{"X": X, "y": y, "models": "bayes", **options})


@pytest.mark.parametrize(
    ("labels", "expected"),
    [([1, 1, 0], 1), ([True, True, False], True), (["case", "control", "control"], "case")],
)
def test_the_positive_class(labels, expected):
    study = prepare(table()[0], labels * 30, "bayes")
    assert study.labels.classes[study.positive] == expected


def test_the_classifier_passes_scikit_learns_checks():
    check_estimator(genesift.IFSClassifier("bayes", folds=2), on_skip=None)


def test_the_classifier_keeps_names_in_a_pipeline():
    X, y = table()
    classifier = genesift.IFSClassifier("logistic", sizes=[2])
    pipeline = make_pipeline(StandardScaler(), classifier).set_output(transform="pandas")
    assert pipeline.fit(X, y).score(*table(seed=1)) > 0.85
    assert classifier.get_feature_names_out().tolist() == ["f3", "f7"]
