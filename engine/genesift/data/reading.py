"""A `Dataset` from files."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from genesift.data.columns import IDS, split_table
from genesift.data.dataset import Dataset, among
from genesift.data.draft import Draft
from genesift.data.expression import drop_unusable_genes
from genesift.data.interpreting import UNLABELLED, Roles, clean_label, interpret
from genesift.data.labels import find_label, find_name, read_classes
from genesift.errors import InputError, unknown
from genesift.host import entry_point
from genesift.io.names import ID_NAME, report_dates
from genesift.io.source import Source, read_source
from genesift.io.streams import blaming
from genesift.io.tables.columns import is_plain, number_like
from genesift.options.data import Columns, Scaled
from genesift.options.reading import with_layout
from genesift.progress import Progress


@entry_point
def read(
    path: str | Path,
    *,
    labelled: bool | None = None,
    threads: int | None = None,
    progress: Progress | None = None,
    **options: Any,
) -> Dataset:
    """Read data as the commands do.

    Parameters
    ----------
    path : str or Path
        A table with a row for each sample, an `.h5ad` file, or genes × samples: a file, a folder
        with a file for each sample, a GEO file or a GDC download.
    labelled : bool, optional
        False reads rows to predict from: none is left out, and no label is needed. By default
        the label is used if there is one.
    threads : int, optional
        The most cores to use.
    progress : callable, optional
        As for `ifs`.
    **options
        The commands' options, with underscores: `samples`, `clinical`, `layer`, `label`, `groups`,
        `keep` and `scale`, and those of the layout, such as `ignore` and `features_in_rows`.

    Returns
    -------
    Dataset
        Every function and estimator takes it in place of `X` and `y`.
    """
    columns = with_layout(Columns, options)
    data = read_dataset(Path(path).expanduser(), columns, labelled=labelled)
    if labelled is not False:
        data.announce()
    return data


def read_dataset(path: Path, columns: Columns, *, labelled: bool | None = True) -> Dataset:
    """`read`, with its options as one object. Errors name the file."""
    training, unlabelled = labelled is not False, [0]

    def has_label(rows: pd.DataFrame) -> np.ndarray:
        label = find_label(rows.columns, columns.label, required=False)
        known = np.ones(len(rows), bool) if label is None else read_classes(rows[label]).notna()
        if not known.any():
            raise InputError(f"{path}: no row has a {label!r}; if it holds genes, encode --labels")
        unlabelled[0] = int(np.sum(~known))
        return np.asarray(known)

    source = read_source(
        path,
        samples=columns.samples,
        clinical=columns.clinical,
        layer=columns.layer,
        layout=columns.layout,
        labels=[name for name in (columns.label, columns.groups) if name is not None],
        keep_rows=has_label if training and columns.samples is None else None,
    )
    return dataset_of(source, columns, path, labelled=labelled, n_unread=unlabelled[0])


def dataset_of(
    source: Source, columns: Columns, path: Path, *, labelled: bool | None, n_unread: int = 0
) -> Dataset:
    """Interpret what was read from `path`, where `n_unread` rows with no label were skipped."""
    training = labelled is not False
    meaning = replace(
        columns, label=columns.label or source.label, groups=columns.groups or source.groups
    )
    if columns.scale == "auto" and source.scale is not None:
        meaning = replace(meaning, scale=Scaled.of({"scale": source.scale}).scale)
    with blaming(path):
        if source.values is None:
            draft, roles = _from_table(source, meaning, labelled, path)
        else:
            draft, roles = _from_matrix(source, meaning, labelled)
        if n_unread:
            draft.rows_left_out[UNLABELLED] = n_unread
        if roles.label is not None:
            described = source.values is not None and path.suffix.lower() != ".h5ad"
            clean_label(draft, roles.label, described=described, strict=training)
        data = interpret(draft, roles, meaning, training=training, encoded=bool(source.record))
    positive = source.positive if data.label == source.label else None
    data = replace(data, positive=positive, files=source.files, record=source.record)
    data = replace(data, network=among(source.network, data.row_positions))
    return _named_by_counter(data)


def _from_table(
    source: Source, meaning: Columns, labelled: bool | None, path: Path
) -> tuple[Draft, Roles]:
    table = source.rows
    if table.empty:
        raise InputError("has no rows")
    roles = Roles.among(table.columns, meaning, labelled=labelled)
    chosen = _chosen_ids(table, meaning.layout.id_column)
    notes = [*roles.taken, *source.described, *chosen]
    first = table.iloc[:, 0]
    stands_apart = table.shape[1] > 2 and table.columns[1] == roles.label and len(table) >= 5
    is_number = stands_apart and first.dtype.kind in "iu" and _identifies(first)
    if is_number and first.name not in (*notes, *roles.keep):
        notes.append(first.name)
    table = table.set_axis(pd.RangeIndex(1, len(table) + 1, name="row"))
    if (row_id := next(iter(chosen), None) or _row_ids(table, roles)) is not None:
        table.index = pd.Index(table[row_id].astype(str), name=row_id)
        report_dates(table.index, path)
        notes.append(row_id)

    draft = split_table(table, notes, roles.keep, strict=labelled is not False)
    if is_number and first.name in notes and first.name not in (*roles.taken, *roles.keep, *chosen):
        draft.left_out.append((first.name, IDS))
    if row_id in (*roles.taken, *roles.keep):
        draft.samples = draft.samples.rename_axis(None)
    elif row_id is not None:
        draft.samples = draft.samples.drop(columns=row_id)
    return draft, roles


def _from_matrix(source: Source, meaning: Columns, labelled: bool | None) -> tuple[Draft, Roles]:
    assert source.values is not None
    draft = Draft.of(source.values, source.features, source.rows)
    if 0 in source.values.shape:
        raise InputError(f"is empty: its shape is {source.values.shape}")
    if not source.record:
        drop_unusable_genes(draft)
    return draft, Roles.among(source.rows.columns, meaning, labelled=labelled, genes=draft.names)


def _chosen_ids(table: pd.DataFrame, name: str | None) -> list[str]:
    if name is None:
        return []
    if (found := find_name(name, table.columns)) is None:
        raise InputError(unknown("column", name, table.columns))
    if not _identifies(table[found]):
        raise InputError(f"the ids in column {found!r} must be present and distinct")
    return [str(found)]


def _row_ids(table: pd.DataFrame, roles: Roles) -> str | None:
    """A first column of text that names the rows, else the first such that is called an id."""
    first = table.iloc[:, 0]
    is_text = first.dtype.kind == "O" and number_like(first).mean() < 0.5
    names = [*([first.name] if is_text else []), *filter(ID_NAME.fullmatch, table.columns.tolist())]
    return next((name for name in names if name != roles.label and _identifies(table[name])), None)


def _named_by_counter(data: Dataset) -> Dataset:
    """Rows that have no names take them from the first counter that was found."""
    if data.samples.index.name == "row" and data.samples.index.dtype.kind == "i":
        for name in data.left_out.index[data.left_out == IDS]:
            if _identifies(data.samples[name]):
                ids = pd.Index(data.samples[name].astype(str).to_numpy())
                return replace(data, samples=data.samples.set_axis(ids))
    return data


def _identifies(column: pd.Series) -> bool:
    return is_plain(column) and column.is_unique and not column.hasnans
