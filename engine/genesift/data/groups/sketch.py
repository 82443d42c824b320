"""A small dense stand-in for a table, in which rows can be compared."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from genesift.arrays import Matrix, dense, is_sparse

_SAMPLED_ROWS = 1024
_SCREENED_COLUMNS = 4096
_CELLS = 2**23
_COLUMNS = (40, 1024)
_TRIMMED = 0.02
_WIDE = 30
"""From this many columns on, a row's mean tells its depth or brightness."""


def spread_over(count: int, most: int) -> np.ndarray:
    """At most `most` of the positions below `count`, at random but the same each time."""
    return np.sort(np.random.default_rng(0).choice(count, min(count, most), replace=False))


def take_columns(values: Matrix, columns: np.ndarray) -> np.ndarray:
    """The sorted, distinct `columns` as a dense array, which may be `values` itself."""
    return dense(values if len(columns) == values.shape[1] else values[:, columns])


@dataclass(frozen=True, eq=False)
class Sketch:
    """A sample of the columns of `values` (rows × features), whose classes are `codes`."""

    values: Matrix
    codes: np.ndarray

    @cached_property
    def sample(self) -> np.ndarray:
        """Some rows of some columns, as they are."""
        rows = spread_over(self.values.shape[0], _SAMPLED_ROWS)
        if is_sparse(self.values):
            return take_columns(self.values[rows], self._screened)
        return self.values[np.ix_(rows, self._screened)]

    @property
    def has_few_states(self) -> bool:
        """Whether the usual column takes three values at most, as a genotype does."""
        rises = np.diff(np.sort(self.sample, axis=0), axis=0) > 0
        return bool(np.median(rises.sum(axis=0)) < 3)

    @cached_property
    def _screened(self) -> np.ndarray:
        if not is_sparse(self.values):
            return spread_over(self.values.shape[1], _SCREENED_COLUMNS)
        filled = np.bincount(self.values[spread_over(self.values.shape[0], 256)].indices)
        return np.sort(np.argsort(-filled, kind="stable")[:_SCREENED_COLUMNS])

    @cached_property
    def _chosen(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The positions in `sample` of columns that vary, and their bounds without the tails."""
        ordered = np.sort(self.sample, axis=0)
        last = np.maximum(np.count_nonzero(~np.isnan(ordered), axis=0) - 1, 0)
        trimmed = np.where(last >= 10, np.ceil(_TRIMMED * last), 0).astype(int)
        low, high = np.take_along_axis(ordered, np.array([trimmed, last - trimmed]), axis=0)
        varying = np.flatnonzero(high > low)
        most = int(np.clip(_CELLS // self.values.shape[0], *_COLUMNS))
        chosen = varying[spread_over(len(varying), most)]
        return chosen, low[chosen], high[chosen]

    @cached_property
    def raw(self) -> np.ndarray:
        """All rows of the chosen columns, as they are."""
        return take_columns(self.values, self._screened[self._chosen[0]])

    def _standardized(self, raw: np.ndarray) -> np.ndarray:
        chosen, low, high = self._chosen
        is_skewed = (low >= 0) & (np.nanmedian(self.sample[:, chosen], axis=0) < (low + high) / 3)
        least = np.maximum(low, np.minimum(high, 1))[is_skewed]
        gain = np.clip((high - low)[is_skewed] / least, 1, 1e4).astype(np.float32)

        def unit_range(part: np.ndarray) -> np.ndarray:
            part = part - low
            part /= high - low
            part = part.clip(-1, 4, out=part).astype(np.float32, copy=False)
            # Counts and intensities vary by ratios, so their large values are drawn in.
            part[:, is_skewed] = np.arcsinh(part[:, is_skewed] * gain)
            return part

        sample, points = unit_range(self.sample[:, chosen]), unit_range(raw)
        points -= np.nanmean(sample, axis=0)
        points /= np.nanstd(sample, axis=0)
        points[np.isnan(points)] = 0
        return points

    @cached_property
    def points(self) -> np.ndarray:
        """Rows × chosen columns, free of units, wild values, gaps and each row's depth."""
        points = self._standardized(self.raw)
        if points.shape[1] >= _WIDE and (depth := points.mean(1)).any():
            points -= np.outer(depth, depth @ points / (depth @ depth))
        return points

    @cached_property
    def grain(self) -> float:
        """The squared distance that one step makes in the coarse columns of `points`."""
        steps = np.diff(np.sort(self._standardized(self.sample[:, self._chosen[0]]), 0), axis=0)
        steps = np.where(steps > 0, steps, np.inf).min(0)
        return float(np.mean(steps[np.isfinite(steps)] ** 2))

    @cached_property
    def _class_means(self) -> np.ndarray:
        classes = range(self.codes.max() + 1)
        members = (np.flatnonzero(self.codes == code) for code in classes)
        return np.array([self.points[rows].sum(0) / max(len(rows), 1) for rows in members])

    def likeness(self, first: np.ndarray, second: np.ndarray) -> np.ndarray:
        """For pairs of rows, the cosine between their departures from their classes' means."""
        a, b = (self.points[rows] - self._class_means[self.codes[rows]] for rows in (first, second))
        lengths = np.sqrt((a * a).sum(1) * (b * b).sum(1))
        return (a * b).sum(1) / np.maximum(lengths, 1e-6)
