"""LightGBM in its random-forest mode."""

import time

import numpy as np
from scipy import sparse

from bench.harness import timed
from genesift.arrays import dense, is_sparse
from genesift.models.base import Split
from genesift_kernels.threads import thread_count

FOREST_SECONDS = 20
"""LightGBM stops growing trees after this long."""


def histogram_forest(split: Split, size: int, n_trees: int) -> tuple[float, np.ndarray]:
    """Seconds and scores of LightGBM's random forest, whose trees have at most 255 leaves.

    Past `FOREST_SECONDS`, the time of the trees alone is scaled up to their full number.
    """
    import lightgbm

    train, test = split.block(split.train, size), dense(split.block(split.test, size))
    is_binary = split.n_classes == 2
    settings = {
        "boosting": "rf",
        "objective": "binary" if is_binary else "multiclass",
        "num_class": 1 if is_binary else split.n_classes,
        "bagging_fraction": 0.632,
        "bagging_freq": 1,
        "feature_fraction_bynode": size**-0.5,
        "num_leaves": 255,
        "min_data_in_leaf": 5,
        "max_bin": 63,
        "num_threads": thread_count(),
        "verbosity": -1,
    }
    table = lightgbm.Dataset(sparse.csr_matrix(train) if is_sparse(train) else train, split.labels)
    binning, forest = timed(lambda: lightgbm.Booster(settings, table))
    start, n_grown = time.perf_counter(), 0
    while n_grown < n_trees and time.perf_counter() < start + FOREST_SECONDS:
        forest.update()
        n_grown += 1
    scores = forest.predict(test)
    seconds = binning + (time.perf_counter() - start) * n_trees / n_grown
    return seconds, np.column_stack([1 - scores, scores]) if is_binary else scores
