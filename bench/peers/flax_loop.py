"""The swept networks as a plain Flax loop: Flax's own layers, compiled for each size."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import flax.linen as nn
import jax
import jax.numpy as jnp
import numpy as np
import optax

from bench.harness import timed
from genesift.arrays import dense
from genesift.models.base import Split
from genesift.models.inputs import scaled_blocks
from genesift.models.neural import programs
from genesift.models.neural.network import NeuralModel


class Plain(nn.Module):
    kind: str
    units: int
    n_classes: int

    @nn.compact
    def __call__(self, inputs: jax.Array) -> jax.Array:
        if self.kind == "lstm":
            hidden = nn.RNN(nn.OptimizedLSTMCell(self.units))(inputs[:, None])[:, -1]
        else:
            hidden = nn.relu(nn.Dense(self.units)(inputs))
        return nn.Dense(self.n_classes)(hidden)


def plain_loop(
    model: NeuralModel, splits: Sequence[Split], size: int, n_folds: int
) -> tuple[float, np.ndarray]:
    """Seconds for one compile and `n_folds` fits, from those of `splits`; and their pooled scores.

    Scaling the columns and placing them on the device are not timed.
    """
    n_rows = len(splits[0].train)
    epochs = model.training(splits[0]).epochs_for(n_rows)
    rates = optax.linear_schedule(model.learning_rate, 0, epochs * -(-n_rows // model.batch))
    network = Plain(model.name, model.units, splits[0].n_classes)
    adam = optax.adam(rates, eps=model.epsilon)
    initialize, apply = jax.jit(network.init), jax.jit(network.apply)

    @jax.jit
    def step(params: Any, state: Any, inputs: Any, labels: Any, weights: Any, rows: Any) -> Any:
        def loss(params: Any) -> jax.Array:
            logits = network.apply(params, inputs[rows]) - jnp.log(weights)
            return optax.softmax_cross_entropy_with_integer_labels(logits, labels[rows]).mean()

        updates, state = adam.update(jax.grad(loss)(params), state)
        return optax.apply_updates(params, updates), state

    def fit(seed: int, train: Any, test: Any, labels: Any, weights: Any) -> np.ndarray:
        params = initialize(jax.random.key(seed), train[:1])
        state, chance = adam.init(params), np.random.default_rng(seed)
        for _ in range(epochs):
            shuffled = chance.permutation(len(train))
            for start in range(0, len(train), model.batch):
                rows = shuffled[start : start + model.batch]
                params, state = step(params, state, train, labels, weights, rows)
        return np.asarray(nn.softmax(apply(params, test)))

    def one_fold(split: Split) -> tuple[float, np.ndarray]:
        scaled = scaled_blocks(replace(split, device="cpu"), size)
        blocks = (np.ascontiguousarray(dense(block)) for block in scaled)
        with jax.default_device(programs.jax_device(split.device)):
            arrays = [jnp.asarray(a) for a in (*blocks, split.labels, split.class_weights())]
            jax.block_until_ready(arrays)
            return timed(lambda: fit(split.seed, *arrays))

    (first, *later), scores = zip(*map(one_fold, splits), strict=True)
    # A fold with one row more or less compiles again, which the fastest later fold leaves out.
    return first + (n_folds - 1) * min(later), np.vstack(scores)
