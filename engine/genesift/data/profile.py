"""A summary of a model's training values, by which it knows data on another scale.

Each column is judged against the classes' own medians, so that any mix of the classes passes.
Zeros are left out, since their share changes with depth and with the mix.
"""

from dataclasses import dataclass, fields

import numpy as np
import pandas as pd

from genesift.arrays import quantiles
from genesift.data.kinds import whole_share

_FEWEST_VALUES = 5
_QUARTILE = 0.67
"""Of a normal distribution, in standard deviations."""


@dataclass(frozen=True, eq=False)
class Profile:
    """Arrays with an entry for each column; NaN where too few values were seen.

    Attributes
    ----------
    least, greatest : ndarray
    low, high : ndarray
        The lowest and the highest median of a class.
    spread : ndarray
        The widest class's standard deviation, from its quantiles.
    small : ndarray
        The lowest median magnitude of a class.
    whole : ndarray
        The share of whole numbers, before any normalisation.
    """

    least: np.ndarray
    greatest: np.ndarray
    low: np.ndarray
    high: np.ndarray
    spread: np.ndarray
    small: np.ndarray
    whole: np.ndarray

    @classmethod
    def fit(cls, raw: np.ndarray, cells: np.ndarray, codes: np.ndarray) -> "Profile":
        """Summarise rows × columns, given both as they were read and as they were normalised."""
        cells = _non_zero(cells)
        parts = [cells[codes == code] for code in np.unique(codes)]
        lower, middle, upper = np.stack([quantiles(p, [0.05, 0.5, 0.95]) for p in parts], axis=1)
        magnitudes = [quantiles(np.abs(part), [0.5])[0] for part in parts]
        least, first, last, greatest = quantiles(cells, [0, 0.05, 0.95, 1])
        # The quantiles of tiny classes understate their spread.
        spread = np.fmax(np.fmax.reduce(upper - lower), (last - first) / 2) / 3.3
        is_known = np.count_nonzero(~np.isnan(cells), axis=0) >= _FEWEST_VALUES
        low, high = np.fmin.reduce(middle), np.fmax.reduce(middle)
        rows = least, greatest, low, high, spread, np.fmin.reduce(magnitudes)
        return cls(*np.vstack([np.where(is_known, rows, np.nan), whole_share(raw)]))

    def of(self, columns: np.ndarray) -> "Profile":
        """The entries of these columns."""
        return Profile(*(getattr(self, field.name)[columns] for field in fields(self)))

    def changes_kind(self, raw: np.ndarray) -> bool:
        """Whether whole numbers have given way to fractions, or the reverse."""
        shares = np.array([self.whole, whole_share(raw)])
        shares = shares[:, ~np.isnan(shares).any(axis=0)]
        if not shares.size:
            return False
        fewer, more = sorted(shares.mean(axis=1))
        return bool(fewer < 0.1 and more > 0.5)

    def mismatch(
        self, raw: np.ndarray, cells: np.ndarray, names: pd.Index, is_used: np.ndarray
    ) -> str | None:
        """Say how new rows × columns differ from the training values, if their scale does.

        Parameters
        ----------
        raw, cells : ndarray of shape (n_samples, n_columns)
            As they were read, and as they were normalised. NaN is a gap.
        names : Index of length n_columns
        is_used : ndarray of bool, shape (n_columns,)
            The columns that the model uses. The others only add evidence.

        Returns
        -------
        str or None
        """
        cells = _non_zero(cells)
        counts = np.count_nonzero(~np.isnan(cells), axis=0)
        first, lower, middle, upper, last = quantiles(cells, [0, 0.25, 0.5, 0.75, 1])
        # A placeholder in a column that is not used is no evidence.
        is_judged = (counts > 0) & ~np.isnan(self.low) & (is_used | (counts == 1) | (first < last))
        if not is_judged.any():
            return None
        counts = np.maximum(counts, 1)
        # Columns of a few states have next to no spread, though a new state is no surprise.
        extent = self.greatest - self.least
        floor = np.where(extent > 0, 0, np.abs(self.greatest))
        reach = (0.5 if self.changes_kind(raw) else 1.65) + 2.6 / np.sqrt(counts)
        reach *= np.maximum(self.spread, np.maximum(floor, (self.spread == 0) * extent))
        is_off = (middle < self.low - reach) | (middle > self.high + reach)
        is_off &= (middle != self.least) & (middle != self.greatest)
        # In a mixed cohort, the median can lie within the training range though a class has left.
        wider = reach + _QUARTILE * self.spread
        bottom = np.minimum(self.low - wider, self.least)
        top = np.maximum(self.high + wider, self.greatest)
        is_off |= (counts >= 12) & ((lower < bottom) | (upper > top))
        is_off |= quantiles(np.abs(cells), [0.5])[0] < 0.2 * self.small
        margin = (extent + floor) * np.maximum(1, _FEWEST_VALUES / counts)
        is_far = (middle < self.least - margin) | (middle > self.greatest + margin)
        is_off, is_far = is_judged & (is_off | is_far), is_judged & is_far & is_used

        has_evidence = counts[is_judged].sum() >= 20 and (
            is_judged.sum() >= 5 or is_off.sum() == is_judged.sum()
        )
        needed = np.count_nonzero(is_judged & is_used) * (0.1 if len(cells) >= 5 else 0.5)
        if has_evidence and is_off.sum() > is_judged.sum() / 2:
            found = is_off
        elif is_far.sum() >= max(1, needed):
            found = is_far
        else:
            return None
        shown = int(found.argmax())
        return (
            f"{found.sum():,} of {is_judged.sum():,} columns lie outside their training range: "
            f"{str(names[shown])!r} is around {middle[shown]:.4g}, where training had "
            f"{self.least[shown]:.4g} to {self.greatest[shown]:.4g}"
        )


def _non_zero(cells: np.ndarray) -> np.ndarray:
    return np.where(cells == 0, np.nan, cells).astype(np.float64)
