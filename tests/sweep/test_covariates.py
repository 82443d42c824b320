import json

import numpy as np
import pandas as pd
import pytest

from genesift import InputError, ifs


def cohort(effect):
    """Age tells the classes apart, g1 echoes it, and g5 has this effect of its own."""
    rng = np.random.default_rng(0)
    y = np.arange(400) % 2
    X = pd.DataFrame(rng.normal(size=(400, 12))).add_prefix("g")
    X["age"] = 60 + 5 * rng.normal(size=400) + 6 * y
    X["g1"] = (X["age"] - 60) / 5 + 0.3 * X["g1"]
    X["g5"] += effect * y
    return X, y


@pytest.mark.parametrize("ranker", ["mrmr", "forward"])
def test_the_gain_is_over_a_sweep_of_the_covariates_alone(ranker):
    X, y = cohort(2)
    sweep = ifs(X, y, "logistic", rankers=ranker, always=["age"], folds=4, sizes=[1])
    alone = ifs(X[["age"]], y, "logistic", folds=4)
    both = ifs(X[["age", "g5"]], y, "logistic", folds=4, sizes=[2])
    assert (sweep.best_size, sweep.features.tolist()) == (1, ["age", "g5"])
    assert sweep.estimate == pytest.approx(both.estimate)
    assert sweep.covariates.alone.value == pytest.approx(alone.estimate)
    assert sweep.covariates.gain.value == pytest.approx(both.estimate - alone.estimate)
    assert 0 < sweep.covariates.gain.interval[0] < sweep.covariates.gain.value


def test_an_echo_of_the_covariate_gains_nothing():
    sweep = ifs(*cohort(0), "logistic", rankers="forward", always="age", folds=4)
    assert sweep.curve["size"].max() == 12
    assert sweep.interval[0] > 0.2
    assert sweep.covariates.gain.interval[0] < 0 < sweep.covariates.gain.interval[1]


def test_a_given_ranking_gives_up_the_covariates():
    options = {"always": ["age"], "folds": 2, "protocol": "paper"}
    sweep = ifs(*cohort(2), "bayes", ranking=["g5", "age", "g0"], sizes=[2], **options)
    assert sweep.features.tolist() == ["age", "g5", "g0"]
    with pytest.raises(InputError, match="nothing but the features of always"):
        ifs(*cohort(2), "bayes", ranking=["age"], **options)


def test_the_command_reports_the_gain_and_predicts(genesift, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    X, y = cohort(2)
    X["sex"] = np.where(np.arange(400) % 4 < 2, "f", "m")
    X.assign(label=y).to_csv("t.csv", index=False)
    sweep = ["sweep", "t.csv", "--model", "logistic", "--folds", 4, "--sizes", 1, "--out", "out"]
    output = genesift(*sweep, "--always", "age", "--always", "sex")
    known = json.loads((tmp_path / "out/summary.json").read_text())["covariates"]
    assert known["features"][0] == "age"
    assert f"The gain over them is {known['gain']:.3f}" in " ".join(output.split())
    page = " ".join((tmp_path / "out/report.html").read_text().split())
    assert "The top 1 of 12 features adds to the covariates" in page
    assert f"The gain over them is <strong>{known['gain']:.3f}" in page

    X[["g5", "sex", "age"]].to_csv("new.csv", index=False)
    genesift("predict", "out", "new.csv", "--out", "calls.tsv")
    assert (pd.read_csv("calls.tsv", sep="\t")["class"] == y).mean() > 0.8
    assert "other settings for 'always'" in genesift(*sweep, fails=True)
    assert "did you mean 'age'" in genesift(*sweep, "--always", "agee", "--overwrite", fails=True)
