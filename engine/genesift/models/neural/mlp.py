"""A perceptron with one hidden ReLU layer."""

from dataclasses import dataclass
from typing import Any, ClassVar

import flax.linen as nn
import jax

from genesift.models.checks import require_count
from genesift.models.neural.masked_dense import MaskedDense
from genesift.models.neural.network import NeuralModel


class MlpModule(nn.Module):
    """Logits from the first `size` columns."""

    units: int
    n_classes: int

    @nn.compact
    def __call__(self, inputs: jax.Array, size: Any, training: bool) -> jax.Array:
        hidden = nn.relu(MaskedDense(self.units, name="hidden")(inputs, size))
        return nn.Dense(self.n_classes, name="output")(hidden)


@dataclass(frozen=True)
class Mlp(NeuralModel):
    """A perceptron with `units` hidden units."""

    name: ClassVar[str] = "mlp"

    units: int = 64

    def __post_init__(self) -> None:
        super().__post_init__()
        require_count(units=self.units)

    def module(self, n_classes: int) -> nn.Module:
        return MlpModule(self.units, n_classes)
