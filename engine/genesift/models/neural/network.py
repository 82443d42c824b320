"""Sweeping a neural network: sizes are padded to a few widths, so that few shapes are compiled."""

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from typing import Any, ClassVar, Literal

import flax.linen as nn
import numpy as np
from flax.traverse_util import flatten_dict, unflatten_dict

from genesift.arrays import Matrix, dense, is_sparse
from genesift.data.scaling import Scaling
from genesift.device import Device
from genesift.errors import InputError, require_at_least
from genesift.models.base import Model, Split, State
from genesift.models.inputs import block_bytes
from genesift.models.neural import programs, trainer
from genesift.models.neural.batches import Examples, Training
from genesift.models.neural.fold_inputs import DenseInputs, FoldInputs, SparseInputs

_SMALL_TABLE = 1024
_CPU_SIZES = 4
"""Sizes that share each batch on a CPU; more would push their weights out of the cache."""
_SPARSE_SHARE, _SPARSE_WIDTH = 0.25, 512
"""A CPU skips the zeros of a matrix that is at most this full, in subsets wider than this."""


def bucket(size: int) -> int:
    """The width that a CPU pads a size to: coarse where padding is cheaper than a compile."""
    if size <= 256:
        return 32 if size <= 32 else 256
    grain = max(256, 2 ** (size - 1).bit_length() // 8)
    return -(-size // grain) * grain


@dataclass(frozen=True)
class NeuralModel(Training, Model):
    """A Flax module that is called with padded inputs and the number of real columns."""

    version: ClassVar[int] = 2
    uses_gpu: ClassVar[bool] = True
    batches_folds: ClassVar[bool] = True
    sizes_together: ClassVar[int] = _CPU_SIZES

    epsilon: float = 3e-4
    anneal: bool = True
    correction: Literal["weights", "priors"] = "priors"
    min_steps: int = 128
    small_table_steps: int = 512
    """`min_steps` for a table of few rows or columns, where steps are cheap and more needed."""

    def __post_init__(self) -> None:
        super().__post_init__()
        require_at_least(0, small_table_steps=self.small_table_steps)

    @abstractmethod
    def module(self, n_classes: int) -> nn.Module:
        """The network, which gives a logit for each class."""

    def shape_of(self, size: int) -> int:
        return bucket(size)

    def training(self, split: Split) -> Training:
        """These settings, with the least number of steps that suits the table."""
        is_small = min(split.X.shape) <= _SMALL_TABLE
        return replace(self, min_steps=self.small_table_steps) if is_small else self

    def scores(self, split: Split, sizes: np.ndarray) -> np.ndarray:
        return self.scores_together([split], sizes)[0]

    def scores_together(self, splits: Sequence[Split], sizes: np.ndarray) -> list[np.ndarray]:
        """A card trains all folds and sizes in one call, padded to the length of the ranking."""
        longest = len(splits[0].order)
        if splits[0].device == "gpu":
            with FoldInputs(splits, longest).examples(range(len(splits))) as examples:
                # The card's fast matrix products need rows that start at round addresses.
                parts = [self._train(splits[0], examples, sizes, padding=-longest % 32).scores]
        else:
            parts = [
                self._score_bucket(splits, np.array(list(alike)), min(width, longest))
                for width, alike in groupby(sizes.tolist(), bucket)
            ]
        return [
            _among(np.concatenate(fold), _present(split))
            for split, *fold in zip(splits, *parts, strict=True)
        ]

    def _score_bucket(
        self, splits: Sequence[Split], sizes: np.ndarray, width: int
    ) -> list[np.ndarray]:
        inputs = self._inputs(splits, width)
        is_dense = not isinstance(inputs, SparseInputs)
        at_once = _CPU_SIZES if is_dense and len(sizes) >= _CPU_SIZES else 1
        # A short last batch is filled with repeats, to keep the compiled shape.
        batches = np.resize(sizes, (-(-len(sizes) // at_once), at_once))

        def score(folds: Sequence[int]) -> list[np.ndarray]:
            with inputs.examples(folds) as examples:
                parts = [self._train(splits[0], examples, batch).scores for batch in batches]
            return [np.concatenate(fold)[: len(sizes)] for fold in zip(*parts, strict=True)]

        folds, needed = range(len(splits)), inputs.fold_bytes
        return list(trainer.across_folds(score, folds, "cpu", fold_bytes=needed, dense=is_dense))

    def skips_zeros(self, split: Split, width: int) -> bool:
        """Whether subsets of this width train on sparse rows."""
        X = split.X
        if split.device == "gpu" or width <= _SPARSE_WIDTH or not is_sparse(X):
            return False
        # Shifting may double the cells, which JAX numbers with 32 bits.
        return X.nnz < min(_SPARSE_SHARE * X.shape[0] * X.shape[1], 2**29)

    def _inputs(self, splits: Sequence[Split], width: int) -> FoldInputs:
        if splits[0].device == "gpu":
            return FoldInputs(splits, width)
        is_skipping = all(self.skips_zeros(split, width) for split in splits)
        return (SparseInputs if is_skipping else DenseInputs)(splits, width)

    def _train(
        self, split: Split, folds: list[Examples], sizes: Any, padding: int = 0
    ) -> trainer.Trained:
        module, training = self.module(split.n_classes), self.training(split)
        sizes = np.asarray(sizes, np.int32)
        return trainer.train(
            module, folds, training, sizes=sizes, padding=padding, device=split.device
        )

    def fit(self, split: Split, size: int) -> State:
        inputs = self._inputs([split], size)
        with inputs.examples([0]) as examples:
            params = flatten_dict(self._train(split, examples, [size]).params, sep="/")
        [scaling] = inputs.scalings
        weights = {f"weights/{name}": np.asarray(array)[0, 0] for name, array in params.items()}
        # Sparse training keeps its kernel transposed, but a saved model has one layout.
        for name in [name for name in weights if name.endswith(".T")]:
            weights[name.removesuffix(".T")] = weights.pop(name).T
        return {**scaling.state(), "present": _present(split), **weights}

    def predict(self, state: State, X: Matrix, device: Device) -> np.ndarray:
        inputs = dense(Scaling.from_state(state).apply(X))
        params = unflatten_dict(state, sep="/")["weights"]
        module = self.module(len(state["present"]))
        device = programs.network_device("auto" if device == "gpu" else "cpu")
        scores = trainer.predict(module, params, inputs, X.shape[1], device=device)
        return _among(scores, state["present"])

    def memory(self, split: Split, size: int) -> int:
        is_filled = split.device == "cpu" and not self.skips_zeros(split, size)
        return is_filled * 4 * split.X.shape[0] * size + 3 * block_bytes(split, size)

    def gpu_obstacle(self, split: Split, size: int) -> str | None:
        try:
            programs.jax_device("gpu")
        except InputError as error:
            return str(error)
        return super().gpu_obstacle(split, size)

    def check(self, split: Split, size: int) -> None:
        programs.jax_device(split.device)


def _present(split: Split) -> np.ndarray:
    return np.bincount(split.labels, minlength=split.n_classes) > 0


def _among(scores: np.ndarray, present: np.ndarray) -> np.ndarray:
    """Only the classes that were trained on: training barely lowers the logit of any other."""
    return scores if present.all() else scores * present / (scores @ present)[..., None]
