"""One model's out-of-fold scores, put together from the results of its tasks."""

import numpy as np

from genesift.execution.plan import Task
from genesift.execution.problem import Arrays, Problem


class ScoreTable:
    """Scores of some ascending sizes, for all of a problem's folds.

    Attributes
    ----------
    scores : ndarray of shape (n_sizes, n_predictions, n_classes)
        The folds' test rows lie end to end.
    """

    def __init__(self, problem: Problem, sizes: np.ndarray) -> None:
        self._sizes = sizes
        self._ends = np.cumsum([0, *(len(fold.test) for fold in problem.folds)])
        self._is_filled = np.zeros((len(problem.folds), len(sizes)), bool)
        self.scores = np.empty((len(sizes), self._ends[-1], problem.n_classes), np.float32)

    def add(self, arrays: Arrays) -> bool:
        """Take in a result of `jobs.score`, and tell whether it held any of these sizes."""
        _, here, there = np.intersect1d(self._sizes, arrays["sizes"], return_indices=True)
        for fold in map(int, arrays.keys() - {"sizes"}):
            self.scores[here, self._ends[fold] : self._ends[fold + 1]] = arrays[str(fold)][there]
            self._is_filled[fold, here] = True
        return len(here) > 0

    def missing(self, task: Task) -> Task:
        """The task, without the sizes that all its folds have already."""
        is_filled = self._is_filled[task.folds][:, self._sizes.searchsorted(task.sizes)].all(0)
        return task._replace(sizes=task.sizes[~is_filled])
