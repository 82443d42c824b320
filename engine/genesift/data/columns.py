"""Telling a table's numbers from its text and its ids, and making indicators of text."""

from collections.abc import Collection
from typing import Any

import numpy as np
import pandas as pd

from genesift.data.draft import Draft
from genesift.data.labels import read_classes
from genesift.errors import InputError, listing
from genesift.io.names import ID_NAME, MISSING
from genesift.io.tables.columns import holds_numbers, is_plain, number_like

IDS = "ids or counters"
MOST_INDICATORS = 100


def split_table(
    table: pd.DataFrame, roles: Collection[Any], keep: Collection[Any], *, strict: bool
) -> Draft:
    """Make a matrix of a table's numeric columns.

    Parameters
    ----------
    table : DataFrame
        A row for each sample.
    roles : collection
        Columns that are known to be no features, such as the label.
    keep : collection
        Columns that are features even if they are named as ids.
    strict : bool
        Whether text among numbers is a problem. Otherwise the column counts as text.

    Returns
    -------
    Draft
    """
    names, problems = table.columns, []
    if names.has_duplicates:
        raise InputError(f"repeated feature names: {listing(names[names.duplicated()].unique())}")
    has_role = names.isin(list(roles))
    is_id = np.array([is_id_name(str(name)) for name in names.tolist()], bool)
    is_id &= ~has_role & ~names.isin(list(keep))
    is_feature = ~has_role & ~is_id
    is_text = np.array([kind.kind not in "biuf" for kind in table.dtypes.tolist()], bool)
    converted: dict[int, np.ndarray | None] = {}
    for column in np.flatnonzero(is_feature & is_text).tolist():
        try:
            converted[column] = as_numbers(table.iloc[:, column])
        except InputError as error:
            converted[column] = None
            if strict and names[column] not in keep:
                problems.append(str(error))
        is_feature[column] = converted[column] is not None

    columns = np.flatnonzero(is_feature)
    features = pd.DataFrame(index=names[columns].to_flat_index().rename("feature"))
    values = _matrix(table, columns, converted)
    draft = Draft(values, features, table.loc[:, ~is_feature], columns, table_columns=names)
    draft.problems = problems
    draft.left_out += [(name, IDS) for name in names[is_id]]
    draft.left_out += [(name, "text") for name in names[~is_feature & ~has_role & ~is_id]]
    return draft


def is_id_name(name: str) -> bool:
    """Whether a column's name announces ids."""
    # Probes and genes are mostly numbered, which spares a wide table the slower test.
    is_numbered = name[-1:].isdigit() and name[0] not in "uU.#"
    return not is_numbered and bool(ID_NAME.fullmatch(name))


def _matrix(table: pd.DataFrame, columns: np.ndarray, converted: dict[int, Any]) -> np.ndarray:
    if not len(columns):
        return np.empty((len(table), 0))
    table = table.copy(deep=False)
    for column, numbers in converted.items():
        if numbers is not None:
            table.isetitem(column, numbers)
    # Features usually stand side by side, and a slice saves a copy.
    span = slice(columns[0], columns[-1] + 1)
    numbers = table.iloc[:, span if span.stop - span.start == len(columns) else columns]
    kinds = set(numbers.dtypes.tolist())
    if all(isinstance(kind, np.dtype) for kind in kinds):
        values = numbers.to_numpy(np.result_type(np.float32, *kinds))
    else:
        values = numbers.to_numpy(np.float64, na_value=np.nan)
    return np.require(values, requirements=["C", "W"])


def as_numbers(column: pd.Series) -> np.ndarray | None:
    """A column as floats, or None if it is text. Some text among numbers is an `InputError`."""
    if column.dtype.kind in "biuf":
        return column.to_numpy(np.float64, na_value=np.nan)
    if column.dtype.kind in "mM" or not is_plain(column):
        return None
    cells = column.astype(object)
    cells = cells.mask(cells.isin(MISSING))
    known = cells.dropna()
    if pd.api.types.infer_dtype(known) == "string":
        if known.str.lower().isin(["true", "false"]).all():
            cells = cells.str.lower().map({"true": 1, "false": 0})
        # Codes such as 007 and stages such as 2 and 3a are text, though some look like numbers.
        elif known.str.fullmatch(r"0\d+").any() or not _is_mostly_numbers(known):
            return None
    numbers = pd.to_numeric(cells, errors="coerce")
    # Why else would a reader leave 1.234 as text, than that its point is not the decimal mark?
    is_doubtful = (numbers % 1).any() and not ID_NAME.fullmatch(str(column.name))
    if (numbers.count() == len(known) and not is_doubtful) or holds_numbers(column):
        return numbers.to_numpy(np.float64, na_value=np.nan)
    return None


def _is_mostly_numbers(cells: pd.Series) -> bool:
    return number_like(pd.Series(cells.unique())).mean() >= 0.5


def indicator(column: pd.Series, value: str) -> np.ndarray:
    """One where a text column holds `value`, zero where it holds another, and NaN for a gap."""
    classes = read_classes(column)
    return np.where(classes.isna(), np.nan, classes.astype(str) == value)


def keep_column(draft: Draft, name: Any) -> list[Any]:
    """Make features of a column of `draft.samples`, and return their names."""
    column = draft.samples[name]
    values = sorted(read_classes(column).dropna().astype(str).unique())
    try:
        numbers = as_numbers(column)
    except InputError:
        # A few codes, such as stages, are categories. Many are measurements with a fault.
        if len(values) > min(20, len(column) / 3):
            raise
        numbers = None
    if numbers is not None:
        made = {name: numbers}
    elif len(values) > MOST_INDICATORS:
        raise InputError(
            f"--keep {name}: the column has {len(values):,} values, but at most "
            f"{MOST_INDICATORS} become indicators"
        )
    else:
        made = {f"{name}={value}": indicator(column, value) for value in values}
        draft.indicators |= {f"{name}={value}": (name, value) for value in values}
    if len(taken := draft.names.intersection(list(made))):
        raise InputError(f"--keep {name}: there is already a feature {listing(taken)}")
    given = draft.table_columns
    position = -1 if given is None else given.get_loc(name)
    draft.add(pd.DataFrame(made, range(len(column))), position)
    draft.left_out = [entry for entry in draft.left_out if entry[0] != name]
    return list(made)
