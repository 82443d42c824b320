import numpy as np
import pandas as pd
import pytest
from scipy.stats import binomtest

from genesift.arrays import Labels
from genesift.evaluation.folds import Fold
from genesift.io.arrays import write_arrays
from genesift.io.tables.writing import write_table
from genesift.report.degnet import wilson_interval
from genesift.report.page import write_report
from genesift.results.summary import complete_summary, write_summary
from genesift.studies.held_out import HeldOut

TRUTH = np.arange(100) % 2
GENES = {"read": 100, "kept": 100, "dropped": {}}


def held_out(folder, **wrong):
    """Write the predictions of models that each get their first few rows wrong."""
    rows = np.arange(100)
    scores = {name: np.eye(2)[TRUTH ^ (rows < count)] for name, count in wrong.items()}
    if "cnn" in wrong:
        scores["majority"] = np.eye(2)[0 * TRUTH]
    labels = Labels(TRUTH, np.array(["down", "up"]))
    result = HeldOut(pd.Index(rows), labels, 1, [Fold(rows[:0], rows)], scores)
    result.write(folder)
    return result.models


@pytest.mark.parametrize("hits", [0, 7, 20])
def test_wilson_interval(hits):
    expected = binomtest(hits, 20).proportion_ci(method="wilson")
    assert wilson_interval(np.arange(20) < hits) == pytest.approx(tuple(expected), abs=1e-6)


@pytest.mark.parametrize(
    ("wrong", "verdict"),
    [(2, "is better than"), (18, "is not clearly different from"), (48, "is worse than")],
)
def test_degnet_is_held_against_the_plain_sign(tmp_path, page_text, wrong, verdict):
    genes = {"gene": ["<b>", "B"], "voom": [2.0, 0.1], "padj": [0, np.nan], "list": ["up", None]}
    write_table(pd.DataFrame(genes).assign(probability=0.9), tmp_path / "genes.tsv")
    data = {"genes": GENES, "classes": {"down": 50, "up": 50}, "samples": {"a": 3, "b": 3}}
    content = {
        "settings": {
            "fdr": 0.05,
            "min_log2fc": 1,
            "batch": None,
            "results": [],
            "folds": 5,
            "seed": 0,
        },
        "data": data | {"reference": "a", "treatment": "b", "not_unanimous": 0.1},
        "models": held_out(tmp_path, degnet=wrong, sign=20),
        "lists": {"up": 1, "down": 0},
    }
    content |= {"tested_on": "consensus", "tested_genes": 100, "positive": "up", "width": 60}
    write_summary(tmp_path, complete_summary("degnet", content | {"files": [], "device": "cpu"}))
    write_report(tmp_path)
    text = page_text(tmp_path)
    assert (
        f"{verdict} the plain sign" in text and "No known genes" in text and "<b> up 2.000" in text
    )
    assert ("not clearly better than always" in text) == (wrong == 48)


@pytest.mark.parametrize(
    ("wrong", "verdict"), [(20, "but no better than logistic"), (44, "No clear evidence")]
)
def test_the_cnn_is_held_against_chance_and_logistic(tmp_path, page_text, wrong, verdict):
    models = held_out(tmp_path, cnn=wrong, logistic=10)
    images = np.zeros((2, 64, 80, 3), np.uint8)
    arrays = {"images": images, "class_means": images, "truth": np.arange(2)}
    write_arrays(tmp_path / "heatmaps.h5", "heatmaps", arrays)
    loadings = {"component": [1], "explained": [0.5], "gene": ["TP53"], "loading": [0.25]}
    write_table(pd.DataFrame(loadings), tmp_path / "loadings.tsv")
    settings = {"label": "kind", "protocol": "paper", "test_share": 0.3, "seed": 0}
    data = {"genes": GENES, "classes": {"down": 50, "up": 50}, "groups": None, "scale": "log"}
    content = {
        "settings": settings | {"epochs": 1, "batch_size": 8, "learning_rate": 0.1},
        "data": data | {"filtered_genes": 90, "components": 60},
        "models": {name: entry | {"split_mean": entry} for name, entry in models.items()},
    }
    write_summary(
        tmp_path,
        complete_summary("cnn", content | {"splits": 1, "positive": "up", "device": "cpu"}),
    )
    write_report(tmp_path)
    text = page_text(tmp_path)
    assert verdict in text and "may be optimistic" in text and "TP53 (0.250)" in text
