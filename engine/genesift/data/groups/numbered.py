"""Telling a column of subjects' numbers from a measurement."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from genesift.arrays import Matrix, column_blocks, dense
from genesift.data.groups import partitions
from genesift.data.groups.likeness import MANY, are_alike
from genesift.data.groups.names import subject_positions
from genesift.data.groups.sketch import Sketch, spread_over, take_columns

_EDGE_COLUMNS = 16
_MOST_SEARCHED = 100_000
_GLANCED_ROWS, _SORTED_ROWS = 32, 200


def subject_columns(values: Matrix, codes: np.ndarray, names: Sequence[Any]) -> list[int]:
    """Find numeric columns that are really subjects' numbers, and so belong among the notes.

    Such a column holds whole numbers that repeat. Either its name says so, or it is laid out as
    ids are and rows that share a number are alike in the other columns. Of many columns of
    whole numbers, those at either end are judged, and the few whose ties stay within classes.

    Parameters
    ----------
    values : ndarray or CSR array of shape (n_rows, n_columns)
        The numeric columns, as floats. NaN is a gap.
    codes : ndarray of shape (n_rows,)
        Each row's class, numbered from 0.
    names : sequence of length n_columns
        The columns' names.

    Returns
    -------
    list of int
        The positions of those columns.
    """
    width, found = values.shape[1], []
    head = dense(values[:8])
    whole = np.flatnonzero(~(head > np.floor(head)).any(0))
    if len(whole) > 4 * _EDGE_COLUMNS:
        inner = _likeliest(values, codes, whole) if len(whole) <= _MOST_SEARCHED else whole[:0]
        whole = np.r_[whole[:_EDGE_COLUMNS], inner, whole[-_EDGE_COLUMNS:]]
    named = subject_positions(names)
    positions = np.union1d(whole, named).astype(int)
    for position, column in zip(positions, take_columns(values, positions).T, strict=True):
        parts = partitions.partition(column)
        if np.nan_to_num(column % 1).any() or not partitions.has_repeats(parts):
            continue
        if position in named:
            is_subject = partitions.count(parts) > 2 and not partitions.is_nested(codes, parts)
        elif is_subject := width > 1 and _is_laid_out_as_ids(parts, codes):
            others = np.setdiff1d(spread_over(width, 256), [position])
            sketch = Sketch(values[:, others], codes)
            is_subject = are_alike(parts, np.arange(len(parts)), sketch)
        if is_subject:
            found.append(int(position))
    return found


def _likeliest(values: Matrix, codes: np.ndarray, whole: np.ndarray) -> np.ndarray:
    """Of the columns `whole`, those with the most ties in the first rows, all within a class."""
    head = dense(values[:_GLANCED_ROWS])[:, whole]
    # An id is zero for one subject at most, and takes more values than a genotype.
    columns = whole[(head.max(axis=0) >= 3) & (np.mean(head == 0, axis=0) < 0.3)]
    n_ties = np.zeros(len(columns), int)
    for span, cells in column_blocks(values[:_SORTED_ROWS][:, columns]):
        order = np.argsort(cells, axis=0)
        is_tie = np.diff(np.take_along_axis(cells, order, axis=0), axis=0) == 0
        is_mixed = (is_tie & (np.diff(codes[order], axis=0) != 0)).any(axis=0)
        n_ties[span] = is_tie.sum(axis=0) * (~is_mixed & ((~is_tie).sum(axis=0) >= MANY - 1))
    best = np.argsort(-n_ties, kind="stable")[:_EDGE_COLUMNS]
    return columns[best[n_ties[best] >= MANY]]


def _is_laid_out_as_ids(parts: np.ndarray, codes: np.ndarray) -> bool:
    """Many numbers, each as frequent as the others; or each of one class."""
    sizes = np.bincount(parts)
    if len(sizes) < MANY or sizes.mean() < 1.25:
        return False
    if np.mean(sizes == np.median(sizes)) >= 0.9 and 2 <= np.median(sizes) <= len(sizes):
        return True
    return partitions.is_nested(parts, codes)
