import errno
import json
import logging
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from sklearn.tree import DecisionTreeClassifier

from genesift import InputError, ifs, load, read

OPTIONS = {"sizes": [1, 3], "folds": 3}


def table(seed=0, classes=("sick", "well")):
    frame = pd.DataFrame(np.random.default_rng(seed).normal(size=(45, 6)).round(3)).add_prefix("g")
    frame["g4"] += 3 * (np.arange(45) % 3 == 0)
    labels = pd.Series(np.where(np.arange(45) % 3 == 0, *classes), name="label")
    return frame.rename(index="s{}".format), labels.rename(index="s{}".format)


@pytest.fixture(scope="module")
def sweep():
    return ifs(*table(), ["bayes", "tree"], **OPTIONS)


def test_save_writes_what_the_command_does(genesift, tmp_path):
    pd.concat(table(), axis=1).to_csv(tmp_path / "table.csv", index_label="sample")
    flags = "--model", "bayes", "--sizes", "1,3", "--folds", 3
    genesift("sweep", tmp_path / "table.csv", *flags, "--out", tmp_path / "command")
    result = ifs(read(str(tmp_path / "table.csv")), None, "bayes", **OPTIONS)
    assert result.save(str(tmp_path / "saved")) == tmp_path / "saved/report.html"

    by_command, saved = (load(tmp_path / name).summary() for name in ("command", "saved"))
    assert saved == result.summary()
    for key in saved.keys() | by_command.keys():
        assert saved[key] == by_command[key] or key in ("seconds", "notices"), key
    for name in ("curve.tsv", "ranking.tsv", "report.html"):
        assert (tmp_path / "saved" / name).read_text() == (tmp_path / "command" / name).read_text()


def test_a_loaded_folder_predicts_as_the_result_did(sweep, tmp_path):
    new, truth = table(seed=1)
    sweep.save(tmp_path / "first")
    load(str(tmp_path / "first")).save(tmp_path / "copy")
    loaded = load(tmp_path / "copy")
    assert (sweep.predict(new) == truth).mean() > 0.85
    assert loaded.predict(new.iloc[:, ::-1]).tolist() == sweep.predict(new).tolist()
    pd.testing.assert_frame_equal(loaded.calls(new, model="tree"), sweep.calls(new, model="tree"))
    assert loaded.table("ranking")["feature"].tolist() == sweep.ranking["feature"].tolist()
    with pytest.raises(InputError, match="did you mean 'tree'"):
        loaded.predict(new, model="tre")


def test_other_results_are_replaced_only_when_asked(sweep, tmp_path, monkeypatch):
    monkeypatch.setattr("genesift.report.page.publish", lambda page, folder: None)
    other = ifs(*table(seed=1), ["bayes", "tree"], **OPTIONS)
    sweep.save(tmp_path)
    sweep.save(tmp_path)
    with pytest.raises(InputError, match="overwrite"):
        other.save(tmp_path)
    assert load(tmp_path).summary() == sweep.summary()
    other.save(tmp_path, overwrite=True)
    assert load(tmp_path).summary() == other.summary()


def test_the_folder_says_that_an_own_estimator_is_absent(genesift, tmp_path):
    X, y = table()
    models = {"tree": DecisionTreeClassifier(), "my bayes": "bayes"}
    result = ifs(X, y, models, **OPTIONS)
    result.save(tmp_path)
    summary = json.loads(json.dumps(result.summary(), allow_nan=False))
    assert [entry["saved"] for entry in summary["models"].values()] == [False, True]
    assert [path.name for path in (tmp_path / "models").iterdir()] == ["my bayes.h5"]
    assert len(load(tmp_path).predict(X, model="my bayes")) == len(X)
    with pytest.raises(InputError, match="'tree' is absent"):
        load(tmp_path).predict(X, model="tree")


def test_a_models_name_cannot_lead_out_of_the_folder(tmp_path):
    with pytest.raises(InputError, match="plain name"):
        ifs(*table(), {"../../a": "bayes"}, **OPTIONS).save(tmp_path / "out")
    assert not list(tmp_path.rglob("*.h5"))


def test_a_result_draws_and_shows_itself():
    result = ifs(*table(classes=("<b>", "well")), "bayes", **OPTIONS)
    figures = result.figures()
    assert isinstance(figures["roc"], Figure) and figures["ifs-bayes"].axes[0].lines
    html = result._repr_html_()
    assert f"{result.estimate:.3f}" in html and "<img" in html and "<b>" not in html


def test_each_result_has_its_own_notices(caplog):
    def run(positive):
        return ifs(*table(classes=(positive, "well")), "bayes", **OPTIONS).notices

    with caplog.at_level(logging.ERROR, "genesift"), ThreadPoolExecutor(2) as pool:
        first, second = pool.map(run, ["flu", "gout"])
    assert "positive class: flu" in first and "positive class: gout" in second
    assert not any("gout" in notice for notice in first) and not caplog.records


def test_a_loaded_folder_never_mixes_two_results(sweep, tmp_path, monkeypatch):
    monkeypatch.setattr("genesift.report.page.publish", lambda page, folder: None)
    sweep.save(tmp_path)
    loaded = load(tmp_path)
    ifs(*table(seed=1), ["bayes", "tree"], **OPTIONS).save(tmp_path, overwrite=True)
    with pytest.raises(InputError, match="load it again"):
        loaded.predict(table()[0])


def test_a_failed_save_names_the_file_that_was_asked_for(sweep, tmp_path, monkeypatch):
    def full_disk(descriptor):
        raise OSError(errno.ENOSPC, "full")

    monkeypatch.setattr("os.fsync", full_disk)
    with pytest.raises(OSError) as raised:
        sweep.save(tmp_path)
    assert raised.value.filename == str(tmp_path / "curve.tsv")
