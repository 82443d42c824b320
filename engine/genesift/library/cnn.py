"""The heatmap study, and its result."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from genesift.data.memory import from_expression
from genesift.device import Device, DeviceChoice
from genesift.host import entry_point
from genesift.io.arrays import write_arrays
from genesift.library.described import table_files
from genesift.library.predicting import Predicting
from genesift.library.result import Origin
from genesift.models.neural.programs import network_device
from genesift.notices import collecting
from genesift.options.base import Seeded, as_plain
from genesift.options.cnn import Cnn
from genesift.progress import Progress, silent, tracking
from genesift.studies.cnn.heatmaps import draw
from genesift.studies.cnn.model import HeatmapModel
from genesift.studies.cnn.study import CnnFindings, heatmap_study

_EXAMPLES_PER_CLASS = 4


@dataclass(frozen=True, eq=False, repr=False)
class CnnResult(CnnFindings, Predicting):
    """What `cnn` returns: the findings of `CnnFindings`, with the methods of every result.

    Attributes
    ----------
    held_out, model, cells, data
        See `CnnFindings`.
    device : {"cpu", "gpu"}
        Where the network was trained.
    """

    study = "cnn"

    origin: Origin
    device: Device

    @property
    def fitted(self) -> dict[str, HeatmapModel]:
        return {"cnn": self.model}

    def _findings(self) -> dict[str, Any]:
        held_out, data, heatmaps = self.held_out, self.data, self.model.heatmaps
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
            "device": {"pca": self.device, "cnn": self.device, "logistic": "cpu"},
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

    def _write(self, folder: Path) -> None:
        from genesift.io.tables.writing import write_table

        self.held_out.write(folder)
        self.model.save(folder / "cnn.h5")
        dropped = self.data.left_out.rename_axis("gene").reset_index(name="reason")
        write_table(dropped, folder / "dropped.tsv")
        write_table(self.loadings(), folder / "loadings.tsv")
        self._write_heatmaps(folder / "heatmaps.h5")

    def _write_heatmaps(self, path: Path) -> None:
        labels, heatmaps = self.held_out.labels, self.model.heatmaps
        members = [np.flatnonzero(labels.codes == code) for code in range(len(labels.classes))]
        shown = np.concatenate([rows[:_EXAMPLES_PER_CLASS] for rows in members])
        arrays = {
            "images": draw(self.cells[shown]),
            "truth": labels.codes[shown],
            "class_means": draw(np.stack([self.cells[rows].mean(axis=0) for rows in members])),
            "explained": heatmaps.components.explained,
        }
        details = {
            "samples": self.held_out.ids[shown].tolist(),
            "classes": labels.classes.tolist(),
            "limit": heatmaps.limit,
        }
        write_arrays(path, "heatmaps", arrays, details)

    def __repr__(self) -> str:
        accuracy = self.held_out.models["cnn"]["balanced_acc"]
        return f"CnnResult({len(self.held_out.ids):,} samples, balanced accuracy {accuracy:.3f})"


@entry_point
def cnn(
    expression: Any,
    samples: Any = None,
    options: Cnn | None = None,
    *,
    device: DeviceChoice = "auto",
    seed: int = 0,
    threads: int | None = None,
    progress: Progress | None = silent,
) -> CnnResult:
    """Classify samples from heatmaps, over repeated splits into training and test.

    Parameters
    ----------
    expression : Dataset, or data frame of shape (n_genes, n_samples)
    samples : data frame
        Names the samples in its index or in a column. A `Dataset` has its own, so `options` may
        follow it directly. Samples with no label are left out.
    options : Cnn, optional
    device : {"auto", "cpu", "gpu"}
    seed : int
    threads : int, optional
    progress : callable

    Returns
    -------
    CnnResult
    """
    if isinstance(samples, Cnn):
        samples, options = None, samples
    options = options or Cnn()
    where, seed = network_device(device), Seeded(seed=seed).seed
    with collecting() as notices, tracking(progress, {"heatmaps": 1, "training": 6}) as report:
        data = from_expression(expression, samples, options)
        settings = {**as_plain(options), "label": str(data.label), "seed": seed}
        origin = Origin.of(table_files(data, "expression"), notices, settings=settings)
        found = heatmap_study(data, options, where, seed, report)
    return CnnResult(**vars(found), origin=origin, device=where)
