import json

import anndata
import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.metrics import average_precision_score, roc_auc_score

from genesift.evaluation.folds import Fold
from genesift.features.walk import RESTART, held_out_walk
from genesift.sweep.candidate_genes import find_candidates

N_GENES = 300
GENES = pd.DataFrame(index=[f"G{number}" for number in range(N_GENES)])


@pytest.fixture(scope="module")
def network():
    """Ten modules of thirty genes."""
    modules = np.arange(N_GENES) // 30
    chances = np.where(modules[:, None] == modules, 0.3, 0.01)
    edges = np.triu(np.random.default_rng(0).random(chances.shape) < chances, 1)
    return sparse.csr_array((edges | edges.T).astype(float))


def exact_walk(network, starts):
    steps = network.toarray() / network.sum(axis=0)
    return np.linalg.solve(np.eye(N_GENES) - (1 - RESTART) * steps, RESTART * starts)


def test_the_walk_starts_from_training_genes_and_none_sees_its_own_label(network):
    is_listed, train = np.arange(N_GENES) % 3 == 0, np.arange(200)
    walkers = held_out_walk(network, is_listed, train)
    expected = exact_walk(network, is_listed & (np.arange(N_GENES) < 200))
    np.testing.assert_allclose(walkers[200:], expected[200:], atol=1e-6)
    for gene in (0, 1, 199):
        flipped = is_listed ^ (np.arange(N_GENES) == gene)
        assert held_out_walk(network, flipped, train)[gene] == walkers[gene]


def test_no_label_of_a_fold_reaches_its_scores(network):
    rows = np.arange(N_GENES)
    folds = [Fold(rows[rows % 3 != fold], rows[rows % 3 == fold]) for fold in range(3)]

    def scores(is_listed):
        terms = pd.DataFrame(index=["T"])
        arguments = np.full(N_GENES, 0.5), GENES, np.ones((N_GENES, 1)), terms
        return find_candidates(network, is_listed, folds, *arguments).table.set_index("gene")[
            "score"
        ]

    first, second = scores(rows < 20), scores((rows < 20) & (rows % 3 != 0) | (rows == 99))
    shared = GENES.index[(rows % 3 == 0) & (rows > 20) & (rows != 99)]
    assert first[shared].equals(second[shared])


def test_a_list_leads_to_the_rest_of_its_module(genesift, network, tmp_path):
    names = GENES.index
    files = {
        "network": [f"{names[a]}\t{names[b]}" for a, b in zip(*network.nonzero(), strict=True)],
        "gmt": ["\t".join([f"M{n}", f"module {n}", *names[30 * n :][:30]]) for n in range(10)],
        "positives": ["gene", *names[:24], "G0", "ABSENT"],
    }
    for role, lines in files.items():
        (tmp_path / role).write_text("\n".join(lines) + "\n")
    encoded, out = tmp_path / "genes.h5ad", tmp_path / "out"
    options = [f"--{role}={tmp_path / role}" for role in files]
    assert "kept 24 of 26 positive genes" in genesift("encode", *options, "--out", encoded)
    assert "leave out --labels" in genesift(
        "encode", *options, "--labels", encoded, "--out", tmp_path / "x.h5ad", fails=True
    )
    printed = genesift("sweep", encoded, "--model=logistic", "--folds=4", "--out", out)
    assert "recall in top 100" in printed
    assert "Candidate genes" in (out / "report.html").read_text(encoding="utf-8")

    table = pd.read_csv(out / "candidates.tsv", sep="\t")
    assert sorted(table["gene"]) == sorted(names[24:])
    assert set(table["gene"][:6]) == set(names[24:30])
    assert table["terms"][:6].str.startswith("M0 module 0").all()

    genes = anndata.read_h5ad(encoded).obs
    degree = json.loads((out / "summary.json").read_text())["candidates"]["methods"]["degree"]
    assert degree["auc"] == pytest.approx(roc_auc_score(genes["label"], genes["degree"]))
    expected = average_precision_score(genes["label"], genes["degree"])
    assert degree["average_precision"] == pytest.approx(expected)
