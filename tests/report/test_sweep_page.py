import json
import os
import re
import shutil
import subprocess
import sys
from xml.etree import ElementTree

import numpy as np
import pytest
from sklearn import metrics

from genesift.evaluation.chance import chance_score
from genesift.report.canvas import labels
from genesift.report.folder import Predictions
from genesift.report.page import write_report
from genesift.report.words import rounded_rule

HOSTILE = ["<script>alert(1)</script>", r"$\frac{a$", "肿瘤 опухоль", "_" + "W" * 300, "a\x01&b"]


@pytest.fixture(scope="module")
def plain(swept):
    return swept(models=("bayes", "tree"))


@pytest.fixture(scope="module")
def hostile(swept):
    return swept(HOSTILE, features=[f"{name}!" for name in HOSTILE], models=("tree",), sizes=(5,))


@pytest.fixture
def folder(plain, tmp_path):
    return shutil.copytree(plain, tmp_path / "results")


def summary_of(folder):
    return json.loads((folder / "summary.json").read_text())


def edit(folder, **entries):
    (folder / "summary.json").write_text(json.dumps(summary_of(folder) | entries))


def svg_texts(path):
    return [node.text for node in ElementTree.parse(path).iterfind(".//{*}text")]


def test_opens_with_the_answer_and_saves_each_figure_twice(plain, page_text):
    winner, text = summary_of(plain)["winner"], page_text(plain)
    opening = text.partition("Models")[0]
    assert "better than chance" in opening and "optimistic" not in text
    assert f"{winner['model']} reaches Youden's J = {winner['estimate']:.3f}" in opening
    assert "The tree's rules" in text and "inside each training fold" in text
    passes = [f"ifs-{name}{part}" for name in ("bayes", "tree") for part in ("", "-fine")]
    names = ["estimates", "ifs", "roc", "confusion", *passes]
    files = {path.name for path in (plain / "figures").iterdir()}
    assert files == {f"{name}.{kind}" for name in names for kind in ("svg", "png")}
    best = summary_of(plain)["models"]["tree"]["best_size"]
    assert f"best: {best}" in svg_texts(plain / "figures" / "ifs-tree.svg")
    assert not re.search(r'(src|href)="(?!data:)', (plain / "report.html").read_text())


def test_noise_is_called_noise(swept, page_text):
    assert "No clear evidence" in page_text(swept(signal=0))


def test_the_papers_protocol_is_called_optimistic(swept, page_text):
    text = page_text(swept(protocol="paper", sizes=(2, 4), repeats=2))
    assert "These scores are optimistic" in text and "stability is unknown" in text


def test_a_gene_study_shows_baselines_families_losses_and_categories(folder, page_text):
    summary = summary_of(folder)
    genes = {"listed": 40, "kept": 30, "lost": {"unknown id": 10}}
    encoding = {
        "labels": {"file": "labels.tsv", "classes": {"a": genes, "b": genes}},
        "network": {"genes": 90, "edges": 200, "min_score": 400.0},
        "inputs": {},
    }
    edit(
        folder,
        encoding=encoding,
        class_names={"a": "rare"},
        generated=True,
        baselines=summary["baselines"]
        | {"degree": summary["baselines"]["majority"] | {"youden": 1.0}},
        families={"clusters": 1, "rows": [12, 0], "youden": {"bayes": 0.123, "tree": 0.123}},
    )
    rows = [f"{n + 1}\tf{n}\tterm {n}\t{'BP' if n else 'KEGG'}" for n in range(40)]
    (folder / "ranking.tsv").write_text("\n".join(["rank\tfeature\tname\tcategory", *rows]))
    write_report(folder)
    text = page_text(folder)
    assert "not clearly better than the number of neighbours" in text
    assert "J at the peak is 0.123" in text and "Generated data" in text
    assert "rare 40 30 25% 10" in text
    sizes = [model["best_size"] - 1 for model in summary["models"].values()]
    assert "biological process {} {} KEGG 1 1".format(*sizes) in text


def test_names_stay_text(hostile, page_text):
    assert "<script" not in (hostile / "report.html").read_text()
    assert all(name in page_text(hostile) for name in HOSTILE)
    assert r"$\frac{a$" in svg_texts(hostile / "figures" / "confusion.svg")


def test_thirty_classes(swept):
    classes = [f"class {number}" for number in range(30)]
    assert set(classes) <= set(svg_texts(swept(classes, sizes=(30,)) / "figures" / "confusion.svg"))


def test_shortened_labels_stay_distinct():
    short = labels(f"{'x' * 50}{digit}{'x' * 50}" for digit in range(3))
    assert len(set(short)) == 3 and max(map(len, short)) < 30


def test_rules_round_thresholds_but_not_names():
    rule = "0.123456789 < 400.1234567 <= 2.0 and 1.1234567 > -3.987654321"
    assert rounded_rule(rule) == "0.12346 < 400.1234567 <= 2.0 and 1.1234567 > -3.9877"


def test_stale_figures_go_and_the_users_stay(folder):
    figures = folder / "figures"
    shutil.copy(figures / "ifs-tree.svg", figures / "ifs-mine.svg")
    summary = summary_of(folder)
    del summary["models"]["tree"], summary["settings"]["models"]["tree"]
    edit(folder, **summary | {"winner": summary["winner"] | {"model": "bayes"}})
    write_report(folder)
    assert not list(figures.glob("ifs-tree*")) and (figures / "ifs-mine.svg").exists()


def test_the_command_redraws_the_same_page_without_heavy_imports(folder):
    before = (folder / "report.html").read_bytes()
    (folder / "report.html").unlink()
    code = (
        "import sys; from genesift.cli import app; app(sys.argv[1:], standalone_mode=False); "
        "assert not {'jax', 'numba', 'sklearn', 'matplotlib.pyplot'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code, "report", folder], check=True)
    assert (folder / "report.html").read_bytes() == before


@pytest.mark.parametrize("name", ["summary.json", "curve.tsv", "ranking.tsv", "scores.h5"])
def test_a_missing_file_is_named_and_the_old_page_kept(genesift, folder, name):
    (folder / name).unlink()
    assert name in genesift("report", folder, fails=True)
    assert (folder / "report.html").exists()


def test_an_edited_summary_and_a_misspelt_folder_get_messages(genesift, folder):
    edit(folder, winner={})
    assert "incomplete or were edited" in genesift("report", folder, fails=True)
    assert "not a finished" in genesift("report", folder / "nowhere", fails=True)
    assert not (folder / "nowhere").exists()


@pytest.mark.parametrize("n_classes", [2, 20])
def test_roc_and_confusion_agree_with_scikit_learn(n_classes):
    rng = np.random.default_rng(n_classes)
    truth = rng.integers(n_classes, size=400).astype(np.uint8)
    scores = rng.integers(9, size=(400, n_classes)) + 2.0 * np.eye(n_classes)[truth]
    positive = 0 if n_classes == 2 else None
    predictions = Predictions(truth, {"m": scores}, [""] * n_classes, positive)
    assert (predictions.confusion("m") == metrics.confusion_matrix(truth, scores.argmax(1))).all()
    codes = range(n_classes) if positive is None else [positive]
    area = np.mean([metrics.roc_auc_score(truth == code, scores[:, code]) for code in codes])
    assert metrics.auc(*predictions.roc("m")) == pytest.approx(area, abs=1e-3)


def test_chance_for_f1_is_always_naming_the_positive_class():
    chance = chance_score("f1", np.array([70, 30]), 1, majority=0)
    assert chance == pytest.approx(metrics.f1_score([0] * 70 + [1] * 30, [1] * 100))


PROBE = """<iframe src="report.html" style="width: 360px; border: 0" onload="
const page = this.contentDocument, images = [...page.images];
document.body.textContent = JSON.stringify({
  images: images.length, drawn: images.filter(image => image.naturalWidth > 0).length,
  scripts: page.scripts.length, overflow: page.documentElement.scrollWidth > 360})"></iframe>"""


def test_a_browser_draws_every_figure_within_a_narrow_screen(hostile, tmp_path):
    if (chromium := shutil.which("chromium")) is None:
        pytest.skip("needs chromium on PATH")
    shutil.copy(hostile / "report.html", tmp_path)
    (tmp_path / "probe.html").write_text(PROBE)
    flags = [
        *("headless", "disable-gpu", "disable-quic", "no-first-run", "disable-sync"),
        *("disable-background-networking", "disable-component-update"),
        *("allow-file-access-from-files", f"user-data-dir={tmp_path / 'profile'}", "dump-dom"),
    ]
    if hasattr(os, "geteuid") and os.geteuid() == 0:
        flags.append("no-sandbox")
    command = [chromium, *(f"--{flag}" for flag in flags), (tmp_path / "probe.html").as_uri()]
    dom = subprocess.run(command, capture_output=True, text=True, timeout=120, check=True).stdout
    seen = json.loads(re.search("<body>(.*)</body>", dom)[1])
    n_figures = len(list((hostile / "figures").glob("*.svg")))
    assert seen == {"images": n_figures, "drawn": n_figures, "scripts": 0, "overflow": False}
