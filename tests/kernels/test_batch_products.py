import numpy as np
import pytest
from scipy import sparse

from genesift_kernels.linear.batch_products import columns_times, rows_times


@pytest.mark.parametrize("n_outputs", [7, 96])
@pytest.mark.parametrize(("size", "share"), [(1, 0.1), (512, 1), (1100, 0.1), (1200, 0.001)])
def test_both_products_are_scipys(n_outputs, size, share):
    rng = np.random.default_rng(size)
    matrix = sparse.random_array((30, 1200), density=share, dtype=np.float32, rng=rng).tocsr()
    rows = rng.integers(30, size=40, dtype=np.int32)
    batch = np.array(size, np.int32), matrix.data, matrix.indices, matrix.indptr, rows
    used = matrix[rows].toarray() * (np.arange(1200) < size)
    weights, errors = (rng.random((height, n_outputs), np.float32) for height in (1200, 40))
    sums, gradient = np.full_like(errors, np.nan), np.full_like(weights, np.nan)
    rows_times(n_outputs)(sums, weights, *batch)
    columns_times(n_outputs)(gradient, errors, *batch)
    np.testing.assert_allclose(sums, used @ weights, rtol=1e-5)
    np.testing.assert_allclose(gradient, used.T @ errors, rtol=1e-5)
