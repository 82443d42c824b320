"""From a table to a panel, and on to a new cohort."""

import json

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import balanced_accuracy_score, recall_score, roc_auc_score

from genesift import InputError, load, panel, validate


def cohort(n_rows, seed, shift=2.0, share=0.5):
    """g0 and g1 are up in the ill, and g2 is down."""
    rng = np.random.default_rng(seed)
    is_ill = rng.permutation(n_rows) < share * n_rows
    values = rng.normal(8, 1, (n_rows, 60))
    values[:, :3] += shift * np.outer(is_ill, [1, 1, -1])
    ids = pd.Index([f"c{seed}r{row}" for row in range(n_rows)], name="id")
    table = pd.DataFrame(values, ids).add_prefix("g")
    return table.assign(diagnosis=np.where(is_ill, "ill", "well"))


def summary_in(folder):
    return json.loads((folder / "summary.json").read_text())


@pytest.fixture(scope="module")
def trained():
    return panel(cohort(80, seed=0), "diagnosis", 3, repeats=1)


def test_two_commands_lead_to_a_validated_panel(genesift, tmp_path):
    new, out, checked = cohort(50, seed=1), tmp_path / "panel", tmp_path / "checked"
    cohort(80, seed=0).to_csv(tmp_path / "table.csv")
    new[new.columns[::-1]].to_csv(tmp_path / "new.csv")
    printed = genesift("panel", tmp_path / "table.csv", "--label", "diagnosis", "--out", out)
    table = pd.read_csv(out / "panel.tsv", sep="\t")
    assert list(table)[:5] == ["rank", "feature", "class", "direction", "stability"]
    marks = dict(zip(table["feature"], table["class"], strict=True))
    assert marks == {"g0": "ill", "g1": "ill", "g2": "well"}
    assert "Panel: 3 of 60 features" in printed
    found = summary_in(out)["panel"]
    assert (found["size"], found["ranker"], found["model"]) == (3, "forward", "logistic")

    printed = genesift("validate", out, tmp_path / "new.csv", "--out", checked)
    genesift("predict", out, tmp_path / "new.csv", "--out", tmp_path / "calls.tsv")
    calls, truth = pd.read_csv(tmp_path / "calls.tsv", sep="\t"), new["diagnosis"].to_numpy()
    assert calls["class"].tolist() == load(out).predict(new).tolist()
    model = summary_in(checked)["models"]["logistic"]
    assert model["correct"] == (calls["class"] == truth).sum() >= 45
    assert f"{model['correct']} of 50 rows right" in printed
    assert model["youden"] == pytest.approx(2 * balanced_accuracy_score(truth, calls["class"]) - 1)
    assert model["auc"] == pytest.approx(roc_auc_score(truth == "ill", calls["probability_ill"]))
    recalls = recall_score(truth, calls["class"], average=None)
    assert list(model["recall"].values()) == pytest.approx(recalls)
    assert model["interval"][0] < model["youden"] <= model["interval"][1]
    assert model["training"]["estimate"] == found["estimate"]
    assert {"roc", "calibration"} < {path.stem for path in checked.glob("figures/*.svg")}
    assert load(checked).summary()["models"]["logistic"] == model

    again = "validate", out, tmp_path / "table.csv", "--out"
    assert "trained on 80 of these 80 rows" in genesift(*again, tmp_path / "own", fails=True)
    assert not (tmp_path / "own").exists()
    assert "another --out" in genesift(*again, out, "--overwrite", fails=True)
    other = "panel", tmp_path / "table.csv", "--label", "diagnosis", "--size", 2, "--out", out
    assert "--overwrite" in genesift(*other, fails=True)


def test_a_panel_at_chance_is_still_a_result(genesift, tmp_path):
    cohort(40, seed=0, shift=0).to_csv(tmp_path / "noise.csv")
    options = "--label", "diagnosis", "--size", 4, "--repeats", 1, "--out", tmp_path
    assert "no better than chance" in genesift("panel", tmp_path / "noise.csv", *options)
    assert "No better than chance" in (tmp_path / "report.html").read_text()
    assert len(pd.read_csv(tmp_path / "panel.tsv", sep="\t")) == 4


def test_training_rows_are_known_by_their_values(trained):
    known = cohort(80, seed=0).iloc[[5, 17]].round(3).set_axis(["renamed", "also"])
    mixed = pd.concat([cohort(30, seed=1), known]).iloc[:, ::-1]
    with pytest.raises(InputError, match=r"2 of these 32 rows.*'renamed'.*'also'"):
        validate(trained, mixed)
    assert validate(trained, mixed, skip_trained=True).rows.tolist() == list(range(30))


def test_new_rows_under_the_training_names_are_scored(trained):
    new = cohort(80, seed=1).set_axis(cohort(80, seed=0).index)
    assert len(validate(trained, new).rows) == 80


def test_a_missing_feature_is_named_and_unused_ones_may_go(trained):
    new = cohort(30, seed=1)
    with pytest.raises(InputError, match="'g1'"):
        validate(trained, new.drop(columns="g1"))
    assay = validate(trained, new[["g2", "g0", "g1", "diagnosis"]])
    assert assay.models == validate(trained, new).models


def test_unknown_classes_are_named_and_not_scored(trained):
    new = cohort(30, seed=1)
    new["diagnosis"] = ["other"] * 4 + [None] + new["diagnosis"].str.upper().tolist()[5:]
    checked = validate(trained, new)
    assert checked.rows.tolist() == list(range(5, 30))
    assert checked.summary()["data"]["unknown_classes"] == {"other": 4}
    assert any("'other'" in notice for notice in checked.notices)
    with pytest.raises(InputError, match="the model knows 'ill'"):
        validate(trained, new.assign(diagnosis=["a", "b"] * 15))


def test_a_cohort_of_one_class_has_a_recall_and_no_youden(trained, tmp_path):
    checked = validate(trained, cohort(20, seed=1, share=1))
    model = checked.models["logistic"]
    assert model["youden"] is model["recall"]["well"] is None
    assert model["recall"]["ill"] == model["acc"] == model["correct"] / 20
    assert checked.save(tmp_path).exists()


@pytest.mark.parametrize("share", [0.5, 0.2])
def test_rescaling_serves_another_platform_without_its_labels(trained, share):
    new = cohort(100, seed=1, share=share)
    truth = new.pop("diagnosis")
    foreign = 2**new * np.linspace(3, 40, 60) + 100
    with pytest.raises(InputError, match="--rescale"):
        validate(trained, foreign, truth)
    checked = validate(trained, foreign, truth, rescale=True)
    assert checked.models["logistic"]["correct"] >= np.sum(trained.predict(new) == truth) - 5
    shuffled = validate(trained, foreign, truth.to_numpy()[::-1], rescale=True)
    assert np.array_equal(shuffled.probabilities["logistic"], checked.probabilities["logistic"])
