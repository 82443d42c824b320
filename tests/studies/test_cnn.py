import json

import numpy as np
import pandas as pd
import pytest

from bench.inputs.counts import generated_counts
from genesift import Cnn, InputError, cnn
from genesift.io.arrays import read_arrays
from genesift.studies.cnn import study

COUNTS, SAMPLES, TRUTH = generated_counts(200, 40)
SAMPLES["patient"] = np.arange(40) % 20
TRAINED = COUNTS.columns[SAMPLES["patient"] < 15]


@pytest.fixture
def folds_of(monkeypatch):
    """The examples that the study would train on, without the training."""

    def folds_of(counts, samples=SAMPLES, **options):
        seen = []

        def untrained(network, folds, *_, **__):
            seen.extend(folds[:-1])
            return [({}, np.ones((len(fold.test), network.n_classes))) for fold in folds]

        monkeypatch.setattr(study, "train_folds", untrained)
        cnn(counts, samples, Cnn(**{"label": "condition", **options}), device="cpu")
        return seen

    return folds_of


def test_a_patient_stays_on_one_side(folds_of):
    folds = folds_of(COUNTS)
    assert len({tuple(fold.test) for fold in folds}) == 10
    for fold in folds:
        assert (len(fold.train), len(fold.test)) == (28, 12)
        assert not set(fold.train % 20) & set(fold.test % 20)


@pytest.mark.parametrize(("protocol", "leaks"), [("honest", False), ("paper", True)])
def test_only_the_papers_protocol_lets_test_samples_shape_the_images(folds_of, protocol, leaks):
    (before,) = folds_of(COUNTS, protocol=protocol, repeats=1)
    changed = COUNTS.copy()
    changed.iloc[:100, before.test] *= 50
    (after,) = folds_of(changed, protocol=protocol, repeats=1)
    assert np.array_equal(before.inputs[before.train], after.inputs[after.train]) != leaks


def test_unlabelled_samples_and_unwanted_classes_are_left_out(folds_of):
    samples = SAMPLES.copy()
    samples.loc[["S0", "S1"], "condition"] = "Not Reported", "metastasis"
    with pytest.raises(InputError, match=r"'metastasis' has only one group.*--class"):
        folds_of(COUNTS, samples)
    (fold,) = folds_of(COUNTS, samples, classes=("tumour", "normal"), repeats=1)
    assert len(fold.inputs) == 38
    with pytest.raises(InputError, match="only one class"):
        folds_of(COUNTS, samples, classes=("tumour",))


def test_the_command_learns_saves_and_predicts(genesift, tmp_path):
    def saved(table, name):
        table.to_csv(tmp_path / name, sep="\t")
        return tmp_path / name

    out, calls = tmp_path / "out", tmp_path / "calls.tsv"
    inputs = saved(COUNTS[TRAINED], "counts.tsv"), "--samples", saved(SAMPLES, "samples.tsv")
    options = "--label=condition", "--repeats=2", "--epochs=5", "--device=cpu"
    genesift("cnn", *inputs, *options, "--out", out)
    summary = json.loads((out / "summary.json").read_text())
    assert summary["data"]["grouped_by"] == "patient"
    assert summary["models"]["cnn"]["split_mean"]["acc"] >= 0.9
    assert summary["models"]["majority"]["balanced_acc"] == 0.5
    assert read_arrays(out / "heatmaps.h5", "heatmaps")[0]["images"].shape == (8, 64, 80, 3)
    leading = pd.read_csv(out / "loadings.tsv", sep="\t").query("component == 1")["gene"]
    assert TRUTH.abs().idxmax() in leading[:3].tolist()

    new = COUNTS.drop(columns=TRAINED)[::-1]
    genesift("predict", out, saved(new, "new.tsv"), "--out", calls)
    called = pd.read_csv(calls, sep="\t", index_col="id")["class"]
    assert called.to_dict() == SAMPLES["condition"].drop(TRAINED).to_dict()
    for table, message in [(new.drop("G7"), "'G7'"), (np.log2(new + 1), "look like logs")]:
        assert message in genesift(
            "predict", out, saved(table, "x.tsv"), "--out", calls, fails=True
        )
