"""Partitions of the rows, each held as one code for every row."""

import numpy as np
import pandas as pd

from genesift.imports import importing


def partition(column: "pd.Series | np.ndarray", sort: bool = False) -> np.ndarray:
    """Number the distinct values from 0, as they appear or sorted. Each gap stands alone."""
    codes, distinct = pd.factorize(column, sort=sort)
    is_gap = codes < 0
    codes[is_gap] = len(distinct) + np.arange(is_gap.sum())
    return codes


def count(codes: np.ndarray) -> int:
    """The number of groups, for codes that run from 0 without gaps."""
    return int(codes.max()) + 1


def has_repeats(codes: np.ndarray) -> bool:
    """Whether any two rows share a group."""
    return count(codes) < len(codes)


def first_rows(codes: np.ndarray) -> np.ndarray:
    """The first row of each part."""
    rows = np.empty(count(codes), np.intp)
    rows[codes[::-1]] = np.arange(len(codes))[::-1]
    return rows


def only(codes: np.ndarray, is_kept: np.ndarray) -> np.ndarray:
    """The partition with each row alone, except the rows that `is_kept` marks."""
    return partition(np.where(is_kept, codes, -1 - np.arange(len(codes))))


def linked(codes: np.ndarray, first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """The partition after joining the parts of each pair of rows."""
    with importing():
        from scipy.sparse import coo_array, csgraph

    links = coo_array((np.ones(len(first), bool), (codes[first], codes[second])), (len(codes),) * 2)
    return partition(csgraph.connected_components(links, directed=False)[1][codes])


def joined(codes: np.ndarray, other: np.ndarray) -> np.ndarray:
    """The finest partition that keeps the parts of both whole."""
    # Keeping its numbers gives a grouping the same folds whether it was found or named.
    if is_nested(codes, other):
        return other
    return linked(codes, np.arange(len(codes)), first_rows(other)[other])


def mixed_share(codes: np.ndarray, classes: np.ndarray) -> float:
    """Of the parts with several rows, the share that hold several classes."""
    is_mixed = np.bincount(codes, classes[first_rows(codes)][codes] != classes) > 0
    return float(is_mixed.sum() / max(int(np.count_nonzero(np.bincount(codes) > 1)), 1))


def is_nested(codes: np.ndarray, outer: np.ndarray) -> bool:
    """Whether each part lies inside one part of `outer`."""
    return bool((outer[first_rows(codes)][codes] == outer).all())
