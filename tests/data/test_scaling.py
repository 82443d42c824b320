import numpy as np
import pytest
from scipy import sparse

from genesift.data.scaling import Scaling


def mixed_columns(dtype, n_rows=400):
    rng = np.random.default_rng(0)
    rare = rng.random(n_rows) < 0.05
    columns = {
        "score": rare * rng.uniform(1, 300, n_rows),
        "tiny rare": rare * rng.uniform(0, 1e-3, n_rows),
        "huge rare": rare * rng.uniform(1e8, 1e9, n_rows),
        "year": rng.normal(2000, 5, n_rows),
        "tiny": rng.uniform(0, 1e-3, n_rows),
        "few zeros": ~rare * rng.normal(-8, 1, n_rows),
        "constant": np.full(n_rows, 0.1),
        "empty": np.zeros(n_rows),
    }
    return np.column_stack(list(columns.values())).astype(dtype)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_each_kind_of_column_gets_its_transform(dtype):
    X = mixed_columns(dtype)
    scaled = Scaling.fit(X).apply(X)
    assert scaled.dtype == np.float32
    np.testing.assert_allclose(scaled[:, 0], np.arcsinh(X[:, 0]), rtol=1e-6)
    np.testing.assert_array_equal(scaled[:, :3] == 0, X[:, :3] == 0)
    np.testing.assert_allclose(scaled[:, 1:3].max(axis=0), [1, 8], rtol=1e-5)
    np.testing.assert_allclose(scaled[:, 3:6].mean(axis=0), 0, atol=1e-3)
    np.testing.assert_allclose(scaled[:, 3:6].std(axis=0), 1, atol=1e-3)
    assert not scaled[:, 6:].any()


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("columns", [slice(None), slice(3), slice(3, 4)])
def test_sparse_and_dense_agree(dtype, columns):
    X = mixed_columns(dtype)[:, columns]
    stored = sparse.csr_array(np.ones_like(X))
    stored.data[:] = X.ravel()  # Explicit zeros must count as zeros.
    expected = Scaling.fit(X[:300]).apply(X[300:])
    for matrix in (sparse.csr_array(X), stored, sparse.csc_array(X), stored.tocsc()):
        scaled = Scaling.fit(matrix[:300]).apply(matrix[300:])
        assert scaled.format == matrix.format and scaled.dtype == np.float32
        np.testing.assert_allclose(scaled.toarray(), expected, rtol=1e-6, atol=1e-6)


def test_a_column_does_not_depend_on_its_neighbours():
    X = mixed_columns(np.float64)
    together = Scaling.fit(X)
    for column in range(X.shape[1]):
        alone = Scaling.fit(X[:, [column]])
        np.testing.assert_allclose(alone.shift, together.shift[column], rtol=1e-12)
        np.testing.assert_allclose(alone.scale, together.scale[column], rtol=1e-9)


def test_unseen_values_stay_finite_when_squared():
    scaled = Scaling.fit(np.array([[0, 1e-300], [1e-300, 2e-300]])).apply(np.full((1, 2), 1e300))
    assert np.isfinite(scaled**2).all()
