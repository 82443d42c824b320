import json

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import matthews_corrcoef, roc_auc_score

from genesift import ifs
from genesift.execution import jobs
from genesift.io.arrays import read_arrays


@pytest.fixture
def table(tmp_path):
    rng = np.random.default_rng(0)
    sick = np.arange(60) % 3 == 0
    frame = pd.DataFrame(rng.normal(size=(60, 25)).round(3)).add_prefix("g")
    frame["g4"] += 3 * sick
    frame.insert(0, "class", np.where(sick, "sick", "well"))
    frame.insert(0, "sample", [f"s{row}" for row in range(60)])
    frame.to_csv(tmp_path / "table.csv", index=False)
    return tmp_path / "table.csv"


@pytest.fixture
def sweep(genesift, table, tmp_path):
    def run(*arguments, model="bayes", **options):
        return genesift(
            "sweep", table, "--model", model, "--out", tmp_path / "out", *arguments, **options
        )

    return run


def summary(tmp_path):
    return json.loads((tmp_path / "out/summary.json").read_text())


def snapshot(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_the_folder_reproduces_its_own_metrics(sweep, tmp_path):
    assert "positive class: sick" in sweep("--model", "tree", "--repeats", 2)
    arrays, details = read_arrays(tmp_path / "out/scores.h5", "scores")
    assert details["classes"] == ["sick", "well"]
    assert np.bincount(arrays["row"]).tolist() == [2] * 60
    for point in pd.read_csv(tmp_path / "out/curve.tsv", sep="\t").itertuples():
        scores = arrays[f"{point.model}/scores"][arrays[f"{point.model}/sizes"] == point.size][0]
        assert point.mcc == pytest.approx(matthews_corrcoef(arrays["truth"], scores.argmax(1)))
        assert point.auc == pytest.approx(roc_auc_score(arrays["truth"] == 0, scores[:, 0]))
    tree = summary(tmp_path)["models"]["tree"]
    assert tree["mcc"] == pytest.approx(
        matthews_corrcoef(arrays["truth"], arrays["tree/best"].argmax(1))
    )
    assert "g4" in (tmp_path / "out/rules.tsv").read_text()
    assert (tmp_path / "out/report.html").exists()


@pytest.mark.parametrize(
    "model", ["lstm", "mlp", "forest", "tree", "knn", "svm", "logistic", "bayes"]
)
def test_a_saved_model_predicts_as_it_did_in_memory(sweep, genesift, table, tmp_path, model):
    sweep("--sizes", 3, "--folds", 2, model=model)
    frame = pd.read_csv(table)
    frame.iloc[:, ::-1].drop(columns="class").to_csv(tmp_path / "new.csv", index=False)
    genesift("predict", tmp_path / "out", tmp_path / "new.csv", "--out", tmp_path / "calls.tsv")
    calls = pd.read_csv(tmp_path / "calls.tsv", sep="\t")
    fitted = ifs(frame.filter(like="g"), frame["class"], model, sizes=[3], folds=2).best.fitted
    assert calls["id"].tolist() == frame["sample"].tolist()
    assert calls["probability_sick"].to_numpy() == pytest.approx(
        fitted.predict_proba(frame)[:, 0], abs=1e-5
    )
    assert (calls["class"] == frame["class"]).mean() > 0.85


def test_a_patients_rows_stay_in_one_fold_unasked(sweep, table, tmp_path):
    patient = np.arange(60) % 15
    pd.read_csv(table).assign(Patient_ID=patient).to_csv(table, index=False)
    assert "15 groups, by column 'Patient_ID'" in sweep("--sizes", 3, "--folds", 3)
    arrays, _ = read_arrays(tmp_path / "out/scores.h5", "scores")
    assert len(set(zip(patient[arrays["row"]], arrays["fold"], strict=True))) == 15
    sweep("--sizes", 3, "--folds", 3, "--ignore", "patient_id", "--overwrite")
    assert summary(tmp_path)["settings"]["groups"] is None


def test_a_missing_column_is_named(sweep, genesift, table, tmp_path):
    sweep("--sizes", 3)
    pd.read_csv(table).drop(columns="g4").to_csv(tmp_path / "new.csv", index=False)
    arguments = tmp_path / "out", tmp_path / "new.csv", "--out", tmp_path / "calls.tsv"
    assert "new.csv: the model needs missing columns: 'g4'" in genesift(
        "predict", *arguments, fails=True
    )


def test_sweeping_a_ranking_of_the_same_table_is_refused_as_a_leak(
    sweep, genesift, table, tmp_path
):
    genesift("rank", table, "--out", tmp_path / "ranking.tsv")
    message = sweep("--ranking", tmp_path / "ranking.tsv", fails=True)
    assert "--protocol paper" in message
    assert "--independent-ranking" in message
    assert "optimistic" in sweep("--ranking", tmp_path / "ranking.tsv", "--protocol", "paper")


def test_only_new_models_and_sizes_are_computed(sweep, tmp_path, monkeypatch):
    sweep("--sizes", "5,25")
    computed, score = [], jobs.score

    def recorded(problem, device, model, orders, sizes):
        computed.extend((model.name, size) for size in sizes.ravel().tolist())
        return score(problem, device, model, orders, sizes)

    monkeypatch.setattr(jobs, "score", recorded)
    monkeypatch.setattr(jobs, "rank", None)
    sweep("--sizes", "5,9,25", "--model", "tree")
    assert sorted(computed) == sorted([("bayes", 9), ("tree", 5), ("tree", 9), ("tree", 25)] * 10)
    assert "stay in checkpoints" in sweep("--sizes", "5,25")
    assert not (tmp_path / "out/rules.tsv").exists()


@pytest.mark.parametrize(
    "change", [("--seed", 1), ("--metric", "mcc"), ("--set", "bayes.smoothing=0.5")]
)
def test_other_settings_never_replace_results_unasked(sweep, tmp_path, change):
    sweep("--sizes", 5)
    before = snapshot(tmp_path / "out")
    assert "--overwrite" in sweep("--sizes", 5, *change, fails=True)
    assert snapshot(tmp_path / "out") == before


def test_other_data_never_reuses_results(sweep, table, tmp_path):
    sweep("--sizes", 1)
    assert summary(tmp_path)["models"]["bayes"]["auc"] > 0.9
    frame = pd.read_csv(table)
    frame.assign(g4=frame["g5"]).to_csv(table, index=False)
    assert "other data" in sweep("--sizes", 1, fails=True)
    sweep("--sizes", 1, "--overwrite")
    assert summary(tmp_path)["models"]["bayes"]["auc"] < 0.8
    assert len(list((tmp_path / "out/checkpoints").iterdir())) == 1


def test_the_users_own_files_are_not_replaced(sweep, tmp_path):
    (tmp_path / "out").mkdir()
    (tmp_path / "out/ranking.tsv").write_text("mine")
    assert "already holds 'ranking.tsv'" in sweep(fails=True)
    assert (tmp_path / "out/ranking.tsv").read_text() == "mine"


def test_a_damaged_checkpoint_is_computed_again(sweep, tmp_path):
    sweep("--sizes", 5)
    curve = (tmp_path / "out/curve.tsv").read_text()
    victim = next((tmp_path / "out/checkpoints").rglob("scores-*.h5"))
    victim.write_bytes(victim.read_bytes()[:500])
    assert "done again" in sweep("--sizes", 5)
    assert (tmp_path / "out/curve.tsv").read_text() == curve


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--model", "lsmt"], "did you mean 'lstm'"),
        (["--set", "bayes.smothing=1"], "did you mean 'smoothing'"),
        (["--set", "bayes.smoothing=much"], "bayes: smoothing must be a number, not 'much'"),
        (["--set", "knn.n_neighbours=3"], "not among the models"),
        (["--sizes", "5;6"], "whole numbers"),
        (["--sizes", "500"], "exceeds the 25"),
        (["--groups", "patient"], "patient"),
        (["--workers", 2, "--scheduler", "tcp://127.0.0.1:1"], "not both"),
    ],
)
def test_bad_options_write_nothing(sweep, tmp_path, arguments, message):
    assert message in sweep(*arguments, fails=True)
    assert not (tmp_path / "out").exists()
