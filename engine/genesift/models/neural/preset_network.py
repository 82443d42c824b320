"""The kind of network that DEGnet and the CNN are, and training one for each fold."""

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import replace

import flax.linen as nn
import jax
import numpy as np

from genesift.background import as_finished
from genesift.device import Device
from genesift.models.neural import trainer
from genesift.models.neural.adam import Params
from genesift.models.neural.batches import Examples, Training
from genesift.progress import Progress, silent

_COPIES_OF_WEIGHTS = 8
"""Adam's two moments, the gradient and XLA's buffers."""


class PresetNetwork(nn.Module):
    """A network whose first weights come from NumPy.

    Compiling JAX's generator for every parameter takes longer than compiling the training.
    """

    @abstractmethod
    def initial_weights(self, shape: tuple[int, ...], rng: np.random.Generator) -> Params:
        """The weights to start from, for one input of this shape."""


def uniform(rng: np.random.Generator, shape: tuple[int, ...], variance: float) -> np.ndarray:
    """Float32 draws with mean zero and this variance."""
    return (rng.random(shape, np.float32) - 0.5) * (12 * variance) ** 0.5


def train_folds(
    network: PresetNetwork,
    folds: Sequence[Examples],
    training: Training,
    *,
    start: Params | None = None,
    device: Device = "cpu",
    progress: Progress = silent,
) -> list[tuple[Params, np.ndarray]]:
    """Train one network for each fold.

    Parameters
    ----------
    network : PresetNetwork
    folds : sequence of Examples
    training : Training
    start : Params, optional
        Weights that every fold begins with.
    device : {"cpu", "gpu"}
    progress : callable
        Hears twice a second how many folds are done. Raising from it stops the training.

    Returns
    -------
    list of (Params, ndarray)
        Each fold's weights, and the class probabilities of its test rows.
    """
    most = max(len(fold.test) for fold in folds)

    def first_weights(fold: Examples) -> Params:
        rng = np.random.default_rng([fold.seed, 1])
        return start or network.initial_weights(fold.inputs.shape[1:], rng)

    def train(batch: Sequence[Examples]) -> list[tuple[Params, np.ndarray]]:
        # With equally many test rows, the folds share one compiled program.
        padded = [replace(fold, test=np.resize(fold.test, most)) for fold in batch]
        starts = jax.tree.map(lambda *arrays: np.stack(arrays), *map(first_weights, batch))
        trained = trainer.train(network, padded, training, start=starts, device=device)
        leaves, structure = jax.tree.flatten(jax.device_get(trained.params))
        return [
            (jax.tree.unflatten(structure, weights), scores[: len(fold.test)])
            for fold, scores, *weights in zip(batch, trained.scores, *leaves, strict=True)
        ]

    weight_bytes = sum(array.nbytes for array in jax.tree.leaves(first_weights(folds[0])))
    fold_bytes = _COPIES_OF_WEIGHTS * weight_bytes + 2 * folds[0].inputs.nbytes
    stage = "training" if start is None else "fine-tuning"
    results: list[tuple[Params, np.ndarray]] = []

    def train_each() -> None:
        results.extend(trainer.across_folds(train, folds, device, fold_bytes=fold_bytes))

    def report() -> None:
        progress(stage, len(results), len(folds))

    report()
    for _ in as_finished([(device, train_each)], report):
        report()
    return results
