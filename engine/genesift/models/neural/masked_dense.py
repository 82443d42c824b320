"""The first layer of a swept network, which lets subsets of several sizes share one shape."""

from typing import Any

import flax.linen as nn
import jax
import jax.numpy as jnp

from genesift.models.neural.sparse_rows import SparseRows, product


class MaskedDense(nn.Module):
    """A dense layer on the first `width` inputs. The rest are padding, and change nothing.

    Their weights start at zero, and the trainer masks their gradient, so they stay there.
    """

    features: int

    @nn.compact
    def __call__(self, inputs: jax.Array | SparseRows, width: Any) -> jax.Array:
        def lecun_uniform(key: jax.Array, n_inputs: int) -> jax.Array:
            # JAX draws by position, so the first inputs get the same weights however many follow.
            draws = jax.random.uniform(key, (n_inputs, self.features), minval=-1)
            return draws * jnp.sqrt(3 / width)

        if isinstance(inputs, SparseRows):
            sums = product(inputs, self.param("kernel.T", lecun_uniform, inputs.width), width)
        else:
            n_inputs = inputs.shape[-1]
            used = jnp.arange(n_inputs)[None] < width
            # Outputs × inputs: the other way round, XLA transposes every batch for the gradient.
            kernel = self.param("kernel", lambda key: used * lecun_uniform(key, n_inputs).T)
            if self.is_initializing():
                self.put_variable("trainable", "kernel", used)
            sums = jnp.inner(inputs, kernel)
        return sums + self.param("bias", nn.initializers.zeros, (self.features,))
