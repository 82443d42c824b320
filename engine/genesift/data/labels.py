"""The label: finding its column, reading its classes, and columns that give it away."""

import re
from difflib import get_close_matches
from math import lgamma
from typing import Any

import numpy as np
import pandas as pd

from genesift.arrays import Matrix, column_blocks, dense, spaced
from genesift.errors import InputError, listing, unknown
from genesift.io.tables.columns import LABEL_NAMES, as_classes

_NO_VALUE = re.compile(r"(?i)'?--|\?|not reported|\[(?:not .*|unknown|pending|discrepancy)\]")
_TURNED = "If each column is a sample, pass --samples or --features-in-rows"
_SENTINELS = (-9, -99, -999, -9999)


def find_name(name: object, names: pd.Index) -> object | None:
    """The spelling that `names` has for `name`: letter case, spaces and underscores aside."""
    if name in names:
        return name
    if names.dtype.kind in "iu" and any(map(str.isalpha, str(name))):
        return None
    words = map(re.escape, re.split(r"[\s_.-]+", str(name).strip()))
    pattern = re.compile(r"\s*" + r"[\W_]+".join(words) + r"\s*", re.IGNORECASE)
    alike = [own for own in names.tolist() if pattern.fullmatch(str(own))]
    exact = (own for own in alike if str(own).casefold() == str(name).casefold())
    return next(exact, alike[0] if alike else None)


def column_at(column: Any, names: pd.Index) -> Any:
    """A column's name. A number that is no column's name is a position."""
    is_position = isinstance(column, int) and column not in names and 0 <= column < len(names)
    return names[column] if is_position and names.dtype.kind not in "iu" else column


def find_label(
    names: pd.Index, label: str | None, *, required: bool, is_table: bool = True
) -> object | None:
    """The column that is asked for, or else the one called `label` or `class`.

    A table that lacks it may be a matrix, with its samples in the columns.
    """
    for name in LABEL_NAMES if label is None else [label]:
        if (found := find_name(name, names)) is not None:
            return found
    if not required:
        return None
    if names.empty:
        raise InputError("nothing describes the samples; pass a table of them with --samples")
    hint = f". {_TURNED}" if is_table else ""
    if label is not None:
        hint = "" if get_close_matches(label, names.map(str)) else hint
        raise InputError(unknown("column", label, names) + hint)
    raise InputError(
        f"none of the columns ({listing(names)}) is called 'label' or 'class'; name one with "
        f"--label{hint}"
    )


def read_classes(column: pd.Series, *, described: bool = False) -> pd.Series:
    """A column as classes, with gaps where it says that nothing is known.

    Parameters
    ----------
    column : Series
    described : bool
        Whether it is from a table of samples, where "unknown" is no class. In a table of cells
        it may well be one.

    Returns
    -------
    Series
        Whole numbers as integers, and text without surrounding spaces.
    """
    classes = as_classes(column)
    distinct = classes.dropna().unique()
    blank = [
        name
        for name in distinct
        if isinstance(name, str)
        and (_NO_VALUE.fullmatch(name) or (described and name.lower() == "unknown"))
    ]
    if classes.dtype.kind in "if" and len(distinct) > 2 and np.count_nonzero(distinct < 0) == 1:
        blank += [name for name in distinct if name in _SENTINELS]
    return as_classes(classes.mask(classes.isin(blank))) if blank else classes


def label_copies(values: Matrix, codes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Find the columns that have one value for each class, beyond what chance explains.

    Parameters
    ----------
    values : matrix of shape (n_samples, n_features)
        May hold NaN.
    codes : ndarray of shape (n_samples,)

    Returns
    -------
    copies : ndarray of int
        Positions of the columns that tell every class from every other.
    merges : ndarray of int
        Positions of those that give some classes the same value. In a table of a few states,
        such as genotypes, they are markers, and are not listed.
    """
    members = [np.flatnonzero(codes == code) for code in range(codes.max() + 1)]
    # A few rows of each class rule out nearly every column.
    few = [rows[spaced(len(rows), 8)] for rows in members]
    sample = values[np.concatenate(few)]
    within = np.split(np.arange(sample.shape[0]), np.cumsum([len(rows) for rows in few[:-1]]))
    suspects = np.flatnonzero(_class_values(sample, within) > 1)
    n_values = _class_values(values[:, suspects], members)
    if not (n_values > 1).any():
        return suspects[:0], suspects[:0]

    ordered = np.sort(dense(values[spaced(len(codes), 50)]), axis=0)
    n_states = 1 + (ordered[1:] > ordered[:-1]).sum(axis=0)
    n_coarse = max(1, int(np.sum(n_states <= max(len(members), 3))))
    orders = lgamma(len(codes) + 1) - sum(lgamma(len(rows) + 1) for rows in members)
    if orders - lgamma(len(members) + 1) < np.log(20 * n_coarse):
        return suspects[:0], suspects[:0]
    is_merge = (n_values > 1) & (n_values < len(members)) & (n_coarse < values.shape[1] / 2)
    return suspects[n_values == len(members)], suspects[is_merge]


def _class_values(values: Matrix, members: list[np.ndarray]) -> np.ndarray:
    """How many values each column takes, if it is constant within every class; else 0."""
    found = np.zeros(values.shape[1], int)
    for span, cells in column_blocks(values):
        parts = [cells[rows] for rows in members]
        low = np.array([np.fmin.reduce(part, axis=0) for part in parts])
        high = np.array([np.fmax.reduce(part, axis=0) for part in parts])
        is_constant = ~(high > low).any(axis=0) & (np.isnan(cells).mean(axis=0) < 0.5)
        low.sort(axis=0)
        found[span] = is_constant * (1 + (low[1:] > low[:-1]).sum(axis=0))
    return found
