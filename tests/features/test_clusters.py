import numpy as np
import pytest
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from genesift.features.clusters import neighbourhood_clusters


def test_clusters_are_numbered_from_the_largest():
    neighbourhoods = [[9], [0, 1], [], [4, 5, 6], [0, 1, 2], [], [0, 1, 2, 3], [4, 5, 6], [4, 5, 7]]
    adjacency = np.zeros((9, 10))
    for gene, neighbours in enumerate(neighbourhoods):
        adjacency[gene, neighbours] = 1
    # Genes 1 and 6 share only half, but gene 4 joins them. Genes with no neighbours stay apart.
    assert neighbourhood_clusters(adjacency).tolist() == [2, 0, 3, 1, 0, 4, 0, 1, 5]


@pytest.mark.parametrize("seed", range(8))
def test_clusters_match_a_comparison_of_all_pairs(seed):
    rng = np.random.default_rng(seed)
    families = rng.random((40, 150)) < rng.uniform(0.01, 0.5, (40, 1))
    adjacency = families[rng.integers(40, size=150)] & (rng.random((150, 150)) < 0.8)
    shared = adjacency.astype(int) @ adjacency.T
    either = np.add.outer(shared.diagonal(), shared.diagonal()) - shared
    n_clusters, expected = connected_components((3 * shared >= 2 * either) & (shared > 0))
    assert 40 < n_clusters < 140

    found = neighbourhood_clusters(sparse.csr_array(adjacency))
    np.testing.assert_array_equal(found[:, None] == found, expected[:, None] == expected)
