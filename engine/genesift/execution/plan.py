"""Cutting a model's folds and sizes into independent tasks of about equal cost.

The plan does not depend on the number of workers, so neither do the results.
"""

from collections.abc import Collection, Iterator
from itertools import groupby
from typing import NamedTuple

import numpy as np

from genesift.device import Device
from genesift.execution.padding import WEIGHT_ROWS, Shape, padded_shapes
from genesift.execution.problem import Problem
from genesift.models.base import Model

_TASK_CELLS = {"cpu": 3e8, "gpu": 2e10}
"""Rows × columns, summed over a task's fits: at most some seconds of work, which a kill loses."""
_FIT_OVERHEAD_CELLS = 2e5
_FOLDS_TOGETHER = 10
_INPUT_CELLS = 2**29
"""Of all the folds that a card trains together."""


class Task(NamedTuple):
    """Some sizes of some folds."""

    folds: range
    sizes: np.ndarray
    shape: Shape | None = None
    """What a card pads the sizes to."""

    def batches(self) -> np.ndarray:
        """The sizes, with a row for each call of the model. Repeats fill up a padded call."""
        if self.shape is None:
            return self.sizes[None]
        filled = np.pad(self.sizes, (0, -len(self.sizes) % self.shape.n_sizes), "edge")
        return filled.reshape(-1, self.shape.n_sizes)

    def cost(self, model: Model, n_rows: int) -> float:
        """A rough measure of work, to balance tasks and to tell the time left."""
        if self.shape is not None:
            return self.shape.cost(len(self.sizes), n_rows * len(self.folds))
        columns = self.sizes[-1:] if model.all_sizes else self.sizes
        return float(len(self.folds) * (n_rows * columns + _FIT_OVERHEAD_CELLS).sum())


def plan(
    model: Model,
    sizes: np.ndarray,
    problem: Problem,
    device: Device,
    compiled: Collection[Shape] = (),
) -> Iterator[Task]:
    """The tasks that score every fold at these sizes.

    Parameters
    ----------
    model : Model
    sizes : ndarray of int
        Ascending.
    problem : Problem
    device : {"cpu", "gpu"}
        Where the model runs.
    compiled : collection of Shape
        The shapes of this model's earlier tasks, which are used again where that is cheaper.
    """
    folds, n_rows = range(len(problem.folds)), len(problem.y)
    # With SMOTE each fold holds its own copy of the matrix.
    together = _FOLDS_TOGETHER if model.batches_folds and problem.correction != "smote" else 1
    if model.batches_folds and device == "gpu":
        for shape, own in padded_shapes(sizes, n_rows * len(folds), compiled).items():
            yield from _padded_tasks(shape, own, folds, together, n_rows)
        return
    budget = _TASK_CELLS[device]
    for chunk in [sizes] if model.all_sizes else _chunks(model, sizes, n_rows, budget):
        for first in folds[::together]:
            yield Task(folds[first : first + together], chunk)


def _padded_tasks(
    shape: Shape, sizes: np.ndarray, folds: range, most_folds: int, n_rows: int
) -> Iterator[Task]:
    room = min(WEIGHT_ROWS // shape.n_sizes, _INPUT_CELLS // n_rows) // shape.width
    # Equal groups of folds, since a smaller last one would be another program.
    together = max(n for n in range(1, max(1, min(most_folds, room)) + 1) if len(folds) % n == 0)
    n_calls = max(1, int(_TASK_CELLS["gpu"] / shape.cost(1, n_rows * together)))
    step = n_calls * shape.n_sizes
    for start in range(0, len(sizes), step):
        for first in folds[::together]:
            yield Task(folds[first : first + together], sizes[start : start + step], shape)


def _chunks(model: Model, sizes: np.ndarray, n_rows: int, budget: float) -> Iterator[np.ndarray]:
    for _, alike in groupby(sizes.tolist(), model.shape_of):
        chunk: list[int] = []
        cells = 0.0
        for size in alike:
            if cells >= budget and len(chunk) % model.sizes_together == 0:
                yield np.array(chunk)
                chunk, cells = [], 0.0
            chunk.append(size)
            cells += n_rows * size + _FIT_OVERHEAD_CELLS
        yield np.array(chunk)
