import json

import numpy as np
import pandas as pd
import pytest

from genesift import InputError, ifs, rank
from genesift.ranking.registry import make_ranker

QUICK = {"folds": 4, "sizes": [1, 2, 5]}
SWEEP = ["sweep", "t.csv", "--model", "logistic", "--folds", 4, "--sizes", "1,2,5", "--out", "out"]


def table():
    """g7 says little, until g20 takes its noise away. Only forward selection sees that."""
    rng = np.random.default_rng(0)
    y = np.arange(240) % 2
    X = pd.DataFrame(rng.normal(size=(240, 40)) / 3).add_prefix("g")
    X["g7"] = X["g20"] + 0.4 * y + 0.03 * rng.normal(size=240)
    return X, y


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    X, y = table()
    X.assign(label=y).to_csv("t.csv", index=False)
    return tmp_path / "out"


def test_each_ranker_gets_the_curve_that_it_has_alone():
    X, y = table()
    both = ifs(X, y, ["bayes", "logistic"], rankers=["relevance", "forward"], **QUICK)
    for name in ("relevance", "forward"):
        alone = ifs(X, y, ["bayes", "logistic"], ranking=name, **QUICK).curve
        own = both.curve[both.curve["ranker"] == name].reset_index(drop=True)
        pd.testing.assert_frame_equal(own, alone)
    assert (both.winner, both.best.ranker) == ("logistic", "forward")
    assert both.features[:2].tolist() == both.ranking["feature"][:2].tolist() == ["g7", "g20"]
    assert (both.best.fitted.predict(X) == y).mean() > 0.9


def test_the_estimate_allows_for_the_choice_of_ranker():
    rng, gaps = np.random.default_rng(0), []
    for _ in range(4):
        X, y = rng.normal(size=(60, 40)), np.arange(60) % 2
        sweep = ifs(X, y, "bayes", rankers=["mrmr", "relevance", "forward"], folds=4, sizes=[3])
        gaps.append(sweep.curve["youden"].max() - sweep.estimate)
        assert sweep.best.estimate == sweep.estimate
    assert np.mean(gaps) > 0.02


def test_a_binning_error_names_the_column():
    X = pd.DataFrame({"g0": np.arange(600) / 7, "g1": np.arange(600) % 3})
    with pytest.raises(InputError, match="column 'g0'"):
        ifs(X, np.arange(600) % 2, "bayes", ranking=make_ranker("mrmr", binning="states"))


def test_a_ranker_is_added_to_a_folder_without_redoing_the_others(genesift, folder):
    genesift(*SWEEP)
    before = pd.read_csv(folder / "curve.tsv", sep="\t")
    output = genesift(*SWEEP, "--ranker", "mrmr", "--ranker", "forward")
    summary = json.loads((folder / "summary.json").read_text())
    assert "by forward" in output
    assert not [stage for stage in summary["seconds"] if "mrmr" in stage]
    assert summary["winner"]["ranker"] == summary["models"]["logistic"]["ranker"] == "forward"
    curve = pd.read_csv(folder / "curve.tsv", sep="\t")
    pd.testing.assert_frame_equal(curve[curve["ranker"] == "mrmr"], before)
    assert pd.read_csv(folder / "ranking.tsv", sep="\t")["feature"][1] == "g20"
    assert set(pd.read_csv(folder / "rankings.tsv", sep="\t")["ranker"]) == {"mrmr", "forward"}
    page = (folder / "report.html").read_text()
    assert "picking the best ranker and size" in page
    assert "also ranked by forward selection" in " ".join(page.split())
    refused = genesift(*SWEEP, "--ranker", "forward", "--set", "forward.penalty=3", fails=True)
    assert "other settings for 'penalty'" in refused


def test_the_command_and_the_config_set_a_ranker_as_python_does(genesift, folder):
    expected = rank(*table(), 5, ranker="forest", trees=7, seed=3).features.tolist()
    flags = ["--ranker", "forest", "--set", "forest.trees=7", "--seed", 3, "--top", 5]
    genesift("rank", "t.csv", *flags, "--out", "r.tsv")
    assert pd.read_csv("r.tsv", sep="\t")["feature"].tolist() == expected
    (folder.parent / "c.toml").write_text(
        '[table]\npath = "t.csv"\n[rankers.forest]\ntrees = 7\n[models.forest]\ntrees = 4\n'
        '[sweep]\nmodels = ["forest"]\nrankers = ["forest"]\nsizes = [5]\nfolds = 2\nseed = 3\n'
    )
    genesift("run", "c.toml", "--out", "out")
    assert pd.read_csv("out/ranking.tsv", sep="\t")["feature"].tolist() == expected
    assert (
        json.loads((folder / "summary.json").read_text())["settings"]["models"]["forest"]["trees"]
        == 4
    )


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--ranker foward", "did you mean 'forward'"),
        ("--ranker forward --bins 4", "bins has no effect"),
        ("--ranker relevance --criterion miq", "criterion has no effect"),
        ("--set forward.depth=4", "not among the models or rankers"),
        ("--ranker forward --set forward.depht=4", "did you mean 'depth'"),
        ("--ranker forest --model forest --set forest.trees=4", "rankers.forest.trees"),
        ("--ranker forward --ranking t.csv --protocol paper", "ranker has no effect"),
    ],
)
def test_flags_that_would_do_nothing_are_refused(genesift, folder, flags, message):
    assert message in genesift(*SWEEP, *flags.split(), fails=True)
    assert not folder.exists()
