"""The folds' scaled columns as networks train on them: dense, or sparse on a CPU."""

from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from typing import Any

import jax.numpy as jnp
import numpy as np

from genesift.arrays import is_sparse
from genesift.data.scaling import Scaling
from genesift.models.base import Split
from genesift.models.inputs import ranked_block
from genesift.models.neural import programs
from genesift.models.neural.batches import Examples
from genesift.models.neural.sparse_rows import SparseRows
from genesift_kernels.columns.asinh import asinh
from genesift_kernels.columns.scaled_rows import Selection, fill_dense, fill_sparse
from genesift_kernels.linear.products import aligned_zeros

_FILLING_THREADS = 4
"""Enough to keep the link to a GPU busy. Each holds one fold's array on the host."""


class DenseInputs:
    """Fills a fold's array only while it trains, and hands the memory on to the next fold."""

    def __init__(self, splits: Sequence[Split], width: int) -> None:
        self._splits, self._width = splits, width
        self.scalings = [Scaling.fit(ranked_block(split, split.train, width)) for split in splits]
        self.fold_bytes = 4 * width * max(split.X.shape[0] for split in splits)
        matrices = {id(split.X): split.X for split in splits if is_sparse(split.X)}
        self._asinh = {key: asinh(X.data) for key, X in matrices.items()}
        self._spare: list[np.ndarray] = []

    @contextmanager
    def examples(self, folds: Sequence[int]) -> Iterator[list[Examples]]:
        """The folds, on their device. Several threads may call this at once."""
        if self._splits[0].device == "gpu":
            with ThreadPoolExecutor(_FILLING_THREADS) as pool:
                sent = list(pool.map(self._send, folds))
            yield sent
        else:
            with ExitStack() as stack:
                yield [stack.enter_context(self._on_host(fold)) for fold in folds]

    def _send(self, fold: int) -> Examples:
        with self._on_host(fold) as examples:
            inputs = jnp.array(examples.inputs, device=programs.jax_device("gpu"))
            return replace(examples, inputs=inputs.block_until_ready())

    @contextmanager
    def _on_host(self, fold: int) -> Iterator[Examples]:
        try:
            buffer = self._spare.pop()
        except IndexError:
            # JAX would copy an array that is not aligned.
            buffer = aligned_zeros(self.fold_bytes // 4)
        split, inputs = self._splits[fold], self._fill(fold, buffer)
        yield Examples(inputs, split.y, split.train, split.test, split.class_weights(), split.seed)
        self._spare.append(buffer)

    def _fill(self, fold: int, buffer: np.ndarray) -> Any:
        X, columns = self._splits[fold].X, self._splits[fold].order[: self._width]
        inputs = buffer[: X.shape[0] * self._width].reshape(-1, self._width)
        if is_sparse(X):
            fill_dense(self._selection(fold), inputs)
        else:
            inputs[:] = self.scalings[fold].apply(X.take(columns, axis=1))
        return inputs

    def _selection(self, fold: int) -> Selection:
        split, scaling, X = self._splits[fold], self.scalings[fold], self._splits[fold].X
        places = np.full(X.shape[1], self._width, np.uint32)
        places[split.order[: self._width]] = np.arange(self._width)
        shift, scale = scaling.shift.astype(X.dtype), scaling.scale.astype(X.dtype)
        return Selection(self._asinh[id(X)], X.indices, X.indptr, places, shift, scale)


class SparseInputs(DenseInputs):
    def __init__(self, splits: Sequence[Split], width: int) -> None:
        super().__init__(splits, width)
        matrices = {id(split.X): split.X for split in splits}
        counts = {key: np.bincount(X.indices, minlength=X.shape[1]) for key, X in matrices.items()}
        cells = max(
            np.where(scaling.shift, len(split.y), counts[id(split.X)][split.order[:width]]).sum()
            for split, scaling in zip(splits, self.scalings, strict=True)
        )
        # A power of two, so that other folds seldom need another compile.
        self.fold_bytes = 8 << int(cells).bit_length()

    def _fill(self, fold: int, buffer: np.ndarray) -> SparseRows:
        rows = np.arange(len(self._splits[fold].y), dtype=np.int32)
        data, indices = np.split(buffer, 2)
        matrix = data, indices.view(np.int32), np.empty(len(rows) + 1, np.int32)
        fill_sparse(self._selection(fold), *matrix)
        return SparseRows(*matrix, rows, self._width)
