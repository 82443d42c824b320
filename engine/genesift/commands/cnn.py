"""The heatmap study, from files to a results folder, and from that folder to new samples."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from genesift.commands.folders import fill_folder
from genesift.data.reading import read_dataset
from genesift.device import DeviceChoice, resolve_device
from genesift.io.arrays import write_arrays
from genesift.io.tables.frames import write_tsv
from genesift.options.cnn import Cnn, CnnFiles
from genesift.progress import Progress, silent
from genesift.studies.cnn.heatmaps import draw
from genesift.studies.cnn.study import CnnResult, cnn

_MODEL = "cnn.h5"
_EXAMPLES_PER_CLASS = 4


def run_cnn(
    settings: CnnFiles,
    out: Path,
    *,
    device: DeviceChoice = "auto",
    seed: int = 0,
    overwrite: bool = False,
    progress: Progress = silent,
) -> dict[str, Any]:
    """Run the study on the files of `settings`, and return the summary that it writes."""
    resolved = resolve_device(device)
    data = read_dataset(settings.expression, settings)
    options = replace(Cnn.within(settings), label=data.label, keep=())

    def work(folder: Path) -> dict[str, Any]:
        result = cnn(data, options, device=resolved, seed=seed, progress=progress)
        result.held_out.write(folder)
        result.model.save(folder / _MODEL)
        write_tsv(
            data.left_out.rename_axis("gene").reset_index(name="reason"), folder / "dropped.tsv"
        )
        write_tsv(result.loadings(), folder / "loadings.tsv")
        _write_heatmaps(result, folder / "heatmaps.h5")
        return {
            **_summarize(result),
            "device": {"pca": resolved, "cnn": resolved, "logistic": "cpu"},
        }

    return fill_folder(out, "cnn", settings, seed, data.files, work, overwrite=overwrite)


def _summarize(result: CnnResult) -> dict[str, Any]:
    held_out, data, heatmaps = result.held_out, result.data, result.model.heatmaps
    dropped = data.left_out.value_counts(sort=False).to_dict()
    classes = held_out.labels.classes.tolist()
    per_split = held_out.by_fold.set_index("model")[["acc", "balanced_acc"]].groupby("model")
    means, deviations = per_split.mean(), per_split.std().fillna(0)
    return {
        "data": {
            **data.account(),
            "genes": {
                "read": len(data.names) + len(data.left_out),
                "kept": len(data.names),
                "dropped": dropped,
            },
            "filtered_genes": len(heatmaps.genes),
            "components": len(heatmaps.components.loadings),
        },
        "splits": len(held_out.folds),
        "positive": None if held_out.positive is None else classes[held_out.positive],
        "models": {
            name: {
                **entry,
                "split_mean": means.loc[name].to_dict(),
                "split_sd": deviations.loc[name].to_dict(),
            }
            for name, entry in held_out.models.items()
        },
    }


def _write_heatmaps(result: CnnResult, path: Path) -> None:
    labels, heatmaps = result.held_out.labels, result.model.heatmaps
    members = [np.flatnonzero(labels.codes == code) for code in range(len(labels.classes))]
    shown = np.concatenate([rows[:_EXAMPLES_PER_CLASS] for rows in members])
    arrays = {
        "images": draw(result.cells[shown]),
        "truth": labels.codes[shown],
        "class_means": draw(np.stack([result.cells[rows].mean(axis=0) for rows in members])),
        "explained": heatmaps.components.explained,
    }
    details = {
        "samples": result.held_out.ids[shown].tolist(),
        "classes": labels.classes.tolist(),
        "limit": heatmaps.limit,
    }
    write_arrays(path, "heatmaps", arrays, details)
