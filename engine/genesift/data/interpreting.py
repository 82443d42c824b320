"""Deciding what each column is, and what the values are."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from genesift.arrays import as_labels, column_blocks, is_sparse, stored
from genesift.data.columns import IDS, keep_column
from genesift.data.counters import find_counters
from genesift.data.dataset import Dataset
from genesift.data.draft import Draft
from genesift.data.groups import Groups, find_groups, subject_columns
from genesift.data.kinds import detect_scale
from genesift.data.labels import find_label, find_name, label_copies, read_classes
from genesift.data.preparation import gap_columns
from genesift.errors import InputError, listing, unknown
from genesift.io.tables.columns import LABEL_NAMES, require_one_spelling
from genesift.options.data import Meaning, Scale

NO_GROUPS = "none"
UNLABELLED = "with no label"


@dataclass(frozen=True)
class Roles:
    """The columns that the options name, as the data spell them."""

    label: Any
    groups: Any
    keep: tuple[Any, ...]
    problems: tuple[str, ...]

    @classmethod
    def among(
        cls, names: pd.Index, meaning: Meaning, *, labelled: bool | None, genes: Any = ()
    ) -> "Roles":
        """Look the options up in `names`, and else among the `genes` of a matrix.

        With `labelled` None, a label is needed only if one is named.
        """
        problems, known = [], names.append(pd.Index(genes)) if len(genes) else names

        def column(name: str) -> Any:
            if (found := find_name(name, known)) is None:
                problems.append(unknown("column", name, names))
            return found

        label, required = None, bool(meaning.label) if labelled is None else labelled
        try:
            label = find_label(known, meaning.label, required=False)
            if label is None:
                label = find_label(names, meaning.label, required=required, is_table=not len(genes))
        except InputError as error:
            problems.append(str(error))
        has_groups = meaning.groups is not None and meaning.groups.lower() != NO_GROUPS
        groups = column(str(meaning.groups)) if has_groups else None
        keep = [name for name in map(column, meaning.keep) if name is not None]
        if label is not None and label in keep:
            problems.append(f"--keep {label}: the label cannot be a feature")
        return cls(label, groups, tuple(dict.fromkeys(keep)), tuple(problems))

    @property
    def taken(self) -> list[Any]:
        """The columns that have a role other than a feature's."""
        return [name for name in (self.label, self.groups) if name is not None]


def interpret(
    draft: Draft, roles: Roles, meaning: Meaning, *, training: bool, encoded: bool = False
) -> Dataset:
    """Finish a draft.

    Parameters
    ----------
    draft : Draft
        It is changed.
    roles : Roles
    meaning : Meaning
    training : bool
        Whether anything will be learnt from the data. If not, all rows stay, no groups are
        sought, and it is left to a model to refuse faults in the columns that it uses.
    encoded : bool
        Whether these are encoded genes, whose columns are all features and rows all distinct.

    Returns
    -------
    Dataset
    """
    draft.problems[:0] = roles.problems
    draft.set_aside(np.flatnonzero(draft.names.isin(roles.taken)), None)
    kept = [name for name in roles.keep if name in draft.names]
    if training:
        _check_values(draft)
        # A second column of classes would give the answer away.
        others = [find_name(name, draft.names) for name in LABEL_NAMES]
        _set_aside(draft, np.flatnonzero(draft.names.isin(others)), kept, "another label")
    codes = _classes(draft, roles.label) if training and roles.label is not None else None
    if len(draft.names) and not encoded:
        _set_aside(draft, find_counters(draft.values, codes), kept, IDS)
    if codes is not None and len(draft.names) and not encoded:
        subjects = subject_columns(draft.values, codes, draft.names)
        _set_aside(draft, np.array(subjects, int), kept, IDS)
        _refuse_label_copies(draft, codes, roles.label, kept)
    if (
        roles.groups is not None
        and (blank := read_classes(draft.samples[roles.groups]).isna()).any()
    ):
        draft.problems.append(
            f"row {blank.idxmax()} has no group: column {roles.groups!r} is empty or NA there"
        )
    scale = _scale(draft, meaning, encoded)
    for name in roles.keep:
        if name not in kept and name != roles.label:
            with draft.noting():
                kept += keep_column(draft, name)
    if training and not len(draft.names):
        draft.problems.append("there are no numeric feature columns")
    draft.require_no_problems()

    groups = None
    if roles.groups is not None:
        groups = Groups.given(draft.samples[roles.groups], roles.groups)
    elif training and meaning.groups is None and not encoded:
        notes = draft.samples.drop(columns=[*roles.taken, *roles.keep], errors="ignore")
        codes = np.zeros(len(notes), np.int32) if codes is None else codes
        groups = find_groups(draft.values, codes, notes.index, notes)
    names, reasons = zip(*draft.left_out, strict=True) if draft.left_out else ((), ())
    return Dataset(
        values=draft.values,
        features=draft.features,
        samples=draft.samples,
        label=roles.label,
        groups=groups,
        scale=scale,
        left_out=pd.Series(reasons, pd.Index(names, dtype=object, tupleize_cols=False), object),
        rows_left_out=draft.rows_left_out,
        kept=tuple(kept),
        indicators=draft.indicators,
        positions=np.arange(len(draft.names)),
        row_positions=draft.row_positions,
        columns=draft.names,
    )


def _set_aside(draft: Draft, columns: np.ndarray, kept: list[Any], reason: str) -> None:
    draft.set_aside(columns[~draft.names[columns].isin(kept)], reason)


def _check_values(draft: Draft) -> None:
    """Leave out what is wholly empty, and note each column that holds an infinity."""
    cells = stored(draft.values)
    if np.isfinite([cells.min(initial=0), cells.max(initial=0)]).all():
        return
    if np.isinf(cells).any():
        for span, block in column_blocks(draft.values):
            for column in np.flatnonzero(np.isinf(block).any(axis=0)):
                row = np.isinf(block[:, column]).argmax()
                draft.problems.append(
                    f"row {draft.samples.index[row]}, column {str(draft.names[span][column])!r} "
                    f"holds {block[row, column]}; give a finite number, or leave it empty"
                )
        draft.values = draft.values.copy()
        np.nan_to_num(stored(draft.values), copy=False, nan=np.nan, posinf=np.nan, neginf=np.nan)
    columns = gap_columns(draft.values)
    is_empty = [np.isnan(part).all(axis=0) for _, part in column_blocks(draft.values[:, columns])]
    draft.drop(columns[np.concatenate(is_empty)], "empty")
    if len(draft.names) > 1 and not is_sparse(draft.values):
        draft.drop_rows(np.isnan(draft.values).all(axis=1), "with no values")


def _classes(draft: Draft, label: Any) -> np.ndarray | None:
    """Leave out the rows with no label, and return the others' codes if they can be used."""
    with draft.noting():
        if draft.samples[label].isna().all():
            raise InputError(f"no row has a {label!r}")
        draft.drop_rows(draft.samples[label].isna().to_numpy(), UNLABELLED)
        if isinstance(draft.samples[label].dtype, pd.Int64Dtype):
            draft.samples = draft.samples.astype({label: np.int64})
        return as_labels(draft.samples[label], len(draft.samples)).codes
    return None


def clean_label(draft: Draft, label: Any, *, described: bool = False, strict: bool = True) -> None:
    """Read the column `label` as classes. If `strict`, two spellings of one are a problem."""
    draft.set_aside(np.flatnonzero(draft.names.isin([label])), None)
    draft.samples = draft.samples.copy(deep=False)
    draft.samples[label] = read_classes(draft.samples[label], described=described)
    if strict:
        with draft.noting():
            require_one_spelling(draft.samples[label].dropna())


def _refuse_label_copies(draft: Draft, codes: np.ndarray, label: Any, kept: list[Any]) -> None:
    copies, merges = label_copies(draft.values, codes)
    if len(names := draft.names[copies].difference(kept, sort=False)):
        draft.problems.append(
            f"column {listing(names)} has one value for each class, so it merely recodes the "
            f"label {str(label)!r}; drop it with --ignore, or if it is a true marker, name it "
            "with --keep (in Python: keep=)"
        )
    _set_aside(draft, merges, kept, "follow from the label")


def _scale(draft: Draft, meaning: Meaning, encoded: bool) -> Scale:
    if meaning.scale == "auto":
        return "none" if encoded else detect_scale(draft.values)
    if meaning.scale == "counts" and np.mean(stored(draft.values) < 0) > 0.01:
        draft.problems.append("many values are negative, so they are not counts; check --scale")
    return meaning.scale
