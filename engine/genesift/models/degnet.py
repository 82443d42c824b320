"""DEGnet: ten ReLU layers that call a gene up or down from its expression in every sample."""

import flax.linen as nn
import jax
import jax.numpy as jnp

LAYERS = 10
KEPT = 0.75
"""The share of units that dropout keeps."""


def default_width(n_samples: int) -> int:
    """The line through the paper's 60 units for 73 samples and 1,000 for 1,215.

    Much under 60 units, ten layers with dropout pass on little but noise.
    """
    return max(60, round(n_samples * 1000 / 1215))


class DEGnet(nn.Module):
    width: int

    @nn.compact
    def __call__(self, genes: jax.Array, *, training: bool) -> jax.Array:
        """Logits of down and up. The first is zero, so cross-entropy is that of a sigmoid."""
        # Units × genes: the other way round, XLA transposes each layer's input for the gradient.
        x = genes.T
        if training:
            noise = jax.random.bits(self.make_rng("dropout"), (self.width, len(genes)))
        for layer in range(LAYERS):
            x = nn.relu(self._linear(layer, x, self.width))
            if training:
                # One word serves all layers, two bits each: random bits cost more than the layers.
                x = jnp.where((noise >> 2 * layer) & 3 > 0, x / KEPT, 0)
        return jnp.pad(self._linear(LAYERS, x, 1), ((1, 0), (0, 0))).T

    def _linear(self, layer: int, x: jax.Array, units: int) -> jax.Array:
        he_uniform = nn.initializers.variance_scaling(2 * KEPT, "fan_in", "uniform", -1, -2)
        kernel = self.param(f"kernel{layer}", he_uniform, (units, len(x)))
        return kernel @ x + self.param(f"bias{layer}", nn.initializers.zeros, (units, 1))
