"""Telling covariates, such as age or sex, from the counts that they stand among.

A covariate that was divided by the depth would carry the depth into the model.
"""

import numpy as np
import pandas as pd

from genesift.arrays import Matrix, column_blocks, is_sparse, spaced

_END = 3


def find_covariates(values: Matrix, codes: np.ndarray, names: pd.Index) -> np.ndarray:
    """Find the columns that cannot be counts.

    They hold negative values, or fractions among whole counts; or they vary less than reads at
    these depths must; or they are not named as the genes are, and stay level as the depth changes.

    Parameters
    ----------
    values : matrix of shape (n_samples, n_features)
    codes : ndarray of shape (n_samples,)
        Each row's class.
    names : Index of length n_features

    Returns
    -------
    ndarray of bool, shape (n_features,)
    """
    rows = spaced(len(codes), 200)
    sample, members = values[rows], np.unique(codes[rows])[:, None] == codes[rows]
    blocks = (np.nansum(cells, axis=1, dtype=float) for _, cells in column_blocks(sample))
    totals = np.sum(list(blocks), axis=0)
    depth_spread = totals.var() / max(totals.mean() ** 2, 1e-30)
    # Five deviations into the lower tail of chi-squared, by Wilson and Hilferty's cube.
    least = min(0.4, max(0, 1 - 5 * np.sqrt(2 / (9 * len(rows)))) ** 3)
    is_unlike = _unlike_genes(names)
    odd = np.zeros((2, len(names)), bool)
    for span, block in column_blocks(sample):
        mean = np.nansum(block, axis=0, dtype=float) / np.maximum((~np.isnan(block)).sum(axis=0), 1)
        cells = np.where(np.isnan(block), mean, block)
        is_steady = cells.var(axis=0) < least * (mean + depth_spread * mean**2)
        is_steady |= (cells.max(axis=0) == 1) & (len(rows) * mean**2 > 10)
        is_steady |= is_unlike[span] & _ignore_depth(cells, totals)
        is_steady[is_steady] = ~_follow_depth(cells[:, is_steady], totals, members)
        odd[:, span] = is_steady, (np.floor(block) < block).any(axis=0)
    # A gene that is up in the shallower class is steady too, but genes are mostly numbered.
    if names.dtype.kind not in "iu":
        odd[0, odd[0]] = [not str(name)[-1:].isdigit() for name in names[odd[0]]]
    # What many columns share is the way of these counts.
    is_covariate = odd[odd.mean(axis=1) < 0.1].any(axis=0)
    if not is_sparse(values):
        return is_covariate | (np.fmin.reduce(values, axis=0) < 0)
    is_covariate[values.indices[values.data < 0]] = True
    return is_covariate


def _unlike_genes(names: pd.Index) -> np.ndarray:
    """Which names have no digit, and either a style that is rare here or a place at one end."""
    if names.dtype.kind in "iu":
        return np.abs(np.arange(len(names)) - (len(names) - 1) / 2) > len(names) / 2 - _END
    text = names.to_flat_index().astype(str)
    is_word = ~np.asarray(text.str.contains(r"\d"))
    styles = 2 * np.asarray(text.str.isupper()) + np.asarray(text.str.islower())
    is_rare = np.bincount(styles[is_word], minlength=3)[styles] < 0.03 * len(names)
    is_rare[:_END] = is_rare[-_END:] = True
    return is_word & is_rare


def _ignore_depth(cells: np.ndarray, totals: np.ndarray) -> np.ndarray:
    """Which columns have a slope on the depth that could be 0, and is far from the 1 of reads."""
    depths = totals / max(totals.mean(), 1e-30) - 1
    shares = cells / np.maximum(cells.mean(axis=0), 1e-30) - 1
    length = max(float(np.linalg.norm(depths)), 1e-9)
    slopes, errors = depths @ shares / length**2, shares.std(axis=0) / length
    return (np.abs(slopes) < 3 * errors) & (slopes < 1 - 3.5 * errors) & (cells.min(axis=0) > 0)


def _follow_depth(cells: np.ndarray, totals: np.ndarray, members: np.ndarray) -> np.ndarray:
    """Which columns rise with the rest of their row within a class, by three standard errors."""

    def within(columns: np.ndarray) -> np.ndarray:
        return columns - members.T @ (members @ columns / members.sum(axis=1, keepdims=True))

    own, rest = within(cells), within(totals[:, None] - cells)
    noise = np.sqrt((own**2).sum(axis=0) * (rest**2).sum(axis=0) / len(cells))
    return (own * rest).sum(axis=0) > 3 * noise
