"""Scikit-learn's logistic regression along nested subsets, with warm starts."""

from collections.abc import Callable
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.linear_model import LogisticRegression
from threadpoolctl import threadpool_limits

from bench.harness import timed
from genesift.arrays import Matrix, dense, is_sparse
from genesift.models.base import Split
from genesift.models.inputs import scaled_blocks
from genesift.models.logistic import Logistic


def warm_logistic(model: Logistic, split: Split, sizes: np.ndarray) -> tuple[float, np.ndarray]:
    """The seconds of the bare fits, each started from the one before; and their calls by size.

    It gets scaled float32 columns, in the layout and on the threads that a trial finds fastest.
    """
    train, test = scaled_blocks(split, sizes[-1])
    # Weights set the penalty, whose name differs between releases of scikit-learn.
    weights = np.full(len(split.train), 1 / (model.penalty * np.sqrt(len(split.train))), np.float32)

    def path(lay: Callable[[Matrix], Any], threads: int | None, own: np.ndarray) -> tuple:
        peer = LogisticRegression(class_weight="balanced", max_iter=1000, warm_start=True)
        seconds, calls = 0.0, []
        with threadpool_limits(threads):
            for size in own:
                if calls:
                    peer.coef_ = np.pad(peer.coef_, [(0, 0), (0, size - peer.coef_.shape[1])])
                block = lay(train[:, :size])
                seconds += timed(lambda block=block: peer.fit(block, split.labels, weights))[0]
                calls.append(peer.predict(test[:, :size]))
        return seconds, np.array(calls)

    ways = [(_by_row, None), (_by_row, 1), *[(sparse.csr_array, 1)] * is_sparse(train)]
    trial = sizes[len(sizes) * 3 // 4 :][:1]
    return path(*min(ways, key=lambda way: path(*way, trial)[0]), sizes)


def _by_row(block: Matrix) -> np.ndarray:
    return np.ascontiguousarray(dense(block))
