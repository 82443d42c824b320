"""What each feature of a panel says: the class that it marks, and what could replace it."""

import numpy as np
import pandas as pd

from genesift.arrays import Matrix, dense, spaced
from genesift.data.scaling import Scaling
from genesift.ranking.columns import ScaledColumns

_STAND_INS = 3
_LEAST_CORRELATION = 0.6
_SHOWN_ROWS = 240
_FEWEST_SHOWN = 8


def marked_classes(
    block: np.ndarray, codes: np.ndarray, positive: int | None = None
) -> tuple[np.ndarray, np.ndarray]:
    """For each feature, the class that it sets furthest apart from the others.

    Parameters
    ----------
    block : ndarray of shape (n_rows, n_features)
    codes : ndarray of shape (n_rows,)
    positive : int, optional
        Of two classes, the one to speak of. By default, that with the higher values.

    Returns
    -------
    marked : ndarray of int, shape (n_features,)
    areas : ndarray of shape (n_features,)
        The chance that a row of that class has a higher value than one of another class, with the
        other classes counting equally. Below one half, the feature is down in it.
    """
    counts = np.bincount(codes)
    weights, areas = 1 / counts[codes], np.empty((len(counts), block.shape[1]))
    for feature, column in enumerate(block.T):
        level = np.unique(column, return_inverse=True)[1]
        mass = np.bincount(level, weights)
        below = (mass.cumsum() - mass / 2)[level]
        # A class's rows beat their own kind half the time.
        areas[:, feature] = (np.bincount(codes, weights * below) - 0.5) / (len(counts) - 1)
    marked = (abs(areas - 0.5) + 1e-9 * areas.round()).argmax(axis=0)
    marked = marked if positive is None else np.full_like(marked, positive)
    return marked, areas[marked, np.arange(len(marked))]


def stand_ins(matrix: Matrix, columns: np.ndarray, names: pd.Index) -> pd.DataFrame:
    """For each of the panel's `columns`, the other features that follow it most closely.

    Returns
    -------
    DataFrame
        `feature`, `stand_in` and Pearson's `correlation` of their values as the models scale them.
    """
    n_rows, n_features = matrix.shape
    scaled = ScaledColumns.of(matrix, np.arange(n_rows))
    even = np.full(n_rows, 1 / n_rows, np.float32)
    variances = scaled.squares(even) - scaled.products(even[None])[0] ** 2
    spreads = np.where(variances > 1e-9, np.sqrt(variances.clip(0)), np.inf)
    own = scaled.take(columns)
    covariances = scaled.products((own - own.mean(axis=1, keepdims=True)) * even)
    correlations = (covariances / spreads / spreads[columns, None]).clip(-1, 1)
    correlations[:, columns] = 0
    # With few rows, some of many features correlate well by chance.
    by_chance = np.tanh(np.sqrt(2 * np.log(20 * n_features) / max(n_rows - 3, 1)))
    found = [
        (names[column], names[other], float(row[other]))
        for column, row in zip(columns, correlations, strict=True)
        for other in np.argsort(-abs(row), kind="stable")[:_STAND_INS]
        if abs(row[other]) >= max(_LEAST_CORRELATION, by_chance)
    ]
    return pd.DataFrame(found, columns=["feature", "stand_in", "correlation"])


def profiles(block: Matrix, codes: np.ndarray) -> dict[str, np.ndarray]:
    """The panel's values by class, for drawing, in standard deviations from the mean of classes.

    Returns
    -------
    dict of str to ndarray
        `means` and the `shares` of values that are not zero, as classes × features; and `cells`,
        some rows of each class × features, with each row's class in `truth`.
    """
    members = [np.flatnonzero(codes == code) for code in range(codes.max() + 1)]
    scaled = dense(Scaling.fit(block).apply(block))
    means = np.array([scaled[rows].mean(axis=0) for rows in members])
    centre = means.mean(axis=0)
    variance = np.mean([((scaled[rows] - centre) ** 2).mean(axis=0) for rows in members], axis=0)
    spread = np.sqrt(np.where(variance > 0, variance, 1))
    most = max(_SHOWN_ROWS // len(members), _FEWEST_SHOWN)
    shown = np.concatenate([rows[spaced(len(rows), most)] for rows in members])
    return {
        "means": (means - centre) / spread,
        "shares": np.array([(dense(block[rows]) != 0).mean(axis=0) for rows in members]),
        "cells": ((scaled[shown] - centre) / spread).astype(np.float16),
        "truth": codes[shown],
    }
