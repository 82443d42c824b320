"""A labelled cohort as saved models see it: its classes, its groups, and rows that they know."""

from dataclasses import dataclass, replace
from os import PathLike
from typing import Any

import numpy as np
import pandas as pd

from genesift.arrays import from_device
from genesift.data.dataset import Dataset
from genesift.data.groups import Groups, find_groups
from genesift.data.interpreting import NO_GROUPS
from genesift.data.labels import find_label, find_name, read_classes
from genesift.data.memory import as_new_rows, paired
from genesift.errors import InputError, listing, unknown
from genesift.notices import Notices

log = Notices(__name__)


@dataclass(frozen=True, eq=False)
class Cohort:
    """Rows to validate on.

    Attributes
    ----------
    data : Dataset
    given : Series
        Each row's class as the cohort spells it, or a gap.
    classes : ndarray of shape (n_classes,)
        The model's.
    truth : ndarray of shape (n_rows,)
        Each row's code among those, or -1 if it is not to be scored.
    groups : Groups or None
    n_trained : int or None
        How many rows the model was trained on, if that is known.
    """

    data: Dataset
    given: pd.Series
    classes: np.ndarray
    truth: np.ndarray
    groups: Groups | None
    n_trained: int | None = None

    @property
    def scored(self) -> np.ndarray:
        """The positions of the rows to score."""
        return np.flatnonzero(self.truth >= 0)

    @property
    def unknown_classes(self) -> dict[Any, int]:
        """The number of rows in each class that the model has never seen."""
        unknown = self.given[_codes(self.given, self.classes) < 0]
        return unknown.dropna().astype(str).value_counts().to_dict()

    def without(self, is_trained: np.ndarray | None, may_skip: bool) -> "Cohort":
        """Refuse the rows that a model was trained on, or if allowed, take them out."""
        if is_trained is None:
            return self
        truth = np.where(is_trained, -1, self.truth)
        if is_trained.any():
            found = (
                f"the model was trained on {is_trained.sum():,} of these {len(truth):,} rows, or "
                f"on rows with the same values ({listing(self.data.samples.index[is_trained])})"
            )
            if (truth < 0).all():
                raise InputError(f"{found}; a validation needs new rows")
            if not may_skip:
                raise InputError(
                    f"{found}, which would flatter it; remove them, or pass --skip-trained"
                )
            log.warning(f"{found}; they are not scored")
        return replace(self, truth=truth, n_trained=int(is_trained.sum()))

    def account(self) -> dict[str, Any]:
        """What was scored and what was not, for a summary."""
        counts = np.bincount(self.truth[self.scored], minlength=len(self.classes)).tolist()
        return {
            "rows": len(self.scored),
            "classes": dict(zip(map(str, self.classes), counts, strict=True)),
            "groups": self.groups and self.groups.count,
            "unknown_classes": self.unknown_classes,
            "unlabelled": int(self.given.isna().sum()),
            "trained_on": self.n_trained,
        }


def as_rows(X: Any) -> Any:
    """A `Dataset` if the columns of `X` have names; else `X`, to be matched by position."""
    X = from_device(X)
    if isinstance(X, str | PathLike):
        raise InputError(
            f"expected data, not a path; use genesift.read({str(X)!r}, labelled=False)"
        )
    return as_new_rows(X) if isinstance(X, pd.DataFrame) or hasattr(X, "obs") else X


def as_cohort(X: Any, y: Any, groups: Any, classes: np.ndarray, trained_label: Any) -> Cohort:
    """Check the data of `validate`.

    Parameters
    ----------
    X
        From `as_rows`.
    y, groups
        As `validate` takes them.
    classes : ndarray of shape (n_classes,)
        The model's.
    trained_label : str or None
        The column that held them in training, which is the first that is looked for.
    """
    data, y, has_names = as_new_rows(X), from_device(y), isinstance(X, Dataset)
    ids, columns = data.samples.index, data.samples.columns.append(data.names)

    def per_row(values: Any, kind: str) -> pd.Series:
        if not isinstance(values, str):
            return pd.Series(paired(values, ids if has_names else len(ids), kind), ids, name=kind)
        if (name := find_name(values, columns)) is None:
            raise InputError(unknown("column", values, columns))
        return data.samples[name] if name in data.samples else _feature(data, name)

    if y is None:
        y = data.label or (trained_label and find_name(trained_label, columns))
        y = str(y or find_label(columns, None, required=True))
    given = read_classes(per_row(y, "label"))
    truth = _codes(given, classes)
    if (truth < 0).all():
        found = listing(given.dropna().unique()) or "empty"
        raise InputError(
            f"column {str(given.name)!r} is {found}, but the model knows {listing(classes)}; "
            "rename the classes, or name another column with --label"
        )
    if groups is None and not data.record:
        notes = data.samples.drop(columns=[given.name], errors="ignore")
        groups = data.groups or find_groups(data.values, pd.factorize(truth)[0], ids, notes)
    elif groups is None or (isinstance(groups, str) and groups.lower() == NO_GROUPS):
        groups = None
    else:
        column = per_row(groups, "group")
        groups = Groups.given(column, column.name)
    cohort = Cohort(data, given, classes, truth, groups)
    _announce(cohort)
    return cohort


def _feature(data: Dataset, name: Any) -> pd.Series:
    column = data.values[:, [data.names.get_loc(name)]]
    return pd.Series(column @ np.ones(1), data.samples.index, name=name)


def _codes(given: pd.Series, classes: np.ndarray) -> np.ndarray:
    """Classes are matched as text, and failing that without regard to case and spacing."""
    known = pd.Index(read_classes(pd.Series(classes)).astype(object).fillna(pd.Series(classes)))
    known, (codes, distinct) = known.map(str), pd.factorize(given)
    spelt = [find_name(str(name), known) for name in distinct]
    return np.append(known.get_indexer(pd.Index(spelt, dtype=object)), -1)[codes]


def _announce(cohort: Cohort) -> None:
    classes = cohort.classes
    if unknown_classes := cohort.unknown_classes:
        log.warning(
            f"the model does not know class {listing(unknown_classes, most=20)}; those rows "
            f"({sum(unknown_classes.values()):,}) get a call, but are not scored"
        )
    if n_blank := int(cohort.given.isna().sum()):
        log.warning(f"rows with no label ({n_blank:,}) get a call, but are not scored")
    if len(absent := np.setdiff1d(np.arange(len(classes)), cohort.truth)):
        log.warning(f"the cohort has no rows of class {listing(classes[absent], most=20)}")
    if cohort.groups is not None:
        log.info(f"{cohort.groups.description}; the intervals draw each whole")
