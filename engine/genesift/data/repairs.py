"""Mending the few columns whose offset, unit or wild value would hide them from a model."""

from typing import NamedTuple

import numpy as np

from genesift.data.wild import tame_range

SMALLEST_SPREAD = 1e-12
"""Bounds the scale, so that squares of unseen values stay finite in float32."""
_RESOLUTION = 1e-6
"""Spread below this share of the mean is lost to rounding in float32."""
BENT = 10
"""Asinh leaves little but the sign of a column that reaches this far to both sides of zero."""


class Repairs(NamedTuple):
    """For each of `columns`, x becomes `(clip(x, low, high) - origin) / unit`."""

    columns: np.ndarray
    low: np.ndarray
    high: np.ndarray
    origin: np.ndarray
    unit: np.ndarray

    @classmethod
    def fit(cls, values: np.ndarray, columns: np.ndarray) -> "Repairs":
        """The repairs of those `columns` that need one, from their `values` (rows × columns)."""
        ordered = np.sort(values.T).astype(np.float64)
        is_bent = (ordered[:, :1] < -BENT) & (ordered[:, -1:] > BENT)
        is_filled = 2 * np.count_nonzero(ordered, axis=1) > len(values)
        ends = np.column_stack(tame_range(np.where(is_bent, ordered, np.arcsinh(ordered))))
        ends[~is_filled] = 0, len(values) - 1
        low, high = np.take_along_axis(ordered, ends, axis=1).T
        is_wild = (low > ordered[:, 0]) | (high < ordered[:, -1])

        tamed = ordered.clip(low[:, None], high[:, None])
        peak, seen = np.maximum(-low, high), np.arcsinh(tamed)
        is_faint = seen.std(axis=1) < spread_floor(seen.mean(axis=1))
        is_rounding = high - low <= 2 * np.finfo(values.dtype).eps * peak
        is_moved = (is_faint | (low < -BENT) & (high > BENT)) & ~is_rounding
        origin = np.where(is_moved & is_filled, tamed[:, len(values) // 2], 0)
        reach = np.where(is_moved, np.maximum(origin - low, high - origin), 1)
        unit, centred = reach.copy(), is_moved & is_filled
        # Two standard deviations, within which asinh is nearly straight.
        unit[centred] *= 2 * ((tamed - origin[:, None]) / reach[:, None])[centred].std(axis=1)
        return cls(*(part[is_wild | is_moved] for part in (columns, low, high, origin, unit)))

    def apply(self, values: np.ndarray) -> np.ndarray:
        """The mended `values` (rows × `columns`), as float64."""
        return (values.clip(self.low, self.high) - self.origin) / self.unit


NO_REPAIRS = Repairs(np.zeros(0, int), *np.zeros((4, 0)))


def spread_floor(mean: np.ndarray) -> np.ndarray:
    """The least standard deviation that is blown up to 1, for asinh values with this mean."""
    return np.maximum(_RESOLUTION * np.abs(mean), SMALLEST_SPREAD)
