import json
from pathlib import Path

import pandas as pd
import pytest

from genesift.commands.config import load_config, shipped_configs
from genesift.commands.demo import generate

SWEEP = '[sweep]\nmodels = ["bayes"]\nsizes = [5]\n'
STUDY = """
[label]
expression = "expression.tsv"
[encode]
network = "network.tsv"
gmt = "generated.gmt"
"""


@pytest.fixture
def run(genesift, tmp_path):
    generate(tmp_path / "data", seed=0)

    def run_config(text, *arguments, **options):
        (tmp_path / "study.toml").write_text(text)
        places = "--data", tmp_path / "data", "--out", tmp_path / "out"
        return genesift("run", tmp_path / "study.toml", *places, *arguments, **options)

    return run_config


def test_the_demo_finds_its_planted_terms(genesift, tmp_path):
    printed = genesift("demo", "--out", tmp_path, "--seed", 1)
    assert "Generated data. The panel holds 5 of the 5 planted terms." in printed
    assert printed.index("Panel: ") < printed.index("Best: ")
    assert printed.count("data: 1,") == 1
    assert len(pd.read_csv(tmp_path / "panel/panel.tsv", sep="\t")) <= 10
    summary = json.loads((tmp_path / "summary.json").read_text())
    ranking = pd.read_csv(tmp_path / "ranking.tsv", sep="\t")
    assert summary["generated"]
    assert set(ranking["feature"][:5]) == set(summary["planted"])
    assert min(model["estimate"] for model in summary["models"].values()) > 0.7
    assert summary["baselines"]["degree"]["youden"] < 0.2


def test_stages_are_reused_until_their_inputs_change(run, tmp_path):
    assert "reused," not in run(STUDY + SWEEP)
    assert run(STUDY + SWEEP).count("reused,") == 2
    features = (tmp_path / "out/stages/features.h5ad").read_bytes()
    network = tmp_path / "data/network.tsv"
    network.write_text("".join(network.read_text().splitlines(keepends=True)[:-500]))
    assert "--overwrite" in run(STUDY + SWEEP, fails=True)
    assert (tmp_path / "out/stages/features.h5ad").read_bytes() == features
    assert run(STUDY + SWEEP, "--overwrite").count("reused,") == 1


def test_a_config_can_sweep_a_ready_table(run, tmp_path):
    rows = [f"{row % 2};{row % 2 + row / 100:.2f};{row % 7}".replace(".", ",") for row in range(40)]
    (tmp_path / "data/own.csv").write_text("\n".join(["kind;a;b", *rows]))
    table = '[table]\npath = "own.csv"\nlabel = "kind"\n'
    run(table + '[sweep]\nmodels = ["knn"]\n[models.knn]\nn_neighbours = 3')
    summary = json.loads((tmp_path / "out/summary.json").read_text())
    assert summary["settings"]["models"]["knn"]["n_neighbours"] == 3
    assert summary["winner"]["estimate"] == 1


def test_a_config_can_ask_for_a_panel_alone(run, tmp_path):
    run(STUDY + "[panel]\nsize = 3\nfolds = 2\n[models.forest]\ntrees = 7\n[rank]\nwidth = 0.5")
    summary = json.loads((tmp_path / "out/summary.json").read_text())
    assert (summary["study"], summary["panel"]["size"]) == ("panel", 3)
    assert summary["settings"]["models"]["forest"]["trees"] == 7
    assert summary["settings"]["rankers"]["mrmr"]["width"] == 0.5


def test_settings_go_to_the_panel_or_the_sweep_that_uses_them(tmp_path):
    settings = "[models.bayes]\nsmoothing = 0.1\n[rankers.forward]\ndepth = 9\n"
    (tmp_path / "study.toml").write_text(STUDY + SWEEP + "[panel]\n" + settings)
    config = load_config(tmp_path / "study.toml", seed=4)
    assert config.panel.settings == {"rankers.forward.depth": 9}
    assert config.sweep.settings == {"models.bayes.smoothing": 0.1}
    assert config.panel.seed == config.sweep.seed == 4


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (STUDY + SWEEP + "fold = 5", "[sweep]: unknown key 'fold'; did you mean 'folds'?"),
        (STUDY + SWEEP + "folds = 1", "[sweep]: folds must be at least 2"),
        (STUDY + SWEEP + 'folds = "many"', "[sweep]: folds must be a whole number"),
        (STUDY + SWEEP + "[rnak]", "did you mean 'rank'"),
        (STUDY + SWEEP + "[models.bayes]\nsmooth = 1", "did you mean 'smoothing'"),
        (STUDY + SWEEP + 'ranking = "r.tsv"', "--protocol paper"),
        (STUDY + SWEEP + "= 1\n", "line 10"),
        (STUDY + "[panel]\nsize = 0", "[panel]: size must be at least 1"),
        (STUDY + SWEEP + "[panel]\n[models.knn]\nn_neighbours = 1", "settings for 'knn'"),
        (STUDY + SWEEP + 'groups = "a"\n[panel]\ngroups = "b"', "the same groups"),
        (SWEEP, "needs either a [table]"),
        ("format = 2\n" + STUDY + SWEEP, "has format 2"),
    ],
)
def test_a_bad_config_is_refused_before_any_work(run, tmp_path, text, message):
    printed = run(text, fails=True)
    assert "study.toml: " in printed
    assert message in printed
    assert not (tmp_path / "out").exists()


def test_a_missing_file_is_named_before_any_stage_runs(run, tmp_path):
    assert "absent.tsv: no such file" in run(
        STUDY.replace("network.tsv", "absent.tsv") + SWEEP, fails=True
    )
    assert not (tmp_path / "out/stages").exists()


@pytest.mark.parametrize("name", shipped_configs())
def test_shipped_configs_load_by_name(name):
    by_name, by_path = (load_config(Path(c), Path("data")) for c in (name, shipped_configs()[name]))
    assert repr(by_name) == repr(by_path)
