"""Ranking by a random forest's importances (Breiman 2001)."""

import numpy as np
from sklearn.ensemble import RandomForestClassifier

from genesift.arrays import Matrix
from genesift.options.base import Options, option
from genesift.ranking.base import TrainingRows
from genesift.ranking.trees import TreeRanker
from genesift_kernels.threads import thread_count


class ForestImportance(Options, TreeRanker):
    """Ranks by each feature's share of the fall in Gini impurity."""

    name = "forest"

    trees: int = option(300, "The number of trees.", least=1, most=100_000)

    def _importances(self, X: Matrix, weights: np.ndarray, training: TrainingRows) -> np.ndarray:
        forest = RandomForestClassifier(
            self.trees, random_state=training.seed, n_jobs=thread_count()
        )
        return forest.fit(X, training.labels, sample_weight=weights).feature_importances_
