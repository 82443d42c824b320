"""The folds' scaled columns as the dense arrays that networks train on."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import numpy as np

from genesift.arrays import is_sparse
from genesift.models.base import Split
from genesift.models.inputs import ranked_block
from genesift.models.scaling import Scaling
from genesift.models.trainer import Examples
from genesift_kernels.densify import densify

_ALIGNMENT = 64
"""JAX copies host arrays that are not aligned to this many bytes."""


class DenseInputs:
    """Fills a fold's array only while it trains, and hands the memory on to the next fold."""

    def __init__(self, splits: Sequence[Split], width: int) -> None:
        self._splits, self._width = splits, width
        self.scalings = [Scaling.fit(ranked_block(split, split.train, width)) for split in splits]
        self.fold_bytes = 4 * width * max(split.X.shape[0] for split in splits)
        matrices = {id(split.X): split.X for split in splits if is_sparse(split.X)}
        self._asinh = {key: np.arcsinh(X.data) for key, X in matrices.items()}
        self._spare: list[np.ndarray] = []

    @contextmanager
    def examples(self, folds: Sequence[int]) -> Iterator[list[Examples]]:
        """Several threads may call this at once."""
        buffers = [self._buffer() for _ in folds]
        yield list(map(self._fill, folds, buffers))
        self._spare += buffers

    def _buffer(self) -> np.ndarray:
        try:
            return self._spare.pop()
        except IndexError:
            raw = np.empty(self.fold_bytes + _ALIGNMENT, np.uint8)
            return raw[-raw.ctypes.data % _ALIGNMENT :][: self.fold_bytes].view(np.float32)

    def _fill(self, fold: int, buffer: np.ndarray) -> Examples:
        split, scaling, width = self._splits[fold], self.scalings[fold], self._width
        X = split.X
        inputs = buffer[: X.shape[0] * width].reshape(-1, width)
        if is_sparse(X):
            places = np.full(X.shape[1], width, np.uint32)
            places[split.order[:width]] = np.arange(width)
            shift, scale = scaling.shift.astype(X.dtype), scaling.scale.astype(X.dtype)
            densify(self._asinh[id(X)], X.indices, X.indptr, places, shift, scale, inputs)
        else:
            inputs[:] = scaling.apply(X.take(split.order[:width], axis=1))
        return Examples(inputs, split.y, split.train, split.test, split.class_weights(), split.seed)
