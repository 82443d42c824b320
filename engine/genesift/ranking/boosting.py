"""Ranking by the gains of LightGBM's boosted trees (Ke et al. 2017)."""

from importlib.util import find_spec
from typing import Any

import numpy as np
from scipy import sparse

from genesift.arrays import Matrix, is_sparse
from genesift.errors import InputError
from genesift.imports import importing
from genesift.options.base import Options, option
from genesift.ranking.base import TrainingRows
from genesift.ranking.trees import TreeRanker
from genesift_kernels.cancelling import stop_if_cancelled
from genesift_kernels.threads import thread_count

_USUAL_LEAF = 20
"""LightGBM's default for the fewest rows in a leaf, with which a small table gets no split."""


class Lightgbm(Options, TreeRanker):
    """Ranks by each feature's share of the gain of all splits."""

    name = "lightgbm"

    rounds: int = option(100, "Rounds of boosting.", least=1, most=100_000)
    learning_rate: float = option(0.1, "Shrinks each tree.", least=1e-6, most=1)
    leaves: int = option(31, "The most leaves of a tree.", least=2, most=100_000)
    feature_share: float = option(0.3, "Of the features, for each tree.", least=1e-6, most=1)

    def __post_init__(self) -> None:
        super().__post_init__()
        if find_spec("lightgbm") is None:
            raise InputError("the ranker 'lightgbm' needs LightGBM: install the lightgbm extra")

    def _importances(self, X: Matrix, weights: np.ndarray, training: TrainingRows) -> np.ndarray:
        with importing():
            import lightgbm

        n_classes = training.labels.max() + 1
        settings = {
            "objective": "multiclass" if n_classes > 2 else "binary",
            "num_class": n_classes if n_classes > 2 else 1,
            "learning_rate": self.learning_rate,
            "num_leaves": self.leaves,
            "feature_fraction": self.feature_share,
            "min_data_in_leaf": min(_USUAL_LEAF, 1 + len(weights) // (5 * n_classes)),
            "max_bin": 63,
            "seed": training.seed,
            "deterministic": True,
            "force_col_wise": True,
            "num_threads": thread_count(),
            "verbosity": -1,
        }
        X = sparse.csc_matrix(X) if is_sparse(X) else X
        table = lightgbm.Dataset(X, training.labels, weight=weights)

        def after_round(state: Any) -> None:
            stop_if_cancelled()
            training.progress("Ranking", state.iteration, self.rounds)

        model = lightgbm.train(settings, table, self.rounds, callbacks=[after_round])
        gains = model.feature_importance("gain")
        return gains / (gains.sum() or 1)
