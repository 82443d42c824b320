import numpy as np
import pytest
from scipy import sparse

from genesift.device import namespace
from genesift_kernels.columns.gather import gather_columns
from genesift_kernels.device import to_host
from genesift_kernels.distances.rbf import Kernel
from genesift_kernels.linear.narrow import narrow_product
from genesift_kernels.linear.products import add_product, padded, times_vectors


def small_integers(rows, columns, seed=0):
    """Mostly zero, and exact in float32 under any order of summation."""
    rng = np.random.default_rng(seed)
    values = rng.integers(-4, 5, (rows, columns)) * (rng.random((rows, columns)) < 0.3)
    return values.astype(np.float32)


@pytest.mark.parametrize("n_vectors", [1, 16, 35])
@pytest.mark.parametrize("n_rows", [1, 17, 2100])
def test_sparse_times_vectors(n_vectors, n_rows):
    matrix, vectors = small_integers(n_rows, 9), small_integers(n_vectors, 9, seed=1)
    product = times_vectors(sparse.csr_array(matrix), vectors)
    np.testing.assert_array_equal(product, vectors @ matrix.T)


@pytest.mark.parametrize("layout", [np.asarray, sparse.csc_array])
@pytest.mark.parametrize(("n_rows", "n_columns"), [(1, 1), (128, 70), (257, 5)])
def test_products_add_up(device, layout, n_rows, n_columns):
    left, right = small_integers(11, n_columns), small_integers(n_rows, n_columns, seed=1)
    total = namespace(device).ones((11, padded(n_rows)), np.float32)
    add_product(total, layout(left), layout(right))
    np.testing.assert_array_equal(to_host(total)[:, :n_rows], 1 + left @ right.T)


@pytest.mark.parametrize("n_rows", [1, 30])
def test_gathering_matches_indexing(n_rows):
    rng, matrix = np.random.default_rng(0), small_integers(20, 15)
    rows, columns = rng.integers(20, size=n_rows), rng.permutation(15)[:9]
    block = gather_columns(sparse.csr_array(matrix), rows, columns)
    assert block.has_canonical_format
    np.testing.assert_array_equal(block.toarray(), matrix[rows][:, columns])


@pytest.mark.parametrize("gamma", [1e-3, 0.3, 50])
def test_the_rbf_kernel_matches_its_formula(device, gamma):
    xp, points = namespace(device), small_integers(1100, 8)
    expected = np.exp(-gamma * ((points[:9, None] - points) ** 2).sum(axis=2, dtype=float))
    gram, norms = xp.asarray(points[:9] @ points.T), xp.asarray((points**2).sum(axis=1))
    kernel, rows, weights = Kernel(gram, norms, np.float32(gamma)), np.array([7, 2]), [0.5, 2.0]
    np.testing.assert_allclose(kernel.among(rows), expected[rows][:, rows], atol=3e-7)
    combined = kernel.combine(rows, np.array(weights))
    np.testing.assert_allclose(combined, weights @ expected[rows], atol=1e-6)


@pytest.mark.parametrize("shape", [(3, 5), (8, 16), (43, 70)])
@pytest.mark.parametrize("n_vectors", [3, 8, 19])
def test_narrow_products_take_any_layout(shape, n_vectors):
    rng = np.random.default_rng(n_vectors)
    whole = rng.integers(-9, 9, (90, 80)).astype(np.float32)
    vectors = rng.integers(-9, 9, (n_vectors, shape[1])).astype(np.float32)
    for layout in (whole, whole.T):
        matrix = layout[: shape[0], : shape[1]]
        np.testing.assert_array_equal(narrow_product(matrix, vectors), vectors @ matrix.T)
