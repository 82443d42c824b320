import json

import numpy as np
import pandas as pd
import pytest
from scipy.stats import false_discovery_control, hypergeom
from sklearn.metrics import roc_auc_score

from bench.inputs.counts import generated_counts
from genesift.differential.experiment import differential_expression
from genesift.errors import InputError
from genesift.io.arrays import read_arrays
from genesift.options.differential import Contrast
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


@pytest.mark.parametrize(
    ("counts", "samples", "options", "message"),
    [
        (np.log2(COUNTS + 1), SAMPLES, {}, "raw read counts are needed"),
        ((1e6 * COUNTS / COUNTS.sum()).round(), SAMPLES, {}, "sums to a million"),
        (COUNTS.assign(S3=0), SAMPLES, {}, "sample 'S3' has no reads"),
        (COUNTS, SAMPLES.drop("S5"), {}, "lacks 1 of 12 samples: 'S5'"),
        (COUNTS, SAMPLES.assign(condition="normal"), {}, "two conditions, but holds 1"),
        (COUNTS, SAMPLES.assign(condition=["normal", "a", "b"] * 4), {}, "--treatment"),
        (COUNTS, SAMPLES.assign(run=list("aaabbbcccddd")), {"batch": "run"}, "confounded"),
        (COUNTS, SAMPLES, {"reference": "norml"}, "did you mean 'normal'"),
        (COUNTS, SAMPLES, {"reference": "tumour"}, "must be 'normal' over 'tumour'"),
        (COUNTS[["S0", "S11"]], SAMPLES, {}, "no replicates"),
    ],
)
def test_bad_input_is_named(counts, samples, options, message):
    with pytest.raises(InputError, match=message):
        differential_expression(counts, samples, Contrast(**CONTRAST | options), results=RESULTS)


def test_a_treatment_picks_two_of_three_conditions():
    samples = SAMPLES.assign(condition=["other"] + ["tumour"] * 5 + ["normal"] * 6)
    contrast = Contrast(**CONTRAST, treatment="tumour")
    table = differential_expression(COUNTS.assign(S0=0), samples, contrast, results=RESULTS)
    assert (table["consensus"] == np.sign(TRUTH[table.index])).all()


def test_known_genes_are_tested_once_and_never_trained_on_as_consensus(monkeypatch):
    calls, train_folds = [], study.train_folds

    def recording(network, folds, *rest, **options):
        calls.append(folds)
        return train_folds(network, folds, *rest, **options)

    monkeypatch.setattr(study, "train_folds", recording)
    clear = TRUTH[(TRUTH.abs() > 0.7) & (COUNTS.mean(axis=1) > 30)]
    # The last gene is listed as both up and down.
    known = pd.concat([clear[:41], -clear[40:41]])
    options = study.Degnet(**QUICK, baselines=("logistic",))
    result = study.degnet(COUNTS, SAMPLES, options, known=known, results=RESULTS, device="cpu")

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
        study.degnet(COUNTS, SAMPLES, study.Degnet(**QUICK), known=opposite, results=RESULTS)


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
    assert "other settings of 'batch'" in genesift(*command, fails=True)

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


def test_de_writes_its_table_but_not_over_an_input(genesift, arguments, tmp_path):
    genesift("de", *arguments, "--out", tmp_path / "de.tsv")
    columns = ["gene", "deseq2", "edger", "voom", "consensus", "padj", "unanimous"]
    assert list(read(tmp_path / "de.tsv")) == columns
    assert "is an input" in genesift("de", *arguments, "--out", arguments[0], fails=True)


def test_enrich_gives_scipys_p_and_q_through_aliases(genesift, tmp_path):
    rng = np.random.default_rng(0)
    sets = [rng.choice(120, size, replace=False) for size in rng.integers(5, 60, 25)]
    listed = [gene for gene in sets[0] if gene < 100]
    files = {
        "list": [f"ENSG{gene}.2" for gene in listed],
        "tested": ["gene", *(f"ENSG{gene}" for gene in range(100))],
        "aliases": [f"P{n}\t{kind}{n}" for n in range(120) for kind in ("ENSG", "SYM")],
        "gmt": [f"T{n}\t\t" + "\t".join(f"SYM{g}" for g in genes) for n, genes in enumerate(sets)],
    }
    for name, lines in files.items():
        (tmp_path / name).write_text("\n".join(lines) + "\n")
    command = ["enrich", tmp_path / "list", "--gmt", tmp_path / "gmt", "--out", tmp_path / "out"]
    assert "needs --tested" in genesift(*command, fails=True)
    genesift(*command, "--tested", tmp_path / "tested", "--aliases", tmp_path / "aliases")

    table = read(tmp_path / "out").set_index("term").loc[[f"T{n}" for n in range(25)]]
    overlaps = np.array([len(np.intersect1d(genes, listed)) for genes in sets])
    p = hypergeom.sf(overlaps - 1, 100, [(genes < 100).sum() for genes in sets], len(listed))
    np.testing.assert_allclose(table["p"], p, rtol=1e-8)
    np.testing.assert_allclose(table["q"], false_discovery_control(p), rtol=1e-8)


@pytest.mark.parametrize(("flags", "n_tested"), [([], 10), (["--all-tested"], 100)])
def test_under_go_only_annotated_genes_count(genesift, tmp_path, flags, n_tested):
    genes = [f"G{number}" for number in range(100)]
    files = {"list": genes[:5], "tested": genes, "gmt": ["\t".join(["GO:1", "", *genes[:10]])]}
    for name, lines in files.items():
        (tmp_path / name).write_text("\n".join(lines) + "\n")
    paths = [f"--{name}={tmp_path / name}" for name in ("tested", "gmt", "out")]
    genesift("enrich", tmp_path / "list", *paths, *flags)
    assert read(tmp_path / "out")["p"].item() == pytest.approx(hypergeom.sf(4, n_tested, 10, 5))
