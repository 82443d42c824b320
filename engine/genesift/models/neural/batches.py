"""What a network trains on, and in which batches."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

import numpy as np

from genesift.errors import InputError, require_at_least, require_choice
from genesift.models.checks import require_count


@dataclass(frozen=True)
class Training:
    """The settings of Adam and of its batches."""

    epochs: int = 5
    batch: int = 256
    learning_rate: float = 1e-3
    epsilon: float = 1e-8
    """Added to Adam's divisor. A larger one slows the weights of rarely non-zero inputs."""
    anneal: bool = False
    """Lower the learning rate in a straight line, to zero after the last step."""
    correction: Literal["weights", "priors"] = "weights"
    """How class weights act: on each row's loss, or as priors added to the logits while training
    (Menon et al. 2021), which still favours a rare class once its rows are learnt by heart."""
    min_steps: int = 0
    """Small tables get as many more epochs as it takes to make this many updates."""

    def __post_init__(self) -> None:
        require_count(epochs=self.epochs, batch=self.batch)
        require_at_least(0, min_steps=self.min_steps)
        require_choice("correction", self.correction, ("weights", "priors"))
        for name in ("learning_rate", "epsilon"):
            if not getattr(self, name) > 0:
                raise InputError(f"{name} must be above 0, not {getattr(self, name)}")

    def epochs_for(self, n_rows: int) -> int:
        """The passes over this many training rows."""
        per_epoch = -(-n_rows // self.batch)
        return max(self.epochs, -(-self.min_steps // per_epoch))


@dataclass(frozen=True)
class Examples:
    """One fold. `inputs` has the same shape in all folds that train together."""

    inputs: Any
    """A NumPy array, a JAX array that is already on the device, or `SparseRows`."""
    targets: np.ndarray
    """The class code of each row of `inputs`; only those of `train` are read."""
    train: np.ndarray
    test: np.ndarray
    class_weights: np.ndarray
    seed: int


class Step(NamedTuple):
    """One update, or with a leading axis all of a fold's. Padding has weight and rate zero."""

    rows: Any
    targets: Any
    weights: Any
    rate: Any


def steps_of(folds: Sequence[Examples], training: Training) -> Step:
    """Every update of these folds, as arrays of folds × steps (× batch)."""
    plans = [_plan(fold, training) for fold in folds]
    # A round number of steps, which few folds differ in.
    length = -(-max(len(plan.rate) for plan in plans) // 8) * 8
    return Step(*(stack_padded(part, length) for part in zip(*plans, strict=True)))


def stack_padded(arrays: Sequence[np.ndarray], length: int) -> np.ndarray:
    """The arrays stacked, each filled up with zeros to `length`."""
    stacked = np.zeros((len(arrays), length, *arrays[0].shape[1:]), arrays[0].dtype)
    for slot, array in zip(stacked, arrays, strict=True):
        slot[: len(array)] = array
    return stacked


def _plan(fold: Examples, training: Training) -> Step:
    n_rows = len(fold.train)
    batch = min(training.batch, len(fold.inputs))
    per_epoch = -(-n_rows // batch)
    epochs = training.epochs_for(n_rows)
    shuffled = np.random.default_rng(fold.seed).permuted(np.tile(fold.train, (epochs, 1)), axis=1)
    padding = (0, 0), (0, per_epoch * batch - n_rows)
    rows = np.pad(shuffled, padding, mode="edge").reshape(-1, batch)
    targets = fold.targets[rows]
    real = np.pad(np.ones(shuffled.shape), padding).reshape(-1, batch)
    # Dividing by the full batch keeps a short last batch from outweighing the others.
    weights = real / min(batch, n_rows)
    if training.correction == "weights":
        weights *= fold.class_weights[targets]
    rates = training.learning_rate * (1 - training.anneal * np.arange(len(rows)) / len(rows))
    return Step(np.int32(rows), np.int32(targets), np.float32(weights), np.float32(rates))
