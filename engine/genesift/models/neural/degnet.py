"""DEGnet: ten ReLU layers that call a gene up or down from its expression in every sample."""

from itertools import pairwise

import flax.linen as nn
import jax
import jax.numpy as jnp
import numpy as np

from genesift.models.neural.adam import Params
from genesift.models.neural.preset_network import PresetNetwork, uniform

LAYERS = 10
KEPT = 0.75
"""The share of units that dropout keeps."""


def default_width(n_samples: int) -> int:
    """The line through the paper's 60 units for 73 samples and 1,000 for 1,215.

    Much under 60 units, ten layers with dropout pass on little but noise.
    """
    return max(60, round(n_samples * 1000 / 1215))


class DEGnet(PresetNetwork):
    """Ten layers of `width` units."""

    width: int

    def initial_weights(self, shape: tuple[int, ...], rng: np.random.Generator) -> Params:
        weights = {}
        for layer, (inputs, units) in enumerate(pairwise([*shape, *[self.width] * LAYERS, 1])):
            # He's variance, less what dropout's rescaling adds.
            weights[f"kernel{layer}"] = uniform(rng, (units, inputs), 2 * KEPT / inputs)
            weights[f"bias{layer}"] = np.zeros((units, 1), np.float32)
        return weights

    def __call__(self, genes: jax.Array, *, training: bool) -> jax.Array:
        """Logits of down and up. The first is zero, so cross-entropy is that of a sigmoid."""
        # Units × genes: the other way round, XLA transposes each layer's input for the gradient.
        x = genes.T
        if training:
            noise = jax.random.bits(self.make_rng("dropout"), (self.width, len(genes)))
        for layer in range(LAYERS):
            x = nn.relu(self._linear(layer, x))
            if training:
                # One word serves all layers, two bits each: random bits cost more than the layers.
                x = jnp.where((noise >> 2 * layer) & 3 > 0, x / KEPT, 0)
        return jnp.pad(self._linear(LAYERS, x), ((1, 0), (0, 0))).T

    def _linear(self, layer: int, x: jax.Array) -> jax.Array:
        weights = self.variables["params"]
        return weights[f"kernel{layer}"] @ x + weights[f"bias{layer}"]
