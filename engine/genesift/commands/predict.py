"""From a results folder and new rows to their classes."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from genesift.data.dataset import Dataset
from genesift.data.reading import read_dataset
from genesift.device import DeviceChoice, resolve_device
from genesift.errors import InputError, require_choice
from genesift.io.files import require_distinct
from genesift.io.names import plain_ids
from genesift.io.streams import blaming
from genesift.io.tables.frames import write_tsv
from genesift.models.fitted import Fitted
from genesift.options.data import Columns, NewRows
from genesift.results.summary import read_summary

if TYPE_CHECKING:
    from genesift.studies.cnn.model import HeatmapModel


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
    summary = read_summary(folder)
    saved = load_model(folder, summary, model)
    columns = Columns(**vars(rows), label=summary["settings"]["label"])
    data = read_new_rows(path, columns, saved.intake.wanted.names)
    require_distinct(out, data.files.values())
    with blaming(path):
        inputs = saved.intake.take(data, scale=rows.scale)
    calls = _calls(data.samples.index, saved.classes, saved.probabilities(inputs, device))
    write_tsv(calls, out)
    return calls


def load_model(folder: Path, summary: dict[str, Any], name: str | None) -> Fitted | HeatmapModel:
    """A results folder's model of this name, by default the winner."""
    if summary["study"] == "cnn":
        from genesift.studies.cnn.model import HeatmapModel

        require_choice("model", name or "cnn", ["cnn"])
        return HeatmapModel.load(folder / "cnn.h5")
    if summary["study"] != "sweep":
        raise InputError(f"{folder}: the {summary['study']} study keeps no model to predict with")
    name = name or summary["winner"]["model"]
    require_choice("model", name, summary["models"])
    return Fitted.load(folder / "models" / f"{name}.h5")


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


def _calls(ids: pd.Index, classes: np.ndarray, scores: np.ndarray) -> pd.DataFrame:
    per_class = {f"probability_{name}": scores[:, code] for code, name in enumerate(classes)}
    called = {"class": classes[scores.argmax(1)], "probability": scores.max(1)}
    return pd.DataFrame({"id": ids, **called, **per_class})
