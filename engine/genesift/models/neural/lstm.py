"""The LSTM of Chen et al. (2019): the ranked features, cut into time steps."""

from dataclasses import dataclass
from typing import Any, ClassVar

import flax.linen as nn
import jax
import jax.numpy as jnp

from genesift.models.base import Split
from genesift.models.checks import require_count
from genesift.models.neural.masked_dense import MaskedDense
from genesift.models.neural.network import NeuralModel


class LstmModule(nn.Module):
    """Logits from the last state, after the first `size` columns in `time_steps` runs."""

    units: int
    time_steps: int
    n_classes: int

    @nn.compact
    def __call__(self, inputs: jax.Array, size: Any, training: bool) -> jax.Array:
        if self.time_steps == 1:
            # The state starts at zero, so the forget gate and the recurrent weights do nothing.
            hidden, _ = _cell(MaskedDense(3 * self.units, name="gates")(inputs, size), 0.0)
        else:
            hidden = self._recur(inputs, size)
        return nn.Dense(self.n_classes, name="output")(hidden)

    def _recur(self, inputs: jax.Array, size: Any) -> jax.Array:
        width = -(-size // self.time_steps)
        padded_width = -(-inputs.shape[1] // self.time_steps)
        columns = jnp.arange(self.time_steps)[:, None] * width + jnp.arange(padded_width)[None]
        sequence = jnp.where(columns[None] < size, inputs.take(columns, axis=1, mode="clip"), 0)
        driven = MaskedDense(4 * self.units, name="gates")(sequence, width)
        shape = self.units, 4 * self.units
        recurrent = self.param("recurrent", nn.initializers.lecun_uniform(), shape)

        def step(state: tuple[jax.Array, jax.Array], drive: jax.Array) -> tuple[Any, None]:
            hidden, memory = state
            gates, forget = jnp.split(drive + hidden @ recurrent, [3 * self.units], axis=-1)
            # The offset keeps early steps, which hold the best features, in memory from the start.
            return _cell(gates, nn.sigmoid(forget + 1) * memory), None

        zeros = jnp.zeros((len(inputs), self.units), driven.dtype)
        (hidden, _), _ = jax.lax.scan(step, (zeros, zeros), driven.swapaxes(0, 1))
        return hidden


def _cell(gates: jax.Array, remembered: Any) -> tuple[jax.Array, jax.Array]:
    admit, candidate, output = jnp.split(gates, 3, axis=-1)
    memory = remembered + nn.sigmoid(admit) * jnp.tanh(candidate)
    return nn.sigmoid(output) * jnp.tanh(memory), memory


@dataclass(frozen=True)
class Lstm(NeuralModel):
    """An LSTM whose state has `units` values, and which reads the subset in `time_steps`."""

    name: ClassVar[str] = "lstm"

    units: int = 32
    time_steps: int = 1

    def __post_init__(self) -> None:
        super().__post_init__()
        require_count(units=self.units, time_steps=self.time_steps)

    def module(self, n_classes: int) -> nn.Module:
        return LstmModule(self.units, self.time_steps, n_classes)

    def skips_zeros(self, split: Split, width: int) -> bool:
        return self.time_steps == 1 and super().skips_zeros(split, width)
