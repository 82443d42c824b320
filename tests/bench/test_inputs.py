import numpy as np

from bench.inputs.networks import Scale, generated_sets
from bench.inputs.tables import dense_table


def test_the_generated_network_is_simple_and_undirected():
    adjacency, members = generated_sets(Scale(genes=300, edges=900, terms=50, parts=2))
    assert adjacency.nnz == 2 * 2 * 900
    assert (adjacency != adjacency.T).nnz == 0
    assert not adjacency.diagonal().any()
    assert members.shape[0] == adjacency.shape[0]
    assert min(members.sum(0).min(), adjacency.sum(0).min()) >= 1


def test_a_dense_table_has_every_class():
    X, y = dense_table(90, 7, classes=3, seed=0)
    assert (X.shape, X.dtype, np.bincount(y).tolist()) == ((90, 7), np.float32, [30, 30, 30])
