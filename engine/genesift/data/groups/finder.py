"""Weighing each possible grouping of the rows, and joining those that count."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from genesift.arrays import Matrix
from genesift.data.groups import partitions
from genesift.data.groups.copies import find_copies
from genesift.data.groups.likeness import MANY, are_alike
from genesift.data.groups.names import (
    barcode_patients,
    names_clusters,
    names_subjects,
    stems,
)
from genesift.data.groups.sketch import Sketch

COPIES = "copies and near copies"


@dataclass(frozen=True, eq=False)
class Groups:
    """Sets of rows that must stay on one side of every split.

    Attributes
    ----------
    codes : ndarray of shape (n_rows,)
        Each row's group, numbered from 0.
    sources : tuple of str
        What joins the rows, in words, such as ``"column 'PatientID'"``.
    subjects : ndarray of shape (n_rows,), or None
        As `codes`, but from columns and ids alone. None if the groups are merely copies.
    columns : tuple
        The columns whose values are among the sources.
    """

    codes: np.ndarray
    sources: tuple[str, ...]
    subjects: np.ndarray | None = None
    columns: tuple[Any, ...] = ()

    @classmethod
    def given(cls, column: Any, name: Any = None) -> "Groups":
        """The groups that a user named: one value for each row, from the column `name`."""
        codes = partitions.partition(np.asarray(column), sort=True)
        if name is None:
            return cls(codes, ("the given groups",), codes)
        return cls(codes, (_column(name),), codes, (name,))

    @property
    def count(self) -> int:
        return partitions.count(self.codes)

    @property
    def description(self) -> str:
        """As in "30 groups, by column 'PatientID'"."""
        return f"{self.count:,} groups, by {' and by '.join(self.sources)}"


@dataclass(frozen=True, eq=False)
class _Candidate:
    codes: np.ndarray
    source: str
    column: Any = None
    is_named: bool = False


def find_groups(
    values: Matrix, codes: np.ndarray, ids: Any = None, notes: pd.DataFrame | None = None
) -> Groups | None:
    """Find repeated subjects, and rows that are copies or near copies.

    A column of `notes`, or a stem of the ids, counts if its name says that it holds subjects, or
    if it has many values and rows that share one are far more alike than others of their class.
    Time and memory grow at most in proportion to the table.

    Parameters
    ----------
    values : ndarray or CSR array of shape (n_rows, n_features)
        The features, as floats. NaN is a gap.
    codes : ndarray of shape (n_rows,)
        Each row's class, numbered from 0.
    ids : sequence of length n_rows, optional
        The rows' names.
    notes : DataFrame of n_rows rows, optional
        The columns that are not features, without the label.

    Returns
    -------
    Groups or None
        All groupings that count, joined; None if every row stands alone.
    """
    sketch = Sketch(values, np.asarray(codes))
    candidates = [c for c in _candidates(ids, notes) if partitions.has_repeats(c.codes)]
    # Finest first, so that a subject's age or ward is not credited with the subject's likeness.
    candidates.sort(key=lambda c: (not c.is_named, -partitions.count(c.codes)))
    subjects, counted = np.arange(len(codes)), []
    for candidate in candidates:
        if _counts(candidate, subjects, sketch):
            subjects = partitions.joined(subjects, candidate.codes)
            counted.append(candidate)
    groups, sources = subjects, [candidate.source for candidate in counted]
    if not partitions.is_nested(copies := find_copies(sketch, bool(counted)), subjects):
        groups, sources = partitions.joined(subjects, copies), [*sources, COPIES]
    if not sources:
        return None
    columns = tuple(c.column for c in counted if c.column is not None)
    return Groups(groups, tuple(dict.fromkeys(sources)), subjects if counted else None, columns)


def _column(name: Any) -> str:
    return f"column {str(name)!r}"


def _candidates(ids: Any, notes: pd.DataFrame | None) -> Iterator[_Candidate]:
    if ids is not None and not isinstance(ids, pd.RangeIndex):
        name, text = (
            getattr(ids, "name", None),
            pd.Series(pd.Index(ids).to_flat_index()).astype(str),
        )
        yield _Candidate(partitions.partition(text), "repeated ids", None, names_subjects(name))
        yield from _parts(text, "the ids")
    for name, column in () if notes is None else notes.items():
        if names_clusters(name):
            continue
        is_named, is_text = names_subjects(name), column.dtype.kind not in "biufmM"
        if is_named or is_text:
            text = column.astype(str).str.strip()
            column = text.mask(column.isna() | (text == ""))
        yield _Candidate(partitions.partition(column, sort=True), _column(name), name, is_named)
        if is_text and 2 * column.nunique() > len(column):
            yield from _parts(column, _column(name))


def _parts(text: pd.Series, place: str) -> Iterator[_Candidate]:
    if (patients := barcode_patients(text)) is not None:
        yield _Candidate(
            partitions.partition(patients, sort=True), "the barcodes' patients", is_named=True
        )
        return
    for stem in stems(text):
        codes = partitions.partition(stem.mask(stem == ""), sort=True)
        yield _Candidate(codes, f"the stems of {place}")


def _counts(candidate: _Candidate, known: np.ndarray, sketch: Sketch) -> bool:
    """Whether a candidate adds to the `known` groups."""
    codes = candidate.codes
    if partitions.is_nested(codes, known):
        return False
    if candidate.is_named:
        # A column called `case` may tell cases from controls.
        is_label = partitions.is_nested(sketch.codes, codes)
        return partitions.count(codes) > 2 and not is_label
    # Two groupings that cross, such as patients and visits, would join all rows.
    fewest = min(MANY, partitions.count(codes))
    return (
        are_alike(codes, partitions.first_rows(known), sketch)
        and partitions.count(partitions.joined(known, codes)) >= fewest
    )
