"""What is fitted on a fold's training rows before any ranking or model: depth, then gaps."""

from dataclasses import dataclass

import numpy as np

from genesift.arrays import Matrix, column_blocks, has_gaps, is_sparse, quantiles
from genesift.data.depth import Depth, level_depth


@dataclass(frozen=True, eq=False)
class Preparation:
    """A fitted preparation.

    Attributes
    ----------
    depth : Depth or None
        How counts are normalised.
    fill : ndarray of shape (n_features,)
        What stands in for a gap, after normalising. NaN for a column that had none.
    """

    depth: Depth | None
    fill: np.ndarray


@dataclass(frozen=True, eq=False)
class Steps:
    """What a matrix needs before it can be ranked.

    Attributes
    ----------
    counted : ndarray of bool, shape (n_features,), or None
        The columns to normalise for depth.
    """

    counted: np.ndarray | None

    def fit(
        self, values: Matrix, codes: np.ndarray, train: np.ndarray, seed: int
    ) -> tuple[Preparation, Matrix]:
        """Fit on the training rows, and prepare all rows.

        Parameters
        ----------
        values : matrix of shape (n_samples, n_features)
            May hold NaN. It is left as it is.
        codes : ndarray of shape (n_samples,)
            Classes, of which only those of `train` are read.
        train : ndarray of int
        seed : int

        Returns
        -------
        preparation : Preparation
        prepared : matrix of shape (n_samples, n_features)
            Finite, and sparse if `values` is.
        """
        prepared, depth = values.copy(), None
        if self.counted is not None:
            depth = level_depth(prepared, self.counted, codes, train, seed)
            depth.normalise(prepared)
        fill = np.full(values.shape[1], np.nan)
        if has_gaps(prepared):
            columns = gap_columns(prepared)
            fill[columns] = medians(prepared[:, columns][train])
            fill_gaps(prepared, fill)
        return Preparation(depth, fill), prepared


def gap_columns(values: Matrix) -> np.ndarray:
    """The positions of the columns that hold NaN."""
    if is_sparse(values):
        return np.unique(values.indices[np.isnan(values.data)])
    return np.flatnonzero(np.isnan(values.min(axis=0)))


def medians(values: Matrix) -> np.ndarray:
    """Each column's lower median, which is one of its own values; 0 if it has none."""
    parts = [quantiles(cells, [0.5])[0] for _, cells in column_blocks(values)]
    return np.nan_to_num(np.concatenate([[], *parts]))


def fill_gaps(values: Matrix, fill: np.ndarray) -> None:
    """Overwrite each NaN with its column's entry of `fill`."""
    if is_sparse(values):
        gaps = np.isnan(values.data)
        values.data[gaps] = fill[values.indices[gaps]]
    else:
        np.copyto(values, fill, where=np.isnan(values))
