"""The training rows' columns, scaled as the models scale them, and products with all of them."""

from dataclasses import dataclass
from types import ModuleType

import numpy as np
from scipy import sparse

from genesift.arrays import Matrix, dense, is_sparse
from genesift.data.scaling import Scaling
from genesift.device import Device, namespace
from genesift_kernels.columns.gather import gather_columns
from genesift_kernels.columns.resident import fits, gather_dense
from genesift_kernels.device import Array, array_module, on_gpu
from genesift_kernels.linear.products import times_vectors

_BLOCK_CELLS = 1 << 22


@dataclass(frozen=True, eq=False)
class ScaledColumns:
    """A matrix that is read a column, or a product with every column, at a time.

    Attributes
    ----------
    values : array of shape (n_features, n_rows)
        Float32: CSR on the host, or dense on either device.
    varies : ndarray of bool, shape (n_features,)
    """

    values: Array
    varies: np.ndarray

    @classmethod
    def of(cls, X: Matrix, rows: np.ndarray, device: Device = "cpu") -> "ScaledColumns":
        """These rows of `X`. They stay on the host if the device has no room for them."""
        columns, xp = np.arange(X.shape[1]), namespace(device)
        if xp is not np and fits(X, 4 * X.dtype.itemsize * len(rows) * len(columns)):
            block = gather_dense(X, rows, columns)
        else:
            block = gather_columns(X, rows, columns) if is_sparse(X) else X[rows]
        scaling = Scaling.fit(block)
        values = scaling.apply(block).T
        if on_gpu(values):
            values = xp.ascontiguousarray(values)
        return cls(values, scaling.scale != 0)

    @property
    def xp(self) -> ModuleType:
        """NumPy or CuPy, wherever the values lie."""
        return array_module(self.values)

    def take(self, columns: np.ndarray) -> Array:
        """Some columns, as a dense array of shape (n_columns, n_rows)."""
        return dense(self.values[columns])

    def products(self, vectors: Array) -> Array:
        """Each vector's product with each column: vectors × rows gives vectors × features."""
        return times_vectors(self.values, self.xp.asarray(vectors, np.float32))

    def squares(self, weights: Array) -> Array:
        """Each column's weighted sum of squares."""
        if sparse.issparse(self.values):
            return times_vectors(self.values.power(2), weights[None])[0]
        parts = (self.values[part] for part in _parts(self.values))
        return self.xp.concatenate([(part * part) @ weights for part in parts])


def _parts(values: Array) -> list[slice]:
    step = max(1, _BLOCK_CELLS // values.shape[1])
    return [slice(start, start + step) for start in range(0, values.shape[0], step)]
