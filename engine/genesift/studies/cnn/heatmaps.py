"""Each sample's principal component scores, drawn as a small colour image."""

from dataclasses import dataclass

import numpy as np

from genesift.device import Device
from genesift.studies.cnn.pca import Components, principal_components

ROWS, COLUMNS = 16, 20
CELL_PIXELS = 4

_DETECTED_SHARE = 0.05
_SCALE_DEVIATIONS = 4
_GREY_TO_YELLOW = np.array([0.5, 0.3, -0.5], np.float32)
"""A straight line from blue through grey. A bent scale would also show the network each score's
size, which differs between training and unseen samples in the late components."""


@dataclass(frozen=True)
class Heatmaps:
    """Everything that is fitted between log expression and an image."""

    genes: np.ndarray
    """Positions of the genes that passed the filter."""
    components: Components

    @property
    def limit(self) -> float:
        """The score at which the colour scale ends, the same for all cells."""
        return _SCALE_DEVIATIONS * float(self.components.deviations[0])

    def scores(self, logs: np.ndarray, device: Device = "cpu") -> np.ndarray:
        """Samples × 320 scores in units of `limit`, with zeros for components that are lacking."""
        scores = self.components.project(logs.take(self.genes, axis=1), device) / self.limit
        return np.pad(scores, ((0, 0), (0, ROWS * COLUMNS - scores.shape[1])))


def fit_heatmaps(logs: np.ndarray, device: Device = "cpu") -> Heatmaps:
    """Fit the gene filter, the components and the colour scale to samples × genes.

    A gene is kept if it is above its own lowest value in 5% of the samples. The scale ends at four
    standard deviations of the first component.
    """
    detected = np.count_nonzero(logs > logs.min(axis=0), axis=0)
    genes = np.flatnonzero(detected >= _DETECTED_SHARE * len(logs))
    return Heatmaps(genes, principal_components(logs.take(genes, axis=1), ROWS * COLUMNS, device))


def colour_cells(scores: np.ndarray) -> np.ndarray:
    """Samples × 16 × 20 × (red, green, blue) in [0, 1]. Components run along the rows."""
    return 0.5 + scores.clip(-1, 1).reshape(-1, ROWS, COLUMNS, 1) * _GREY_TO_YELLOW


def draw(cells: np.ndarray) -> np.ndarray:
    """The images, samples × 64 × 80 × 3, as bytes."""
    pixels = np.rint(255 * cells).astype(np.uint8)
    return pixels.repeat(CELL_PIXELS, axis=1).repeat(CELL_PIXELS, axis=2)
