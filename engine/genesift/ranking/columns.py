"""The training rows' columns, scaled as the models scale them, and products with all of them."""

from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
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
from genesift_kernels.threads import in_threads

_BLOCK_CELLS = 1 << 22
_STRETCH_CELLS = 1 << 19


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
        if not is_sparse(block):
            values, varies = _scaled(block)
            return cls(xp.ascontiguousarray(values) if on_gpu(values) else values, varies)
        # A stretch of columns at a time stays in the cache, and has a thread to itself.
        starts = block.indptr.searchsorted(np.arange(_STRETCH_CELLS, block.nnz, _STRETCH_CELLS))
        stretches = pairwise(np.unique([0, *starts, len(columns)]))
        parts, masks = zip(
            *in_threads(lambda ends: _scaled(block[:, slice(*ends)]), stretches), strict=True
        )
        return cls(sparse.vstack(parts, format="csr"), np.concatenate(masks))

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
            return times_vectors(self._squared, weights[None])[0]
        parts = (self.values[part] for part in _parts(self.values))
        return self.xp.concatenate([(part * part) @ weights for part in parts])

    @cached_property
    def _squared(self) -> Array:
        cells = np.square(self.values.data), self.values.indices, self.values.indptr
        return sparse.csr_array(cells, shape=self.values.shape)


def _scaled(block: Matrix) -> tuple[Array, np.ndarray]:
    scaling = Scaling.fit(block)
    return scaling.apply(block).T, scaling.scale != 0


def _parts(values: Array) -> list[slice]:
    step = max(1, _BLOCK_CELLS // values.shape[1])
    return [slice(start, start + step) for start in range(0, values.shape[0], step)]
