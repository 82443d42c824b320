"""What the rankers that grow trees share."""

from abc import abstractmethod

import numpy as np

from genesift.arrays import Matrix
from genesift.ranking.base import Ranker, TrainingRows
from genesift.ranking.columns import ScaledColumns
from genesift.ranking.result import Ranking
from genesift.ranking.score_test import Fit


class TreeRanker(Ranker):
    """Ranks by an ensemble's importances. Features that no tree uses follow by their score test.

    A tree would split on a covariate's stand-in as gladly as on the covariate. So each row is
    weighed by how unlikely the covariates make its class, after which they no longer tell the
    classes apart (overlap weights; Li, Morgan and Zaslavsky 2018).
    """

    @abstractmethod
    def _importances(self, X: Matrix, weights: np.ndarray, training: TrainingRows) -> np.ndarray:
        """One for each column of the training rows `X`, which count by their `weights`."""

    def _rank(self, training: TrainingRows) -> Ranking:
        columns = ScaledColumns.of(training.X, training.rows)
        if not columns.varies.any():
            return training.by_weight(columns.varies, np.zeros(len(columns.varies)))
        fit = Fit.of(columns, training)
        weights = training.weights * (
            1 - np.take_along_axis(fit.fitted, training.labels[None], 0)[0]
        )
        importances = self._importances(columns.values.T, weights / weights.mean(), training)
        training.progress("Ranking", 1, 1)
        return training.by_weight(columns.varies, importances, fit.score_test().gains())
