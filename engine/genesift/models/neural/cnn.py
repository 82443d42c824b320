"""The heatmap CNN: three times 3 × 3 convolution, ReLU and 2 × 2 max pooling, then two layers.

The function and its weights are those of the plain network, which XLA runs many times slower on a
CPU. Two rearrangements make it fast:

- A convolution and the pooling after it are one matrix product on patches (im2col). It has four
  times the filters, one set for each position in the pooling window, and the maximum follows.
- The image is a grid of cells, each drawn as 4 × 4 pixels of one colour. Kernel weights that fall
  on the same cell are summed, so the first layer reads the cells and the image is never formed.
"""

from functools import reduce
from itertools import pairwise
from math import prod

import flax.linen as nn
import jax
import jax.numpy as jnp
import numpy as np

from genesift.models.neural.adam import Params
from genesift.models.neural.preset_network import PresetNetwork, uniform

FILTERS = (8, 16, 32)
HIDDEN_UNITS = 64
DROPOUT = 0.5

# One-hot tables of the input that each kernel weight multiplies, along one axis of the image. Their
# axes: position in the pooling window (2), pooled pixel, position in the kernel (3), input.
_IN_WINDOW, _POOLED, _IN_KERNEL = np.ogrid[:2, :2, :3]
_CELL_OF_WEIGHT = np.eye(2, dtype=np.float32)[(2 * _POOLED + _IN_WINDOW + _IN_KERNEL + 1) // 4]
"""First layer: the inputs are two adjacent cells, which give the two pooled pixels between their
centres."""
_PIXEL_OF_WEIGHT = np.eye(4, dtype=np.float32)[_IN_WINDOW + _IN_KERNEL]
"""Later layers: the inputs are four adjacent pixels, which give one pooled pixel."""


class HeatmapCNN(PresetNetwork):
    """Classifies heatmaps into `n_classes`."""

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

        first = _expand_kernel(weights["kernel0"], _CELL_OF_WEIGHT)
        x = _convolve_and_pool(_pad(x), first, jnp.tile(weights["bias0"], 4))
        # The channels now hold 2 × 2 pooled pixels for each corner of the grid. At its border some
        # lie outside the image; set to zero, they are the next convolution's padding.
        x *= _space_to_depth(_pad(jnp.ones((FILTERS[0], 2 * rows, 2 * columns, 1))))
        x = _convolve_and_pool(x, _kernel_for_depth(weights["kernel1"]), weights["bias1"])
        x = _space_to_depth(_pad(x))
        x = _convolve_and_pool(x, _kernel_for_depth(weights["kernel2"]), weights["bias2"])

        x = nn.relu(x.reshape(-1, len(cells)).T @ weights["kernel3"] + weights["bias3"])
        x = nn.Dropout(DROPOUT, deterministic=not training)(x)
        return x @ weights["kernel4"] + weights["bias4"]


def _pad(x: jax.Array) -> jax.Array:
    return jnp.pad(x, ((0, 0), (1, 1), (1, 1), (0, 0)))


def _space_to_depth(x: jax.Array) -> jax.Array:
    """Move each 2 × 2 block of pixels into the channels."""
    channels, rows, columns, samples = x.shape
    blocks = x.reshape(channels, rows // 2, 2, columns // 2, 2, samples).transpose(2, 4, 0, 1, 3, 5)
    return blocks.reshape(4 * channels, rows // 2, columns // 2, samples)


def _expand_kernel(kernel: jax.Array, table: np.ndarray) -> jax.Array:
    """A 3 × 3 kernel as weights on a whole patch: outputs × patch rows × patch columns × channels.

    The outputs are ordered by position in the pooling window, then pooled pixel, then filter.
    """
    weights = jnp.einsum("puia,qvjb,ijco->pquvoabc", table, table, kernel)
    return weights.reshape(-1, *weights.shape[-3:])


def _kernel_for_depth(kernel: jax.Array) -> jax.Array:
    """The expanded kernel, with its inputs in the order that `_space_to_depth` leaves them in."""
    weights = _expand_kernel(kernel, _PIXEL_OF_WEIGHT)
    return weights.reshape(len(weights), 2, 2, 2, 2, -1).transpose(0, 1, 3, 2, 4, 5)


def _convolve_and_pool(x: jax.Array, weights: jax.Array, bias: jax.Array) -> jax.Array:
    """Apply `weights` to every 2 × 2 patch, then max pooling, the bias and ReLU."""
    patches = jnp.concatenate([x[:, :-1, :-1], x[:, :-1, 1:], x[:, 1:, :-1], x[:, 1:, 1:]])
    convolved = weights.reshape(len(weights), -1) @ patches.reshape(len(patches), -1)
    pooled = reduce(jnp.maximum, jnp.split(convolved.reshape(-1, *patches.shape[1:]), 4))
    return nn.relu(pooled + bias[:, None, None, None])
