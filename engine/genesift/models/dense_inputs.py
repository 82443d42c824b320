"""The folds' scaled columns as the dense arrays that networks train on."""

from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from dataclasses import replace

import jax.numpy as jnp
import numpy as np

from genesift.arrays import is_sparse
from genesift.models import trainer
from genesift.models.base import Split
from genesift.models.inputs import ranked_block
from genesift.models.scaling import Scaling
from genesift.models.trainer import Examples
from genesift_kernels.densify import densify
from genesift_kernels.products import aligned_zeros

_FILLING_THREADS = 4
"""Enough to keep the link to a GPU busy. Each holds one fold's array on the host."""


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
            inputs = jnp.array(examples.inputs, device=trainer.jax_device("gpu"))
            return replace(examples, inputs=inputs.block_until_ready())

    @contextmanager
    def _on_host(self, fold: int) -> Iterator[Examples]:
        try:
            buffer = self._spare.pop()
        except IndexError:
            # JAX would copy an array that is not aligned.
            buffer = aligned_zeros(self.fold_bytes // 4)
        yield self._fill(fold, buffer)
        self._spare.append(buffer)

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
