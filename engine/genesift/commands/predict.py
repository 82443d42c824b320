"""From a results folder and new rows to their classes."""

from dataclasses import replace
from pathlib import Path

import pandas as pd

from genesift.data.dataset import Dataset
from genesift.data.reading import read_dataset
from genesift.device import DeviceChoice, resolve_device
from genesift.io.files import require_distinct
from genesift.io.names import plain_ids
from genesift.io.streams import blaming
from genesift.io.tables.writing import write_table
from genesift.library.loading import load
from genesift.options.data import Columns, NewRows


def predict_table(
    folder: Path,
    path: Path,
    out: Path,
    rows: NewRows,
    *,
    model: str | None = None,
    device: DeviceChoice = "auto",
) -> pd.DataFrame:
    """Write each row's class and probabilities, from the winning model unless one is named."""
    resolve_device(device)
    saved = load(folder)
    features = saved.model_named(model).intake.wanted.names
    columns = Columns(**vars(rows), label=saved.summary()["settings"]["label"])
    data = read_new_rows(path, columns, features)
    require_distinct(out, data.files.values())
    with blaming(path):
        calls = saved.calls(data, model=model, scale=rows.scale, device=device)
    write_table(calls.reset_index(names="id"), out)
    return calls


def read_new_rows(path: Path, columns: Columns, features: pd.Index) -> Dataset:
    """Read every row, from a table that has a model's `features` in its columns or in its rows."""
    data = read_dataset(path, columns, labelled=False)
    if columns.layout.features_in_rows or path.suffix.lower() == ".h5ad":
        return data
    wanted = plain_ids(features)
    if plain_ids(data.names).isin(wanted).any():
        return data
    notes = [data.samples.index, *(column for _, column in data.samples.items())]
    if not any(plain_ids(column.astype(str)).isin(wanted).any() for column in notes):
        return data
    turned = replace(columns, layout=replace(columns.layout, features_in_rows=True))
    return read_dataset(path, turned, labelled=False)
