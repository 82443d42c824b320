import numpy as np

from bench import scores
from bench.harness import Options
from bench.inputs import QUICK, Scale, dense_table, gene_table, generated_sets


def test_the_generated_network_is_simple_and_undirected():
    adjacency, members = generated_sets(QUICK)
    assert adjacency.nnz == 2 * QUICK.edges
    assert (adjacency != adjacency.T).nnz == 0
    assert not adjacency.diagonal().any()
    assert members.shape == (QUICK.genes, QUICK.terms)
    assert members.sum(0).min() >= 1


def test_generated_tables_have_every_class(tmp_path):
    X, y = gene_table(Options(None, tmp_path, "cpu", quick=True))
    assert X.shape == (len(y), QUICK.terms)
    assert 0.85 < y.mean() < 0.95
    X, y = dense_table(90, 7, classes=3, seed=0)
    assert (X.shape, X.dtype, np.bincount(y).tolist()) == ((90, 7), np.float32, [30, 30, 30])


def test_the_score_benchmark_runs_on_every_device(tmp_path, device, monkeypatch):
    monkeypatch.setattr("bench.inputs.QUICK", Scale(genes=60, edges=200, terms=30))
    rows = list(scores.run(Options(None, tmp_path, device, quick=True)))
    assert len(rows) == (3 if device == "gpu" else 2)
    assert rows[0].figures["largest error"] < 1e-6
