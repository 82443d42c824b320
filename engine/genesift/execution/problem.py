"""The data and folds of a sweep."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from genesift.arrays import Matrix, stored
from genesift.data.preparation import Preparation, Steps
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
    groups: np.ndarray | None = field(default=None, metadata={"optional": True})
    """Each row's group, where SMOTE needs it. The folds hold all that other jobs need."""

    def matrix(self, fold: int | None) -> Matrix:
        """The finite values that a fold's ranking and models see."""
        return self.X

    def preparation(self, fold: int | None) -> Preparation | None:
        """What was fitted on a fold's training rows to make its `matrix`."""
        return None

    def split(self, fold: int | None, order: np.ndarray, device: Device) -> Split:
        split = self.plain_split(fold, order, device)
        return oversampled(split, self.groups) if self.correction == "smote" else split

    def plain_split(self, fold: int | None, order: np.ndarray, device: Device) -> Split:
        train, test = self.rows(fold)
        rng = np.random.default_rng([self.seed, 0 if fold is None else fold + 1])
        seed = int(rng.integers(2**31))
        X, balanced = self.matrix(fold), self.correction == "model"
        return Split(X, self.y, train, test, order, self.n_classes, balanced, seed, device)

    def rows(self, fold: int | None) -> Fold:
        """A fold's training and test rows."""
        rows = np.arange(len(self.y))
        return Fold(rows, rows[:0]) if fold is None else self.folds[fold]


@dataclass(frozen=True, eq=False)
class UnpreparedProblem(Problem):
    """A problem whose values are counts or have gaps, so that each fold needs its own matrix."""

    steps: Steps = field(kw_only=True)

    def matrix(self, fold: int | None) -> Matrix:
        return self._prepared(fold)[1]

    def preparation(self, fold: int | None) -> Preparation:
        return self._prepared(fold)[0]

    def _prepared(self, fold: int | None) -> tuple[Preparation, Matrix]:
        if (found := self._cache.get(fold)) is None:
            found = self.steps.fit(self.X, self.y, self.rows(fold).train, self.seed)
            # Tasks go round the folds, so replacing the oldest entry would never hit.
            if (len(self._cache) + 8) * stored(self.X).nbytes < free_memory(np) / 2:
                self._cache[fold] = found
        return found

    @cached_property
    def _cache(self) -> dict[int | None, tuple[Preparation, Matrix]]:
        return {}

    def __getstate__(self) -> dict[str, object]:
        return {name: value for name, value in vars(self).items() if name != "_cache"}


def require_memory(needed: int, purpose: str) -> None:
    """Refuse work that needs more bytes than the process may still take."""
    if needed > (free := free_memory(np)):
        raise InputError(
            f"{purpose} would need {needed / 1e9:,.1f} GB of memory, but {free / 1e9:,.1f} GB "
            "are free; use another model, fewer sizes or fewer rows"
        )
