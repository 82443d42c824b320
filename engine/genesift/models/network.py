"""Sweeping a neural network: sizes are padded to a few widths, so that few shapes are compiled."""

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

import flax.linen as nn
import jax
import jax.numpy as jnp
import numpy as np
from flax.traverse_util import flatten_dict, unflatten_dict

from genesift.arrays import Matrix, dense
from genesift.device import Device
from genesift.models import trainer
from genesift.models.base import Model, Split, State
from genesift.models.scaling import Scaling

_CPU_STACK_BYTES = 2**24
"""Folds train together on a CPU only while their inputs fit its cache."""
_CPU_SIZES = 4
"""Sizes that share each batch on a CPU; more would push their weights out of the cache."""
_GPU_WEIGHT_ROWS = 2**21
"""Input weights of all the networks in one call on a GPU: about 4 GB at 32 LSTM units."""


def bucket(size: int) -> int:
    """The width that a size is padded to: coarse where padding is cheaper than a compile."""
    if size <= 256:
        return 32 if size <= 32 else 256
    grain = max(256, 2 ** (size - 1).bit_length() // 8)
    return -(-size // grain) * grain


class MaskedDense(nn.Module):
    """A dense layer on the first `width` inputs. The rest are padding, and change nothing."""

    features: int

    @nn.compact
    def __call__(self, inputs: jax.Array, width: Any) -> jax.Array:
        def lecun_uniform(key: jax.Array, shape: tuple[int, int]) -> jax.Array:
            # JAX draws by position, so the first inputs get the same weights however many follow.
            return jax.random.uniform(key, shape[::-1], minval=-1).T * jnp.sqrt(3 / width)

        # Outputs × inputs: the other way round, XLA transposes every batch for the gradient.
        kernel = self.param("kernel", lecun_uniform, (self.features, inputs.shape[-1]))
        bias = self.param("bias", nn.initializers.zeros, (self.features,))
        used = jnp.arange(inputs.shape[-1])[None] < width
        return jnp.inner(inputs, jnp.where(used, kernel, 0)) + bias


@dataclass(frozen=True)
class Network(trainer.Training, Model):
    """A Flax module that is called with padded inputs and the number of real columns."""

    uses_gpu: ClassVar[bool] = True
    batches_folds: ClassVar[bool] = True
    sizes_together: ClassVar[int] = _CPU_SIZES

    min_steps: int = 128

    @abstractmethod
    def module(self, n_classes: int) -> nn.Module: ...

    def shape_of(self, size: int) -> int:
        return bucket(size)

    def scores(self, split: Split, sizes: np.ndarray) -> np.ndarray:
        return self.scores_together([split], sizes)[0]

    def scores_together(self, splits: Sequence[Split], sizes: np.ndarray) -> list[np.ndarray]:
        scores = [np.empty((len(sizes), len(s.test), s.n_classes), np.float32) for s in splits]
        widths = np.array([bucket(int(size)) for size in sizes])
        for width in np.unique(widths).tolist():
            members = np.flatnonzero(widths == width)
            n_folds, n_sizes = _batch_shape(splits, len(members), width)
            for first in range(0, len(splits), n_folds):
                together = splits[first : first + n_folds]
                folds = [_examples(split, width)[0] for split in together]
                for start in range(0, len(members), n_sizes):
                    # A short last batch is filled with repeats, to keep the compiled shape.
                    batch = np.resize(members[start : start + n_sizes], n_sizes)
                    trained = self._train(together[0], folds, sizes[batch])
                    for fold, part in enumerate(trained.scores, first):
                        scores[fold][batch] = part
                del folds
        return scores

    def _train(self, split: Split, folds: list[trainer.Examples], sizes: Any) -> trainer.Trained:
        module, sizes = self.module(split.n_classes), np.asarray(sizes, np.int32)
        return trainer.train(module, folds, self, sizes=sizes, device=split.device)

    def fit(self, split: Split, size: int) -> State:
        examples, scaling = _examples(split, size)
        params = flatten_dict(self._train(split, [examples], [size]).params, sep="/")
        weights = {f"weights/{name}": np.asarray(array)[0, 0] for name, array in params.items()}
        counts = {"n_classes": np.array(split.n_classes)}
        return {"shift": scaling.shift, "scale": scaling.scale, **counts, **weights}

    def predict(self, state: State, X: Matrix, device: Device) -> np.ndarray:
        inputs = dense(Scaling(state["shift"], state["scale"]).apply(X))
        params = unflatten_dict(state, sep="/")["weights"]
        module = self.module(int(state["n_classes"]))
        return trainer.predict(module, params, inputs, X.shape[1], device=device)

    def memory(self, split: Split, size: int) -> int:
        return 8 * split.X.shape[0] * size


def _examples(split: Split, width: int) -> tuple[trainer.Examples, Scaling]:
    block = split.block(np.arange(split.X.shape[0]), width)
    scaling = Scaling.fit(block[split.train])
    inputs = dense(scaling.apply(block))
    weights = split.class_weights()
    return trainer.Examples(inputs, split.y, split.train, split.test, weights, split.seed), scaling


def _batch_shape(splits: Sequence[Split], n_sizes: int, width: int) -> tuple[int, int]:
    """How many folds and how many sizes train in one call."""
    if len({split.X.shape for split in splits}) > 1:
        fitting = 1
    elif splits[0].device == "gpu":
        fitting = len(splits)
    else:
        fitting = _CPU_STACK_BYTES // (4 * splits[0].X.shape[0] * width)
    n_folds = max(n for n in range(1, max(fitting, 1) + 1) if len(splits) % n == 0)
    if splits[0].device == "cpu":
        return n_folds, _CPU_SIZES if n_sizes > 1 else 1
    return n_folds, min(n_sizes, max(1, _GPU_WEIGHT_ROWS // (n_folds * width)))
