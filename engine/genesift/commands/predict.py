"""From a results folder and new rows to their classes."""

from pathlib import Path

import numpy as np
import pandas as pd

from genesift.device import DeviceChoice, resolve_device
from genesift.errors import InputError, require_choice
from genesift.io.files import require_writable
from genesift.io.streams import blaming, require_distinct
from genesift.io.tables.frames import write_tsv
from genesift.io.tables.labelled import read_table
from genesift.models.fitted import Fitted
from genesift.options.reading import AUTOMATIC, Layout
from genesift.results.summary import read_summary


def predict_table(
    folder: Path,
    path: Path,
    out: Path,
    *,
    model: str | None = None,
    layout: Layout = AUTOMATIC,
    device: DeviceChoice = "auto",
) -> pd.DataFrame:
    """Write each row's class and probabilities, from the winning model unless one is named.

    For the `cnn` study, `path` holds genes × samples as in training.
    """
    resolve_device(device)
    require_writable(out)
    require_distinct(out, [path])
    summary = read_summary(folder)
    if summary["study"] == "sweep":
        model = model or summary["winner"]["model"]
        require_choice("model", model, summary["models"])
        calls = _sweep_calls(folder, model, path, summary["settings"]["label"], layout, device)
    elif summary["study"] == "cnn":
        from genesift.commands.cnn import predict_samples

        require_choice("model", model or "cnn", ["cnn"])
        scores = predict_samples(folder, path, layout=layout, device=device)
        calls = _calls(scores.index, scores.columns.to_numpy(), scores.to_numpy())
    else:
        raise InputError(f"{folder}: the {summary['study']} study keeps no model to predict with")
    write_tsv(calls, out)
    return calls


def _sweep_calls(
    folder: Path, model: str, path: Path, label: str, layout: Layout, device: DeviceChoice
) -> pd.DataFrame:
    fitted = Fitted.load(folder / "models" / f"{model}.h5")
    table = read_table(path, label=label, labelled=False, layout=layout)
    with blaming(path):
        chosen = table.values[:, fitted.locate(table.features.index)]
    return _calls(table.rows.index, fitted.classes, fitted.probabilities(chosen, device))


def _calls(ids: pd.Index, classes: np.ndarray, scores: np.ndarray) -> pd.DataFrame:
    per_class = {f"probability_{name}": scores[:, code] for code, name in enumerate(classes)}
    called = {"class": classes[scores.argmax(1)], "probability": scores.max(1)}
    return pd.DataFrame({"id": ids, **called, **per_class})
