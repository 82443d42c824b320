"""The data and folds of a sweep."""

from dataclasses import dataclass

import numpy as np

from genesift.arrays import Matrix
from genesift.device import Device
from genesift.errors import InputError
from genesift.evaluation.folds import Fold
from genesift.evaluation.smote import oversampled
from genesift.models.base import Split
from genesift.options.sweep import Balance
from genesift_kernels.device import free_memory

Arrays = dict[str, np.ndarray]
"""What a job returns, and what a checkpoint stores."""


@dataclass(frozen=True, eq=False)
class Problem:
    """Everything that all jobs share. A fold of None trains on all rows."""

    X: Matrix
    y: np.ndarray
    n_classes: int
    folds: list[Fold]
    correction: Balance
    seed: int

    def split(self, fold: int | None, order: np.ndarray, device: Device) -> Split:
        split = self.plain_split(fold, order, device)
        return oversampled(split) if self.correction == "smote" else split

    def plain_split(self, fold: int | None, order: np.ndarray, device: Device) -> Split:
        rows = np.arange(len(self.y))
        train, test = (rows, rows[:0]) if fold is None else self.folds[fold]
        rng = np.random.default_rng([self.seed, 0 if fold is None else fold + 1])
        seed = int(rng.integers(2**31))
        balanced = self.correction == "model"
        return Split(self.X, self.y, train, test, order, self.n_classes, balanced, seed, device)


def require_memory(needed: int, purpose: str) -> None:
    if needed > (free := free_memory(np)):
        raise InputError(
            f"{purpose} would need {needed / 1e9:,.1f} GB of memory, but {free / 1e9:,.1f} GB "
            "are free; use another model, fewer sizes or fewer rows"
        )
