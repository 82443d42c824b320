"""Wild values: a few cells so far from the rest of their column that they hide its differences."""

from itertools import product

import numpy as np

_GAP = 3
"""A wild value lies more than this many times the others' range beyond them."""
_SHARE = 0.75
"""Wild values make at least this share of their column's variance."""


def _most_wild(n_rows: int) -> int:
    return int(np.searchsorted([8, 40, 200], n_rows, "right"))


def could_be_wild(reach: np.ndarray, spread: np.ndarray, n_rows: int) -> np.ndarray:
    """Which columns need a look, given their furthest distance from the mean and their SD."""
    most = _most_wild(n_rows)
    return reach > spread * np.sqrt(_SHARE * (n_rows - 1) / most) if most else reach < 0


def tame_range(ordered: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Find where each column's values that are not wild begin and end.

    Parameters
    ----------
    ordered : ndarray of shape (n_columns, n_rows)
        Each column's values, ascending.

    Returns
    -------
    first, last : ndarray of shape (n_columns,)
        The positions of the least and the greatest value that is not wild.
    """
    end, most = ordered.shape[1] - 1, _most_wild(ordered.shape[1])
    first, last = np.zeros(len(ordered), int), np.full(len(ordered), end)
    # Scaled down, so that no difference or square overflows.
    peaks = np.maximum(-ordered[:, :1], ordered[:, -1:]).clip(1e-300, dtype=np.float64)
    tails = ordered[:, np.r_[: most + 1, -most - 1 : 0]] / peaks
    for below, above in sorted(product(range(most + 1), repeat=2), key=sum)[1:]:
        low, high = tails[:, below], tails[:, -1 - above]
        gaps = low - tails[:, below - 1], tails[:, -above] - high
        gap = np.min([gap for gap, cut in zip(gaps, (below, above), strict=True) if cut], axis=0)
        apart = np.flatnonzero((high > low) & (gap > _GAP * (high - low)))
        values = ordered[apart] / peaks[apart]
        tamed = values.clip(low[apart, None], high[apart, None])
        wild = apart[tamed.var(axis=1) <= (1 - _SHARE) * values.var(axis=1)]
        first[wild], last[wild] = below, end - above
    return first, last
