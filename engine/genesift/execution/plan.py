"""Cutting a model's folds and sizes into independent tasks.

The plan does not depend on the number of workers, so neither do the results.
"""

from collections.abc import Iterator
from itertools import groupby
from typing import NamedTuple

import numpy as np

from genesift.device import Device
from genesift.execution.problem import Problem
from genesift.models.base import Model

_TASK_CELLS = {"cpu": 3e8, "gpu": 1e12}
"""Rows × columns, summed over a task's fits: some seconds of work, and the most a kill loses."""
_FIT_OVERHEAD_CELLS = 2e5
_FOLDS_TOGETHER = 10


class Task(NamedTuple):
    folds: range
    sizes: np.ndarray


def cost(model: Model, task: Task, n_rows: int) -> float:
    """A rough measure of work, to balance tasks and to tell the time left."""
    columns = task.sizes[-1:] if model.all_sizes else task.sizes
    return float(len(task.folds) * (n_rows * columns + _FIT_OVERHEAD_CELLS).sum())


def plan(model: Model, sizes: np.ndarray, problem: Problem, device: Device) -> Iterator[Task]:
    folds = range(len(problem.folds))
    # With SMOTE each fold holds its own copy of the matrix.
    together = _FOLDS_TOGETHER if model.batches_folds and problem.correction != "smote" else 1
    budget = _TASK_CELLS[device if model.uses_gpu else "cpu"]
    for chunk in [sizes] if model.all_sizes else _chunks(model, sizes, len(problem.y), budget):
        for first in folds[::together]:
            yield Task(folds[first : first + together], chunk)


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
