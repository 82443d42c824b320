import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from genesift.errors import InputError
from genesift.execution import jobs
from genesift.results.folder import publishing, require_room

SWEEP = "sweep", "table.csv", "--model", "bayes", "--sizes", 2, "--folds", 2, "--out"


@pytest.fixture(autouse=True)
def table(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(30, 4))).add_prefix("g")
    frame.assign(label=frame["g0"] > 0).to_csv("table.csv", index=False)


@pytest.fixture
def no_report(monkeypatch):
    monkeypatch.setattr("genesift.report.page.publish", lambda page, folder: None)


def write(path, text="mine"):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_text(text)


def snapshot():
    return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}


@pytest.mark.parametrize("flags", [(), ("--overwrite",)])
@pytest.mark.parametrize(
    "name", ["ranking.tsv", "summary.json", "report.html", "models/bayes.h5", "figures/roc.png"]
)
def test_a_file_in_the_way_is_named_before_any_work(genesift, monkeypatch, name, flags):
    write(f"out/{name}")
    write("out/checkpoints/epoch-1.h5")
    before = snapshot()
    monkeypatch.setattr(jobs, "rank", None)
    assert repr(name) in genesift(*SWEEP, "out", *flags, fails=True)
    assert snapshot() == before


@pytest.mark.parametrize("name", ["models", "figures", "checkpoints"])
def test_a_file_in_a_subfolders_place_is_named(genesift, name):
    write(f"out/{name}")
    assert f"out/{name} is not a writable folder" in genesift(*SWEEP, "out", fails=True)


def test_files_that_are_not_in_the_way_stay(genesift, no_report):
    own = ["models/lstm.h5", "rules.tsv", ".lock", ".staged/a", ".partial-1-a", "figures/ifs-a.svg"]
    own += [f"checkpoints/{'a' * 20}/weights.h5"]
    for name in own:
        write(f"out/{name}")
    genesift(*SWEEP, "out")
    genesift(*SWEEP, "out", "--seed", 1, "--overwrite")
    assert [Path("out", name).read_text() for name in own] == ["mine"] * len(own)
    assert len(list(Path("out/checkpoints").iterdir())) == 2


def test_a_result_that_the_user_edited_is_theirs(genesift, no_report):
    genesift(*SWEEP, "out")
    write("out/curve.tsv")
    assert "'curve.tsv', changed since" in genesift(*SWEEP, "out", "--overwrite", fails=True)
    assert Path("out/curve.tsv").read_text() == "mine"


def test_no_output_is_an_input(genesift, no_report):
    genesift(*SWEEP, "out")
    before = snapshot()
    given = "--ranking", "out/ranking.tsv", "--protocol", "paper", "--overwrite"
    assert "is an input" in genesift(*SWEEP, "out", *given, fails=True)
    assert "is an input" in genesift("rank", "table.csv", "--out", "./table.csv", fails=True)
    assert snapshot() == before


def test_a_single_file_never_lands_on_results(genesift, no_report):
    genesift(*SWEEP, "out")
    write("out/notes.tsv")
    Path("link").symlink_to("out")
    checkpoint, before = next(Path("out/checkpoints").rglob("*.h5")), snapshot()
    for out in ("out/summary.json", "link/models/bayes.h5", "out/notes.tsv", checkpoint):
        assert "another --out" in genesift("predict", "out", "table.csv", "--out", out, fails=True)
    assert snapshot() == before
    write("calls.tsv")
    for out in ("out/calls.tsv", "out/calls.tsv", "calls.tsv"):
        genesift("predict", "out", "table.csv", "--out", out)
        assert len(pd.read_csv(out, sep="\t")) == 30
    genesift(*SWEEP, "out", "--overwrite")
    assert Path("out/calls.tsv").exists()


def test_a_run_leaves_the_users_stages_alone(genesift):
    write("out/stages/labels.tsv")
    assert "'stages/labels.tsv'" in genesift("demo", "--out", "out", "--overwrite", fails=True)
    assert [path.name for path in Path("out").rglob("*.*")] == ["labels.tsv"]


def publish(folder, **files):
    with publishing(folder, "results") as staged:
        for name, text in files.items():
            (staged / name).write_text(text)


def test_a_kill_among_the_renames_leaves_the_folder_usable(tmp_path, monkeypatch):
    publish(tmp_path, a="old", b="old")
    replace = Path.replace

    def killed(path, target):
        if path.name == "b":
            raise KeyboardInterrupt
        return replace(path, target)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Path, "replace", killed)
        publish(tmp_path, a="new", b="new")
    assert [Path(name).read_text() for name in "ab"] == ["new", "old"]
    require_room(tmp_path, "ab")
    publish(tmp_path, a="newest")
    assert Path("a").read_text() == "newest" and not Path("b").exists()


def test_a_file_that_appears_during_the_work_is_not_replaced(tmp_path):
    with pytest.raises(InputError, match="'a'"), publishing(tmp_path, "results") as staged:
        (staged / "a").write_text("result")
        write("a")
    assert Path("a").read_text() == "mine"


def test_a_manifest_cannot_reach_outside_its_folder():
    publish(Path("out"), a="mine")
    write("a")
    manifest = Path("out/.genesift/files.json")
    content = json.loads(manifest.read_text())
    content["files"]["../a"] = content["files"]["a"]
    manifest.write_text(json.dumps(content))
    publish(Path("out"), b="new")
    assert Path("a").exists() and not Path("out/a").exists()
