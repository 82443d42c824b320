"""The folds' scaled columns as networks train on them: dense, or sparse on a CPU."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from typing import Any

import jax.numpy as jnp
import numpy as np

from genesift.arrays import is_sparse
from genesift.models.base import Split
from genesift.models.inputs import fold_scaling, gathered
from genesift.models.neural.batches import Examples
from genesift.models.neural.sparse_rows import SparseRows
from genesift_kernels.columns.asinh import asinh
from genesift_kernels.columns.scaled_rows import Selection, fill_dense, fill_sparse
from genesift_kernels.linear.products import aligned_zeros


class FoldInputs:
    """The first `width` ranked columns of some folds, on the card. CuPy hands them to JAX."""

    def __init__(self, splits: Sequence[Split], width: int) -> None:
        self._splits, self._width = splits, width
        self.scalings = [fold_scaling(split, width) for split in splits]
        self.fold_bytes = 4 * width * max(split.X.shape[0] for split in splits)

    @contextmanager
    def examples(self, folds: Sequence[int]) -> Iterator[list[Examples]]:
        """The folds at these positions. Several threads may call this at once."""
        with ExitStack() as stack:
            splits = [self._splits[fold] for fold in folds]
            inputs = [stack.enter_context(self._inputs(fold)) for fold in folds]
            yield [
                Examples(own, split.y, split.train, split.test, split.class_weights(), split.seed)
                for own, split in zip(inputs, splits, strict=True)
            ]

    @contextmanager
    def _inputs(self, fold: int) -> Iterator[Any]:
        yield jnp.from_dlpack(self._scaled(fold))

    def _scaled(self, fold: int) -> Any:
        split = self._splits[fold]
        rows, columns = np.arange(len(split.y)), split.order[: self._width]
        return self.scalings[fold].apply(gathered(split, rows, columns))


class DenseInputs(FoldInputs):
    """On the host. A fold's array is filled only while it trains, and then used for the next."""

    def __init__(self, splits: Sequence[Split], width: int) -> None:
        super().__init__(splits, width)
        matrices = {id(split.X): split.X for split in splits if is_sparse(split.X)}
        self._asinh = {key: asinh(X.data) for key, X in matrices.items()}
        self._spare: list[np.ndarray] = []

    @contextmanager
    def _inputs(self, fold: int) -> Iterator[Any]:
        try:
            buffer = self._spare.pop()
        except IndexError:
            # JAX would copy an array that is not aligned.
            buffer = aligned_zeros(self.fold_bytes // 4)
        yield self._fill(fold, buffer)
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
        if len(scaling.repairs.columns):
            # A selection knows no repairs, so it gets columns that are scaled already.
            X, places = self._scaled(fold).tocsr(), np.arange(self._width, dtype=np.uint32)
            shift, scale = np.zeros(self._width, X.dtype), np.ones(self._width, X.dtype)
            return Selection(X.data, X.indices, X.indptr, places, shift, scale)
        places = np.full(X.shape[1], self._width, np.uint32)
        places[split.order[: self._width]] = np.arange(self._width)
        shift, scale = scaling.shift.astype(X.dtype), scaling.scale.astype(X.dtype)
        return Selection(self._asinh[id(X)], X.indices, X.indptr, places, shift, scale)


class SparseInputs(DenseInputs):
    """On the host, as `SparseRows`."""

    def __init__(self, splits: Sequence[Split], width: int) -> None:
        super().__init__(splits, width)
        matrices = {id(split.X): split.X for split in splits}
        counts = {key: np.bincount(X.indices, minlength=X.shape[1]) for key, X in matrices.items()}
        cells = max(
            np.where(own.moves_zeros, len(split.y), counts[id(split.X)][split.order[:width]]).sum()
            for split, own in zip(splits, self.scalings, strict=True)
        )
        # A power of two, so that other folds seldom need another compile.
        self.fold_bytes = 8 << int(cells).bit_length()

    def _fill(self, fold: int, buffer: np.ndarray) -> SparseRows:
        rows = np.arange(len(self._splits[fold].y), dtype=np.int32)
        data, indices = np.split(buffer, 2)
        matrix = data, indices.view(np.int32), np.empty(len(rows) + 1, np.int32)
        fill_sparse(self._selection(fold), *matrix)
        return SparseRows(*matrix, rows, self._width)
