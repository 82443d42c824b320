"""A labelled table: telling its features from its label, groups and identifiers."""

import logging
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from genesift.arrays import Matrix, require_finite
from genesift.errors import InputError, listing
from genesift.io.streams import blaming
from genesift.io.tables.columns import (
    LABEL_NAMES,
    as_classes,
    holds_numbers,
    is_plain,
    number_like,
    require_one_spelling,
)
from genesift.io.tables.frames import ID_NAME, find_column, read_frame, report_dates, require_column
from genesift.options.reading import AUTOMATIC, Layout

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Table:
    values: Matrix
    """Rows × features, all finite."""
    features: pd.DataFrame
    """Indexed by feature name. Encoded terms have `name`, `category` and `size`."""
    rows: pd.DataFrame
    """Indexed by row id (else by number, from 1), with every column that is not a feature."""
    label: str | None
    """The column of `rows` that holds the classes."""
    groups: str | None
    """The column of `rows` that holds the groups."""


def read_table(
    path: Path,
    *,
    label: str | None = None,
    groups: str | None = None,
    labelled: bool = True,
    layout: Layout = AUTOMATIC,
) -> Table:
    """Read a table with one row per sample from text, a spreadsheet, Parquet or `.h5ad`.

    With `labelled`, every row that is returned has a label: rows of an `.h5ad` file without one
    are left out, and in other files they are an error. Otherwise the label is optional.
    """
    path = Path(path)
    with blaming(path):
        read = _read_h5ad if path.suffix.lower() == ".h5ad" else _read_tabular
        table = read(path, label, groups, labelled, layout)
        if 0 in table.values.shape:
            raise InputError(f"is empty: its shape is {table.values.shape}")
        require_finite(table.values, table.rows.index, table.features.index)
        if labelled:
            _require_filled(table.rows[table.label], "label")
            require_one_spelling(table.rows[table.label])
        if table.groups is not None:
            _require_filled(table.rows[table.groups], "group")
    return table


def _roles(
    frame: pd.DataFrame, path: Path, label: str | None, groups: str | None, labelled: bool
) -> tuple[str | None, str | None]:
    """The label and groups columns, as the file spells them."""
    found = find_column(frame, *(LABEL_NAMES if label is None else [label]))
    if labelled and found is None:
        if label is not None:
            require_column(frame, label, path=path)
        raise InputError(
            f"none of the columns ({listing(frame.columns)}) is called 'label' or 'class'; "
            "name one with --label, or check --separator and --features-in-rows"
        )
    return found, None if groups is None else require_column(frame, groups, path=path)


def _read_h5ad(
    path: Path, label: str | None, groups: str | None, labelled: bool, layout: Layout
) -> Table:
    from genesift.io.h5ad import read_axes, read_values

    if layout.features_in_rows:
        raise InputError("--features-in-rows does not apply to .h5ad, whose rows are samples")
    rows, features = read_axes(path)
    label, groups = _roles(rows, path, label, groups, labelled)
    kept = np.ones(len(rows), bool)
    if labelled:
        kept = as_classes(rows[label]).notna().to_numpy()
        if not kept.any():
            raise InputError(f"no row has a {label!r}; encode it with --labels")
        if not kept.all():
            log.info(f"{path}: using the {kept.sum():,} of {len(kept):,} rows that have a label")
    rows, values = rows[kept], read_values(path, kept)
    if label is not None:
        rows = rows.assign(**{label: as_classes(rows[label])})
    if layout.id_column is not None:
        rows = rows.set_axis(rows[require_column(rows, layout.id_column, path=path)].tolist())
    if layout.ignore:
        known = pd.DataFrame(columns=features.index.append(rows.columns))
        ignored = [require_column(known, name, path=path) for name in layout.ignore]
        rows = rows.drop(columns=list(set(ignored) - {label, groups}), errors="ignore")
        if not (wanted := ~features.index.isin(ignored)).all():
            features, values = features[wanted], values[:, wanted]
    if features.index.has_duplicates:
        repeated = features.index[features.index.duplicated()].unique()
        raise InputError(f"repeated feature names: {listing(repeated)}")
    return Table(values, features, rows, label, groups)


def _read_tabular(
    path: Path, label: str | None, groups: str | None, labelled: bool, layout: Layout
) -> Table:
    frame = read_frame(path, layout)
    if frame.empty:
        raise InputError("has no rows")
    label, groups = _roles(frame, path, label, groups, labelled)
    roles = [name for name in (label, groups) if name is not None]
    ids = _id_columns(frame, path, label, layout.id_column)
    row_id = next((name for name in ids if name != label and _identifies(frame[name])), None)
    if row_id is None:
        frame.index = pd.RangeIndex(1, len(frame) + 1, name="row")
    else:
        frame.index = pd.Index(frame[row_id].astype(str), name=None if row_id in roles else row_id)
        report_dates(frame.index, path)

    # A second column of classes would give the answer away.
    named = {*roles, *ids, *(find_column(frame, name) for name in LABEL_NAMES)}
    is_feature = ~frame.columns.isin(named)
    is_text = np.array([kind.kind not in "biuf" for kind in frame.dtypes])
    for column in np.flatnonzero(is_feature & is_text):
        is_feature[column] = holds_numbers(frame.iloc[:, column])
    rows = frame.loc[:, ~is_feature]
    if others := [name for name in rows.columns if name not in (*roles, row_id)]:
        log.info("%s: not used as features: %s", path, listing(others, most=10))
    if row_id is not None and row_id not in roles:
        rows = rows.drop(columns=row_id)
    if label is not None:
        rows = rows.assign(**{label: as_classes(rows[label])})

    features = pd.DataFrame(index=frame.columns[is_feature].rename("feature"))
    return Table(_as_values(frame, np.flatnonzero(is_feature)), features, rows, label, groups)


def _as_values(frame: pd.DataFrame, columns: np.ndarray) -> np.ndarray:
    if len(columns) == 0:
        raise InputError("has no numeric feature columns")
    # Features usually stand side by side, and a slice saves a copy.
    span = slice(columns[0], columns[-1] + 1)
    numbers = frame.iloc[:, span if span.stop - span.start == len(columns) else columns]
    is_single = all(kind == np.float32 for kind in numbers.dtypes)
    values = numbers.to_numpy(np.float32 if is_single else np.float64)
    return np.require(values, requirements=["C", "W"])


def _id_columns(
    frame: pd.DataFrame, path: Path, label: str | None, id_column: str | None
) -> list[str]:
    """Columns that name or number the rows, the likeliest first."""
    ids = list(filter(ID_NAME.fullmatch, frame.columns.tolist()))
    first = frame.iloc[:, 0]
    if first.dtype.kind in "iu" and len(first) >= 5 and _identifies(first):
        is_counter = first.max() - first.min() == len(first) - 1
        is_counter &= len(first) >= 10 or first.is_monotonic_increasing
        stands_apart = frame.shape[1] > 2 and frame.columns[1] == label
        if is_counter or stands_apart:
            ids.append(first.name)
    elif first.dtype.kind == "O" and _identifies(first) and number_like(first).mean() < 0.5:
        ids.insert(0, first.name)
    if id_column is not None:
        chosen = require_column(frame, id_column, path=path)
        if not _identifies(frame[chosen]):
            raise InputError(f"the ids in column {chosen!r} must be present and distinct")
        ids.insert(0, chosen)
    return ids


def _identifies(column: pd.Series) -> bool:
    return is_plain(column) and column.is_unique and not column.hasnans


def _require_filled(column: pd.Series, role: str) -> None:
    if column.hasnans:
        row = column.index[column.isna()][0]
        raise InputError(f"row {row} has no {role}: column {column.name!r} is empty or NA there")
