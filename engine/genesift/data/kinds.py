"""Telling from the values whether they are counts, intensities, logs, or none of these."""

import numpy as np

from genesift.arrays import Matrix, cells_at, dense, spaced
from genesift.options.data import Scale

LARGEST_LOG = 50
SCALE_NAMES = {
    "counts": "counts",
    "linear": "unlogged values",
    "log": "logs",
    "none": "other values",
}

_NARROW, _WIDE = 20, 50
"""Fewer columns than the first are never counts, and fewer than the second only on more signs."""


def detect_scale(values: Matrix) -> Scale:
    """Tell what kind the values are, from evenly spaced rows and columns.

    Parameters
    ----------
    values : matrix of shape (n_samples, n_features)
        May hold NaN.

    Returns
    -------
    {"counts", "linear", "log", "none"}
        "none" for narrow tables, and for those of a few states, such as genotypes.
    """
    if values.shape[1] < _NARROW:
        return "none"
    cells = _sample(values)
    if not cells.size or _is_bounded(cells):
        return "none"
    is_signed = (cells < 0).any(axis=0)
    n_large = np.count_nonzero(np.nanmax(np.abs(cells), axis=0) > LARGEST_LOG)
    is_large = n_large >= min(10, 0.1 * cells.shape[1])
    if is_signed.mean() < 0.1:
        # Logs have no long tail, however small their unit.
        middle, top = np.quantile(cells[cells > 0], [0.5, 0.995])
        is_large |= top > 15 * middle
        if _are_counts(cells[:, ~is_signed], is_large):
            return "counts"
    return "linear" if is_large else "log"


def looks_logged(values: Matrix) -> bool:
    """Whether values that should be counts, or some multiple of them in each row, are logs."""
    cells = _sample(values)
    if not cells.size or np.mean(cells < 0) > 0.01:
        return bool(cells.size)
    if np.nanmax(cells) > LARGEST_LOG:
        return False
    # In log2(1 + count), a single read is still whole.
    if np.nanmean(whole_share(cells)) > 0.2:
        counts = 2 ** cells[(cells % 1 > 0) & (cells < 6)]
        return bool(counts.size and np.mean(np.abs(counts - np.rint(counts)) < 0.1) > 0.6)
    # Counts that were scaled stay multiples of what became of a single read.
    units = np.where(cells > 0, cells, np.inf).min(axis=1, keepdims=True)
    multiples = (cells / units)[cells > 1.01 * units]
    return bool(multiples.size and np.mean(np.abs(multiples - np.rint(multiples)) < 0.02) < 0.3)


def whole_share(cells: np.ndarray) -> np.ndarray:
    """For each column, the share of its non-zero values that are whole; NaN if it has none."""
    is_filled = np.abs(cells) > 0
    n_filled = is_filled.sum(axis=0)
    n_whole = (is_filled & (cells == np.rint(cells))).sum(axis=0)
    return n_whole / np.where(n_filled, n_filled, np.nan)


def _sample(values: Matrix) -> np.ndarray:
    rows, columns = spaced(values.shape[0], 200), spaced(values.shape[1], 4000)
    cells = dense(cells_at(values, rows, columns))
    cells = np.where(np.isfinite(cells), cells, np.nan).astype(np.float64)
    return cells[:, (np.abs(cells) > 0).any(axis=0)]


def _is_bounded(cells: np.ndarray) -> bool:
    """Genotypes, ratings and pixels share a ceiling, where counts thin out towards the top."""
    tops = np.nanmax(cells, axis=0)
    ceiling = np.quantile(tops, 0.9, method="lower")
    is_shared = np.mean(tops == ceiling) >= max(0.2, 5 * np.mean(tops > ceiling))
    is_tapering = ceiling > 1 and np.count_nonzero(tops == ceiling + 1) > max(2, 0.01 * len(tops))
    return bool((is_shared and not is_tapering) or tops.max() in (1, 2))


def _are_counts(cells: np.ndarray, is_large: bool) -> bool:
    shares, positive = whole_share(cells), cells[cells > 0]
    # Instruments write whole numbers too, but never small ones.
    if np.quantile(positive, 0.02) > 1000:
        return False
    means, is_wide = np.nanmean(cells, axis=0), cells.shape[1] >= _WIDE
    if np.mean(shares >= 0.1) < 0.5 or np.mean(positive == np.rint(positive)) < 0.2:
        # With next to no whole numbers left, estimated counts still reach down to a few reads,
        # unlike intensities, and are seldom a sliver of one, unlike FPKM.
        is_floored = np.mean(cells < 10) > 0.005 and np.mean(positive < 0.2) < 0.1
        if np.mean(cells == 0) >= 0.6:
            # Scores are mostly zero too, but do not gather around a single read.
            is_single = np.mean(np.abs(positive - 1) < 0.25) > 0.25 > 2 * np.mean(positive < 0.6)
            return bool(is_wide and is_single and _share_a_depth(cells, means))
        return bool(is_wide and is_floored and is_large and _share_a_depth(cells, means))
    # Counts vary at least as Poisson's law has it. Rounded logs vary far less.
    frequent = means >= 3
    if len(cells) > 1 and frequent.mean() > 0.2:
        dispersions = np.nanvar(cells[:, frequent], axis=0) / means[frequent]
        if np.median(dispersions) < 0.5 * (1 - 1 / len(cells)) ** 3:
            return False
    low, high = np.quantile(means, [0.1, 0.9])
    return bool(is_wide or (high > 5 * low and _share_a_depth(cells, means)))


def _share_a_depth(cells: np.ndarray, means: np.ndarray) -> bool:
    """Whether two halves of the larger columns rise and fall together from row to row."""
    larger = np.argsort(means)[len(means) // 2 :]
    logs = np.nan_to_num(np.log1p(cells[:, larger]) - np.log1p(means[larger]))
    first, second = logs[:, ::2].mean(axis=1), logs[:, 1::2].mean(axis=1)
    least = 0.2 * min(1, 2 * np.nanmean(means[larger] / (1 + means[larger])))
    return bool(np.std(first + second) > max(least, 2 * np.std(first - second)))
