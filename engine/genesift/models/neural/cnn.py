"""The heatmap CNN: three times 3 × 3 convolution, ReLU and 2 × 2 max pooling, then two layers.

The image is a grid of cells, each drawn as 4 × 4 pixels of one colour, so the network takes the
cells and never forms the image. Each convolution is one matrix product, which gives the four
values of every pooling window side by side. The function and its weights are those of the plain
network, which XLA runs many times slower on a CPU.
"""

from functools import reduce
from itertools import pairwise
from math import prod

import flax.linen as nn
import jax
import jax.numpy as jnp
import numpy as np

from genesift.models.neural.preset_network import PresetNetwork, uniform
from genesift.models.neural.trainer import Params

FILTERS = (8, 16, 32)
HIDDEN_UNITS = 64
DROPOUT = 0.5

# Along one axis: which input a tap reads, as window member × pooled output × tap × input.
_MEMBER, _OUTPUT, _TAP = np.ogrid[:2, :2, :3]
_CELL_READ = np.eye(2, dtype=np.float32)[(2 * _OUTPUT + _MEMBER + _TAP + 1) // 4]
"""For the two pooled pixels that meet at the border between two cells."""
_PIXEL_READ = np.eye(4, dtype=np.float32)[_MEMBER + _TAP]
"""For one pooled pixel, and the four pixels that it depends on."""


class HeatmapCNN(PresetNetwork):
    n_classes: int

    def initial_weights(self, shape: tuple[int, ...], rng: np.random.Generator) -> Params:
        rows, columns, channels = shape
        kernels: list[tuple[int, ...]] = [(3, 3, *pair) for pair in pairwise([channels, *FILTERS])]
        kernels += pairwise([rows * columns // 4 * FILTERS[-1], HIDDEN_UNITS, self.n_classes])
        weights = {}
        for layer, kernel in enumerate(kernels):
            gain = 2 if layer < len(FILTERS) else 1
            weights[f"kernel{layer}"] = uniform(rng, kernel, gain / prod(kernel[:-1]))
            weights[f"bias{layer}"] = np.zeros(kernel[-1], np.float32)
        return weights

    @nn.compact
    def __call__(self, cells: jax.Array, *, training: bool) -> jax.Array:
        """Logits from colours in [0, 1], samples × rows × columns × 3, with even sides."""
        weights = self.variables["params"]
        # Samples go last, so that every slice, pad and maximum works on whole vectors.
        # Mid-grey becomes zero, which centres the input and matches the padding.
        x = cells.transpose(3, 1, 2, 0) - 0.5
        _, rows, columns, _ = x.shape

        first = _spread(weights["kernel0"], _CELL_READ)
        x = _convolve_and_pool(_pad(x), first, jnp.tile(weights["bias0"], 4))
        # Each position now holds the 2 × 2 pooled pixels round a corner of the cells. Those
        # outside the image are the next layer's padding.
        x *= _as_blocks(_pad(jnp.ones((FILTERS[0], 2 * rows, 2 * columns, 1))))
        x = _convolve_and_pool(x, _for_blocks(weights["kernel1"]), weights["bias1"])
        x = _as_blocks(_pad(x))
        x = _convolve_and_pool(x, _for_blocks(weights["kernel2"]), weights["bias2"])

        x = nn.relu(x.reshape(-1, len(cells)).T @ weights["kernel3"] + weights["bias3"])
        x = nn.Dropout(DROPOUT, deterministic=not training)(x)
        return x @ weights["kernel4"] + weights["bias4"]


def _pad(x: jax.Array) -> jax.Array:
    return jnp.pad(x, ((0, 0), (1, 1), (1, 1), (0, 0)))


def _as_blocks(x: jax.Array) -> jax.Array:
    """Move each 2 × 2 block of pixels into the channels."""
    channels, rows, columns, samples = x.shape
    blocks = x.reshape(channels, rows // 2, 2, columns // 2, 2, samples).transpose(2, 4, 0, 1, 3, 5)
    return blocks.reshape(4 * channels, rows // 2, columns // 2, samples)


def _spread(kernel: jax.Array, reads: np.ndarray) -> jax.Array:
    """A 3 × 3 kernel as outputs (window member first) × input rows × input columns × channels."""
    weights = jnp.einsum("puia,qvjb,ijco->pquvoabc", reads, reads, kernel)
    return weights.reshape(-1, *weights.shape[-3:])


def _for_blocks(kernel: jax.Array) -> jax.Array:
    weights = _spread(kernel, _PIXEL_READ)
    return weights.reshape(len(weights), 2, 2, 2, 2, -1).transpose(0, 1, 3, 2, 4, 5)


def _convolve_and_pool(x: jax.Array, weights: jax.Array, bias: jax.Array) -> jax.Array:
    """Apply `weights` to every 2 × 2 neighbourhood, and keep each window's largest member."""
    patches = jnp.concatenate([x[:, :-1, :-1], x[:, :-1, 1:], x[:, 1:, :-1], x[:, 1:, 1:]])
    members = weights.reshape(len(weights), -1) @ patches.reshape(len(patches), -1)
    pooled = reduce(jnp.maximum, jnp.split(members.reshape(-1, *patches.shape[1:]), 4))
    return nn.relu(pooled + bias[:, None, None, None])
