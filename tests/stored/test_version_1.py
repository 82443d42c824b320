"""What commit d1a75c6 stored still opens, and means what it meant. `write.py` made the archive."""

import json
import tarfile
from pathlib import Path

import h5py
import numpy as np
import pandas as pd
import pytest

from genesift import load, mutual_information
from genesift.execution import jobs
from genesift.models.registry import model_class

MODELS = ("lstm", "mlp", "forest", "tree", "knn", "svm", "logistic", "bayes")
SWEEP = "sweep", "table.csv", "--sizes", 4, "--folds", 2, "--out", "sweep"
FOREST = "--model", "forest", "--set", "forest.trees=5"


@pytest.fixture(autouse=True)
def stored(tmp_path, monkeypatch):
    with tarfile.open(Path(__file__).with_name("version-1.tar.xz")) as archive:
        archive.extractall(tmp_path, filter="data")
    monkeypatch.chdir(tmp_path)


def table(path):
    return pd.read_csv(path, sep="\t")


@pytest.mark.parametrize("model", [*MODELS, "cnn"])
def test_models_predict_as_they_did(genesift, model):
    source = ("cnn", "counts.tsv") if model == "cnn" else ("sweep", "new.csv")
    genesift("predict", *source, "--model", model, "--out", "now.tsv")
    pd.testing.assert_frame_equal(table("now.tsv"), table(f"calls/{model}.tsv"), atol=1e-4)


@pytest.mark.parametrize("folder", ["sweep", "study", "cnn", "degnet"])
def test_reports_are_drawn_again(genesift, folder):
    Path(folder, "figures/mine.svg").write_text("mine")
    genesift("report", folder)
    assert Path(folder, "figures/confusion.png").exists()
    assert Path(folder, "figures/mine.svg").read_text() == "mine"


@pytest.mark.parametrize("folder", ["sweep", "study", "cnn", "degnet"])
def test_folders_load_show_themselves_and_are_saved_again(folder):
    loaded = load(folder)
    assert loaded.overview().index.tolist() == list(loaded.summary()["models"])
    assert "<img" in loaded._repr_html_()
    loaded.save("copy")
    assert load("copy").summary() == loaded.summary()
    assert Path("copy/scores.h5").read_bytes() == Path(folder, "scores.h5").read_bytes()


def test_a_sweep_resumes_and_replaces_only_its_own_files(genesift):
    before = table("sweep/curve.tsv").set_index("model").loc["forest", "youden"]
    Path("sweep/models/mine.h5").write_text("mine")
    genesift(*SWEEP, *FOREST)
    assert table("sweep/curve.tsv")["youden"].tolist() == [before]
    assert {path.name for path in Path("sweep/models").iterdir()} == {"forest.h5", "mine.h5"}
    assert not Path("sweep/rules.tsv").exists()
    assert "--overwrite" in genesift(*SWEEP, *FOREST, "--seed", 1, fails=True)


def test_checkpoints_of_another_algorithm_are_not_used(genesift, monkeypatch):
    genesift(*SWEEP, *FOREST)
    computed, score = [], jobs.score
    monkeypatch.setattr(jobs, "score", lambda *job: computed.append(job) or score(*job))
    genesift(*SWEEP, *FOREST)
    assert not computed
    monkeypatch.setattr(model_class("forest"), "version", 1000)
    genesift(*SWEEP, *FOREST)
    assert computed


def test_a_study_runs_again_from_its_config(genesift):
    before = table("study/ranking.tsv")["feature"].tolist()
    assert "reused," not in genesift("run", "study.toml", "--out", "study")
    assert table("study/ranking.tsv")["feature"].tolist() == before
    assert genesift("run", "study.toml", "--out", "study").count("reused,") == 2


def test_encoded_genes_are_ranked_as_they_were(genesift):
    genesift("rank", "study/stages/features.h5ad", "--top", 4, "--out", "now.tsv")
    assert table("now.tsv")["feature"].equals(table("study/ranking.tsv")["feature"])


def test_other_folders_are_still_protected(genesift):
    inputs = "counts.tsv", "--samples", "samples.tsv", "--label", "condition"
    assert "other settings for 'epochs'" in genesift(
        "cnn", *inputs, "--repeats", 1, "--epochs", 3, "--out", "cnn", fails=True
    )
    assert "belongs to the results" in genesift(
        "predict", "sweep", "new.csv", "--out", "sweep/curve.tsv", fails=True
    )
    genesift("compare", "sweep", "sweep", "--top", 2, "--out", "comparison")
    assert len(table("comparison/terms.tsv")) == 2


def test_downloads_are_known_by_their_hashes(genesift):
    before = json.loads(Path("downloads/downloads.json").read_text())
    assert "downloading" not in genesift("fetch", "--out", "downloads")
    assert json.loads(Path("downloads/downloads.json").read_text()) == before


def test_pairwise_information_keeps_its_layout():
    mutual_information(pd.read_csv("new.csv").filter(like="g"), out="now.h5")
    with h5py.File("information.h5") as before, h5py.File("now.h5") as now:
        assert dict(now.attrs) == dict(before.attrs)
        assert list(now["features"]) == list(before["features"])
        np.testing.assert_allclose(now["information"][:], before["information"][:], atol=1e-9)
