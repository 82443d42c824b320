"""Turning columns into one-byte codes, with bin edges taken from the training rows alone."""

from collections.abc import Callable

import numpy as np

from genesift_kernels.simd import inner, kernel
from genesift_kernels.threads import in_threads

BINS = 256
BLOCK = 64
"""Columns binned at a time: one cache line of each row's codes."""


def bin_columns(
    read: Callable[[int, int], np.ndarray], shape: tuple[int, int], n_train: int
) -> tuple[np.ndarray, np.ndarray]:
    """Cut each column into bins, at edges taken from its training rows.

    Parameters
    ----------
    read : callable
        `read(start, stop)` gives those columns as columns × rows, the training rows first.
    shape : (n_rows, n_columns)
    n_train : int

    Returns
    -------
    codes : uint8 ndarray of shape (n_rows, n_columns)
    edges : ndarray of shape (n_columns, BINS)
        A value is at most `edges[column, b]` where its code is at most b.
    """
    codes = np.zeros(shape, np.uint8)
    edges = np.empty((shape[1], BINS))

    def bin_block(start: int) -> None:
        values = np.ascontiguousarray(read(start, min(start + BLOCK, shape[1])))
        ordered = np.sort(values[:, :n_train])
        _bin_block(values, ordered, start, edges, codes, np.empty(n_train + 1, np.int64))

    in_threads(bin_block, range(0, shape[1], BLOCK))
    return codes, edges


@kernel
def _bin_block(
    values: np.ndarray,
    ordered: np.ndarray,
    start: int,
    edges: np.ndarray,
    codes: np.ndarray,
    scratch: np.ndarray,
) -> None:
    n_columns, n_rows = values.shape
    for column in range(n_columns):
        own = edges[start + column]
        _find_edges(ordered[column], own, scratch)
        zero = _code(own, 0.0)
        # Zeros that keep code 0 are skipped; listing the rest first avoids a branch per cell.
        for first in range(0, n_rows, len(scratch)):
            n_listed = 0
            for row in range(first, min(first + len(scratch), n_rows)):
                scratch[np.uint64(n_listed)] = row
                n_listed += (values[column, np.uint64(row)] != 0) | (zero != 0)
            for i in range(n_listed):
                listed = np.uint64(scratch[i])
                codes[listed, start + column] = _code(own, np.float64(values[column, listed]))


@inner
def _code(edges: np.ndarray, value: float) -> np.uint64:
    code = np.uint64(0)
    for bit in range(7, -1, -1):
        step = np.uint64(1 << bit)
        code += step * np.uint64(edges[code + step - np.uint64(1)] < value)
    return code


@inner
def _find_edges(ordered: np.ndarray, edges: np.ndarray, starts: np.ndarray) -> None:
    """An edge between all distinct values if they fit, else between quantiles."""
    n_distinct = 1
    starts[0] = 0
    for i in range(len(ordered) - 1):
        starts[np.uint64(n_distinct)] = i + 1
        n_distinct += ordered[i + 1] != ordered[i]
    starts[n_distinct] = len(ordered)

    # Capped at two bins' worth, a common value such as zero gets a bin and leaves the rest free.
    cap = 2 * len(ordered) // BINS + 1
    total = 0
    for i in range(n_distinct):
        total += min(starts[i + 1] - starts[i], cap)

    edges[:] = np.inf
    n_edges = seen = previous = 0
    scale = BINS / (2 * total)
    for i in range(n_distinct):
        weight = min(starts[i + 1] - starts[i], cap)
        quantile = int((2 * seen + weight) * scale)
        if i and (n_distinct <= BINS or quantile > previous):
            below, above = np.float64(ordered[starts[i] - 1]), np.float64(ordered[starts[i]])
            middle = below / 2 + above / 2
            edges[n_edges] = middle if below <= middle < above else below
            n_edges += 1
        seen += weight
        previous = quantile
