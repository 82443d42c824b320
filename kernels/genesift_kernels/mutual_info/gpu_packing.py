"""Launchers for `packing.cu`. They take the matrix from the card, in dense blocks of columns."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from genesift_kernels.columns.resident import fits, gather_dense
from genesift_kernels.cuda import launch
from genesift_kernels.device import Array, array_module

_SOURCE = Path(__file__).with_name("packing.cu")
_BLOCK = 64
"""Small, so that a few thousand columns still reach every multiprocessor."""
_CELLS_AT_ONCE = 2**28


def has_room(X: Any) -> bool:
    """Whether the card can hold `X`, and a block with its temporary copy."""
    return fits(X, 2 * X.dtype.itemsize * min(_CELLS_AT_ONCE, X.shape[0] * X.shape[1]))


def summarize(X: Any, rows: np.ndarray, given: np.ndarray, found: np.ndarray) -> None:
    """Fill `found` (5 × columns) from `given` (4 × columns), both on the host."""
    for span, block in _blocks(X, rows):
        xp, width = array_module(block), block.shape[1]
        own, sums = xp.asarray(np.ascontiguousarray(given[:, span])), xp.empty((5, width))
        name, grid = f"summarize_{X.dtype}", -(-width // _BLOCK)
        launch(_SOURCE, name, grid, _BLOCK, block, *block.shape, own, sums)
        found[:, span] = sums.get()


def pack(
    X: Any, rows: np.ndarray, columns: np.ndarray, low: np.ndarray, high: np.ndarray, bits: Array
) -> None:
    """Fill `bits` (planes × words, on the card), given each plane's ascending column and bounds."""
    xp = array_module(bits)
    for span, block in _blocks(X, rows):
        planes = slice(*np.searchsorted(columns, [span.start, span.stop]).tolist())
        own = bits[planes]
        launch(
            _SOURCE, f"pack_{X.dtype}", -(-own.size // _BLOCK), _BLOCK,
            block, *block.shape, xp.asarray(columns[planes] - span.start, np.int64),
            xp.asarray(low[planes]), xp.asarray(high[planes]), len(own), own,
        )  # fmt: skip


def _blocks(X: Any, rows: np.ndarray) -> Iterator[tuple[slice, Array]]:
    step, columns = max(1, _CELLS_AT_ONCE // X.shape[0]), np.arange(X.shape[1])
    for start in range(0, len(columns), step):
        span = slice(start, start + step)
        yield span, gather_dense(X, rows, columns[span])
