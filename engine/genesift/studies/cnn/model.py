"""A trained heatmap CNN with its preprocessing: predicting, saving and loading."""

from dataclasses import asdict, dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from flax.traverse_util import flatten_dict, unflatten_dict

from genesift.data.expression import detect_scale, log_expression, usable_genes
from genesift.device import DeviceChoice, resolve_device
from genesift.errors import InputError, listing
from genesift.io.arrays import read_arrays, write_arrays
from genesift.io.genes.identifiers import plain_ids
from genesift.models.neural import trainer
from genesift.models.neural.cnn import HeatmapCNN
from genesift.options.cnn import Scale
from genesift.studies.cnn.heatmaps import Heatmaps, colour_cells
from genesift.studies.cnn.pca import Components

_SCALE_NAMES = {"counts": "whole counts", "linear": "unlogged values", "log": "logs"}


@dataclass(frozen=True, eq=False)
class HeatmapModel:
    genes: pd.Index
    """All genes of the training matrix, since library sizes are sums over them."""
    scale: Scale
    apparent_scale: Scale
    """What the training values looked like, whatever they were said to be."""
    heatmaps: Heatmaps
    weights: trainer.Params
    classes: np.ndarray

    def predict_proba(
        self, expression: pd.DataFrame, *, device: DeviceChoice = "auto"
    ) -> pd.DataFrame:
        """Samples × classes, for genes × samples. Genes are matched by id, in any version."""
        resolved = resolve_device(device)
        values = usable_genes(expression).values
        rows = plain_ids(values.index).get_indexer(plain_ids(self.genes))
        if (rows < 0).any():
            raise InputError(
                f"the model needs genes that are missing or incomplete: "
                f"{listing(self.genes[rows < 0])}; the rows start with {listing(values.index[:3])}"
            )
        values = values.iloc[rows]
        if (found := detect_scale(values.to_numpy())) != self.apparent_scale:
            raise InputError(
                f"the model was trained on {_SCALE_NAMES[self.apparent_scale]}, "
                f"but these look like {_SCALE_NAMES[found]}"
            )
        cells = colour_cells(self.heatmaps.scores(log_expression(values, self.scale), resolved))
        network = HeatmapCNN(len(self.classes))
        chunks = np.array_split(cells, -(-len(cells) // 256))
        parts = [trainer.predict(network, self.weights, part, device=resolved) for part in chunks]
        return pd.DataFrame(np.vstack(parts), values.columns, self.classes)

    def save(self, path: Path) -> None:
        components = asdict(self.heatmaps.components)
        tree = {"kept": self.heatmaps.genes, "components": components, "weights": self.weights}
        details = {
            "genes": self.genes.tolist(),
            "scale": self.scale,
            "apparent_scale": self.apparent_scale,
            "classes": self.classes.tolist(),
        }
        write_arrays(path, "cnn", flatten_dict(tree, sep="/"), details)

    @classmethod
    def load(cls, path: Path) -> "HeatmapModel":
        arrays, details = read_arrays(path, "cnn")
        tree = unflatten_dict(arrays, sep="/")
        return cls(
            genes=pd.Index(details["genes"]),
            scale=details["scale"],
            apparent_scale=details["apparent_scale"],
            heatmaps=Heatmaps(tree["kept"], Components(**tree["components"])),
            weights=tree["weights"],
            classes=np.array(details["classes"]),
        )
