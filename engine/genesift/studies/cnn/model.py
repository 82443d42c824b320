"""A trained heatmap CNN with its preprocessing: predicting, saving and loading."""

from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from flax.traverse_util import flatten_dict, unflatten_dict

from genesift.arrays import Matrix, dense
from genesift.data.depth import Depth
from genesift.data.expression import log_intensities
from genesift.data.gathering import Wanted
from genesift.data.intake import Intake
from genesift.data.memory import from_expression
from genesift.device import DeviceChoice
from genesift.io.arrays import read_arrays, write_arrays
from genesift.models.neural import trainer
from genesift.models.neural.cnn import HeatmapCNN
from genesift.models.neural.programs import network_device
from genesift.options.data import Meaning, Scale, Scaled
from genesift.studies.cnn.heatmaps import Heatmaps, colour_cells
from genesift.studies.cnn.pca import Components


def as_logs(prepared: Matrix, scale: Scale) -> np.ndarray:
    """Prepared values as dense float32 logs."""
    values = dense(prepared).astype(np.float32)
    return log_intensities(values) if scale == "linear" else values


@dataclass(frozen=True, eq=False)
class HeatmapModel:
    """A trained heatmap CNN.

    Attributes
    ----------
    intake : Intake
        Its genes, how they are prepared, and the summary of their training values.
    heatmaps : Heatmaps
        From the logs of those genes to images.
    weights : dict
    classes : ndarray of shape (n_classes,)
    """

    intake: Intake
    heatmaps: Heatmaps
    weights: trainer.Params
    classes: np.ndarray

    @property
    def features(self) -> pd.Index:
        """The genes that passed the filter."""
        return self.intake.wanted.names[: self.intake.wanted.n_used]

    def predict_proba(
        self, expression: Any, *, scale: str = "auto", device: DeviceChoice = "auto"
    ) -> pd.DataFrame:
        """Give each sample a probability for each class.

        Parameters
        ----------
        expression : Dataset, or data frame of shape (n_genes, n_samples)
            Values of the kind that the model was trained on. Genes are matched by id, in any
            version.
        scale : {"auto", "counts", "linear", "log", "none"}
            What the values are. Unless it is "auto", their range is not checked.
        device : {"auto", "cpu", "gpu"}

        Returns
        -------
        DataFrame of shape (n_samples, n_classes)
        """
        data = from_expression(expression, None, Meaning(scale="none"), training=False)
        inputs = self.intake.take(data, scale=Scaled.of({"scale": scale}).scale)
        return pd.DataFrame(self.probabilities(inputs, device), data.samples.index, self.classes)

    def probabilities(self, inputs: Matrix, device: DeviceChoice) -> np.ndarray:
        """Samples × classes, for what `intake.take` returned."""
        resolved = network_device(device)
        cells = colour_cells(self.heatmaps.scores(as_logs(inputs, self.intake.scale), resolved))
        network = HeatmapCNN(len(self.classes))
        chunks = np.array_split(cells, -(-len(cells) // 256))
        return np.vstack(
            [trainer.predict(network, self.weights, part, device=resolved) for part in chunks]
        )

    def save(self, path: str | Path) -> None:
        """Write the model as an HDF5 file of plain arrays."""
        arrays, intake = self.intake.stored()
        tree = {"components": asdict(self.heatmaps.components), "weights": self.weights}
        details = {"classes": self.classes.tolist(), "intake": intake}
        write_arrays(Path(path), "cnn", arrays | flatten_dict(tree, sep="/"), details)

    @classmethod
    def load(cls, path: str | Path) -> "HeatmapModel":
        """Read what `save` wrote. This runs no code from the file."""
        arrays, details = read_arrays(Path(path), "cnn")
        tree = unflatten_dict(arrays, sep="/")
        if "intake" in details:
            intake = Intake.restored(arrays, details["intake"])
        else:
            intake = _version_1(pd.Index(details["genes"]), tree["kept"], details["scale"])
        heatmaps = Heatmaps(np.arange(intake.wanted.n_used), Components(**tree["components"]))
        return cls(intake, heatmaps, tree["weights"], np.array(details["classes"]))


def _version_1(genes: pd.Index, kept: np.ndarray, scale: Scale) -> Intake:
    """Version 1 took counts per million over all genes."""
    order = np.concatenate([kept, np.setdiff1d(np.arange(len(genes)), kept)])
    ones = np.ones(len(genes))
    depth = Depth(ones > 0, ones, 1e6 * ones / len(genes)) if scale == "counts" else None
    return Intake(Wanted(genes[order], order, len(kept), len(genes)), scale, depth)
