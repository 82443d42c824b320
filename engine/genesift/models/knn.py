"""k nearest neighbours, from one running distance matrix."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from genesift.arrays import Matrix
from genesift.device import Device, namespace
from genesift.models.base import Model, Split
from genesift.models.checks import require_count
from genesift.models.inputs import block_bytes, scaled_blocks
from genesift.models.probabilities import over_all_classes
from genesift_kernels.cancelling import stop_if_cancelled
from genesift_kernels.distances.neighbours import add_and_vote
from genesift_kernels.linear.products import padded

_DISTANCES_AT_ONCE = 1 << 26
_COLUMNS_AT_ONCE = 128


@dataclass(frozen=True)
class Knn(Model):
    """Votes of the nearest training rows, by Euclidean distance."""

    name: ClassVar[str] = "knn"
    version: ClassVar[int] = 2
    all_sizes: ClassVar[bool] = True
    uses_gpu: ClassVar[bool] = True

    n_neighbours: int = 5

    def __post_init__(self) -> None:
        require_count(n_neighbours=self.n_neighbours)

    def scores(self, split: Split, sizes: np.ndarray) -> np.ndarray:
        train, test = scaled_blocks(split, sizes[-1])
        present, labels = np.unique(split.labels, return_inverse=True)
        height = _tile_height(split)
        tiles = [
            self._votes(train, test[start : start + height], labels, sizes, split.device)
            for start in range(0, len(split.test), height)
        ]
        votes = np.concatenate(tiles, axis=1)
        votes *= split.class_weights()[present]
        return over_all_classes(votes / votes.sum(axis=2, keepdims=True), present, split.n_classes)

    def memory(self, split: Split, size: int) -> int:
        tile = min(_tile_height(split), len(split.test))
        return 3 * block_bytes(split, size) + 4 * len(split.train) * (tile + 2 * _COLUMNS_AT_ONCE)

    def _votes(
        self, train: Matrix, test: Matrix, labels: np.ndarray, sizes: np.ndarray, device: Device
    ) -> np.ndarray:
        xp = namespace(device)
        products = xp.zeros((test.shape[0], padded(len(labels))), np.float32)
        norms = xp.zeros(products.shape[1], np.float32)
        # CuPy's partition refuses NumPy's integers.
        n_neighbours = min(int(self.n_neighbours), len(labels))
        votes = []
        for start in range(0, sizes[-1], _COLUMNS_AT_ONCE):
            stop_if_cancelled()
            stop = min(start + _COLUMNS_AT_ONCE, sizes[-1])
            wanted = sizes[(start < sizes) & (sizes <= stop)]
            stops = np.union1d(wanted, stop) - start
            columns = train[:, start:stop], test[:, start:stop]
            counted = add_and_vote(products, norms, *columns, stops, labels, n_neighbours)
            votes.append(counted[: len(wanted)])
        return np.concatenate(votes)


def _tile_height(split: Split) -> int:
    return max(1, _DISTANCES_AT_ONCE // len(split.train))
