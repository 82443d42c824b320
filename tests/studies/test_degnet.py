import json

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

from bench.inputs.counts import generated_counts
from genesift import Degnet, degnet
from genesift.errors import InputError
from genesift.io.arrays import read_arrays
from genesift.studies import degnet as study

COUNTS, SAMPLES, TRUTH = generated_counts(400, 12)
RESULTS = pd.DataFrame({"deseq2": TRUTH, "edger": TRUTH, "voom": TRUTH, "padj": 0.01})
CONTRAST = {"condition": "condition", "reference": "normal"}
QUICK = {"folds": 2, "width": 32, "epochs": 150, **CONTRAST}


def read(path):
    return pd.read_csv(path, sep="\t")


@pytest.fixture
def arguments(tmp_path):
    tables = {"counts": COUNTS, "samples": SAMPLES[::-1], "results": RESULTS}
    for name, table in tables.items():
        table.to_csv(tmp_path / f"{name}.tsv", sep="\t")
    options = {**CONTRAST, "samples": tmp_path / "samples.tsv", "results": tmp_path / "results.tsv"}
    return [tmp_path / "counts.tsv", *(f"--{name}={value}" for name, value in options.items())]


def test_known_genes_are_tested_once_and_never_trained_on_as_consensus(monkeypatch):
    calls, train_folds = [], study.train_folds

    def recording(network, folds, *rest, **options):
        calls.append(folds)
        return train_folds(network, folds, *rest, **options)

    monkeypatch.setattr(study, "train_folds", recording)
    clear = TRUTH[(TRUTH.abs() > 0.7) & (COUNTS.mean(axis=1) > 30)]
    # The last gene is listed as both up and down.
    known = pd.concat([clear[:41], -clear[40:41]])
    options = Degnet(**QUICK, baselines=("logistic",))
    result = degnet(COUNTS, SAMPLES, options, known=known, results=RESULTS, device="cpu")

    genes, ((consensus,), tuning) = result.genes.index, calls
    assert set(genes[consensus.train]) == set(genes) - set(known.index)
    assert sorted(genes[np.concatenate([fold.test for fold in tuning])]) == sorted(clear.index[:40])
    for fold in tuning:
        assert set(genes[fold.train]) == set(clear.index[:40]) - set(genes[fold.test])
    assert result.tested_on == "known"
    assert result.held_out.metrics["acc"].min() >= 0.9
    assert (result.genes["call"] == result.genes["consensus"]).mean() > 0.8


def test_known_genes_of_the_opposite_contrast_are_refused():
    opposite = -TRUTH[TRUTH.abs() > 0.7][:60]
    with pytest.raises(InputError, match="check --reference"):
        degnet(COUNTS, SAMPLES, Degnet(**QUICK), known=opposite, results=RESULTS)


def test_the_command_fills_a_folder_that_enrich_reads(genesift, arguments, tmp_path):
    out = tmp_path / "out"
    command = ["degnet", *arguments, *(f"--{key}={QUICK[key]}" for key in QUICK), "--out", out]
    assert "held-out consensus genes" in genesift(*command, "--batch=batch", "--device=cpu")
    summary, genes = json.loads((out / "summary.json").read_text()), read(out / "genes.tsv")
    baselines = ["logistic", "knn", "svm", "bayes", "tree", "forest"]
    assert list(summary["models"]) == ["degnet", *baselines, "deseq2", "edger", "voom", "sign"]
    assert len(genes) + len(read(out / "dropped.tsv")) == len(COUNTS)
    assert summary["models"]["degnet"]["acc"] == (genes["call"] == genes["consensus"]).mean() > 0.8
    arrays, _ = read_arrays(out / "scores.h5", "scores")
    for name, model in summary["models"].items():
        scores = arrays[f"{name}/best"][:, 1]
        assert model["auc"] == pytest.approx(roc_auc_score(arrays["truth"], scores))

    assert "already holds these results" in genesift(*command, "--batch=batch")
    assert "other settings for 'batch'" in genesift(*command, fails=True)

    sets = {"rising": TRUTH.nlargest(30).index, "falling": TRUTH.nsmallest(30).index}
    gmt = tmp_path / "sets.gmt"
    gmt.write_text("".join("\t".join([name, "", *ids]) + "\n" for name, ids in sets.items()))
    genesift("enrich", out, "--gmt", gmt, "--out", tmp_path / "terms.tsv")
    found = read(tmp_path / "terms.tsv").query("q < 0.001")
    assert found[["list", "term"]].to_numpy().tolist() == [["up", "rising"], ["down", "falling"]]

    files = {name: f"{name}.tsv" for name in ("counts", "samples", "results")}
    keys = [f"{key} = {value!r}" for key, value in {**QUICK, **files, "batch": "batch"}.items()]
    config = tmp_path / "study.toml"
    config.write_text("\n".join(["[degnet]", *keys, "annotations = {gmt = 'sets.gmt'}"]))
    genesift("run", config, "--device=cpu", "--overwrite", "--out", out)
    assert read(out / "enrichment.tsv").equals(read(tmp_path / "terms.tsv"))
