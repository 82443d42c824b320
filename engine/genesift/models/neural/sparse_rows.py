"""Sparse inputs for a network on the CPU, whose products JAX leaves to Numba."""

from collections.abc import Callable
from typing import Any

import jax
import numpy as np
from flax import struct
from jax.experimental.buffer_callback import buffer_callback

from genesift_kernels.linear.batch_products import columns_times, rows_times


class SparseRows(struct.PyTreeNode):
    """Some `rows` of a CSR matrix with sorted indices."""

    data: Any
    indices: Any
    indptr: Any
    rows: Any
    width: int = struct.field(pytree_node=False)

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, chosen: Any) -> "SparseRows":
        return self.replace(rows=self.rows[chosen])


@jax.custom_vjp
def product(batch: SparseRows, weights: jax.Array, size: jax.Array) -> jax.Array:
    """`batch[:, :size] @ weights[:size]`, with a gradient for the weights."""
    return _call(rows_times, len(batch), weights, size, batch)


def _forwards(batch: SparseRows, weights: jax.Array, size: jax.Array) -> Any:
    return product(batch, weights, size), (batch, size)


def _backwards(kept: tuple[SparseRows, jax.Array], errors: jax.Array) -> Any:
    batch, size = kept
    return None, _call(columns_times, batch.width, errors, size, batch), None


product.defvjp(_forwards, _backwards)


def _call(
    kernel_for: Callable[[int], Any], height: int, factor: Any, size: Any, batch: SparseRows
) -> jax.Array:
    kernel = kernel_for(factor.shape[1])
    result = jax.ShapeDtypeStruct((height, factor.shape[1]), np.float32)
    # `jax.pure_callback` copies, and deadlocks when every core is training a fold.
    call = buffer_callback(lambda _, *buffers: kernel(*map(np.asarray, buffers)), result)
    return call(factor, size, batch.data, batch.indices, batch.indptr, batch.rows)
