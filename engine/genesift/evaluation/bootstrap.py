"""What a picked candidate will score on new rows, from its rivals' out-of-fold predictions.

The rows, or whole groups, are split into random halves. Each half picks a candidate, and the other
half scores it. This is the bias correction of Tsamardinos et al. (2018), with half samples as the
resamples: those vary as much as bootstrap samples do, but keep a tiny class on both sides.
No model is refitted.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from genesift.evaluation.estimate import Estimate, best_index
from genesift.evaluation.folds import rarest_classes
from genesift.evaluation.intervals import critical_value, interval
from genesift.evaluation.metrics import METRICS
from genesift.evaluation.scoring import AREAS, CELLS, CUSTOM, Scorer

_RESAMPLES = {CUSTOM: 100} | dict.fromkeys(AREAS, 400)
_USUAL_RESAMPLES = 1000
_MOST_CUSTOM = 48
"""A user's function is slow, so only this many evenly spread candidates are resampled with it."""
_SHARED_TRAINING = 1.3
"""Folds train on each other's test rows, so their pooled score varies this much more."""


@dataclass(frozen=True, eq=False)
class Resampled:
    """The candidates' metric on all predictions and on each half sample.

    Attributes
    ----------
    measured : ndarray of shape (n_candidates,)
    halves : ndarray of shape (n_resamples, n_candidates)
        Resamples 0 and 1 are the two halves of one split, and so on.
    """

    measured: np.ndarray
    halves: np.ndarray

    @classmethod
    def join(cls, parts: Iterable["Resampled"]) -> "Resampled":
        """The candidates of several models or rankers, end to end."""
        measured, halves = zip(*((part.measured, part.halves) for part in parts), strict=True)
        return cls(np.concatenate(measured), np.hstack(halves))

    def __getitem__(self, chosen: Any) -> "Resampled":
        """Some of the candidates, by a slice, a mask or positions."""
        return Resampled(self.measured[chosen], self.halves[:, chosen])

    @cached_property
    def errors(self) -> np.ndarray:
        """Each candidate's standard error."""
        return self.halves.std(axis=0)

    def left_out(self, picks: np.ndarray | None = None) -> np.ndarray:
        """For each half, the metric of its pick (by default its best) on the other half."""
        picks = best_index(self.halves) if picks is None else picks
        return self.halves[np.arange(len(picks)) ^ 1, picks]


@dataclass(frozen=True, eq=False)
class Bootstrap:
    """One set of half samples, shared by all candidates so that they can be compared.

    Attributes
    ----------
    scorer : Scorer
        The truth and the metric.
    rows : ndarray of shape (n_predictions,)
        The row behind each prediction. A row's repeats are drawn together.
    groups : ndarray of shape (n_rows,), optional
        Each row's group. Groups are drawn whole.
    seed : int
    cross_validated : bool
        False where one fixed model predicted rows that it never saw, as in a new cohort.
    """

    scorer: Scorer
    rows: np.ndarray
    groups: np.ndarray | None = None
    seed: int = 0
    cross_validated: bool = True

    def resample(self, scores: np.ndarray) -> Resampled:
        """Score candidates × predictions × classes on all predictions and on each half."""
        measured = self.scorer.measured(scores)
        step = -(-len(scores) // _MOST_CUSTOM) if self.scorer.name == CUSTOM else 1
        halves = np.vstack([self.scorer.values(scores[::step], w) for w in self.weights()])
        # Metrics that are not linear, or that miss a class, run higher or lower on half the rows.
        halves += measured[::step] - halves.mean(axis=0)
        return Resampled(measured, halves[:, np.arange(len(scores)) // step])

    def estimate(self, candidates: Resampled, picks: np.ndarray | None = None) -> Estimate:
        """Estimate the metric of the candidate that a rule picks, allowing for the picking.

        Parameters
        ----------
        candidates : Resampled
            In order of preference, since ties go to the first.
        picks : ndarray of shape (n_resamples,), optional
            What the rule picks on each half, such as
            ``compact_index(candidates.halves, candidates.errors)``. By default, the best.

        Returns
        -------
        Estimate
            With one candidate, its measured score. Never above the highest measured score.
        """
        left_out = candidates.left_out(picks)
        value = float(min(left_out.mean(), candidates.measured.max()))
        if len(candidates.measured) == 1:
            value = float(candidates.measured[0])
        error = float(left_out.std())
        unlearnt = np.unique(self.scorer.truth[self._is_lone & self.cross_validated])
        bounds = interval(value, error, self._reach, self.scorer, self.rows, self._units, unlearnt)
        return Estimate(value, bounds)

    def gain(
        self, candidates: Resampled, rivals: Resampled, picks: np.ndarray | None = None
    ) -> Estimate:
        """The paired difference between the pick of `candidates` and the best of `rivals`."""
        gains = candidates.left_out(picks) - rivals.left_out()
        value, half = float(gains.mean()), self._reach * float(gains.std())
        return Estimate(value, (value - half, value + half))

    def intervals(self, scores: np.ndarray) -> dict[str, Any]:
        """For one set of scores (predictions × classes), an interval for each entry of `evaluate`.

        A class with no rows has None for its recall.
        """

        def bounds(**changes: Any) -> tuple[float, float]:
            other = replace(self, scorer=replace(self.scorer, **changes))
            return other.estimate(other.resample(scores[None])).interval

        found = {name: bounds(metric=name) for name in METRICS if name != self.scorer.name}
        recall = {
            str(label): bounds(metric="sn", positive=code) if code in self.scorer.truth else None
            for code, label in enumerate(self.scorer.classes)
        }
        return {**found, self.scorer.name: bounds(), "recall": recall}

    def weights(self) -> Iterator[np.ndarray]:
        """Blocks of resamples × predictions, saying how often each prediction counts: 0, 1 or 2."""
        step = max(1, CELLS // (2 * len(self.rows)))
        for start in range(0, len(self._sides), step):
            sides = np.unpackbits(self._sides[start : start + step], axis=1)[:, self._units]
            block = 2 * np.stack([sides, 1 - sides], axis=1).reshape(-1, len(self.rows))
            block[:, self._is_lone] = 1
            yield block

    @cached_property
    def _units(self) -> np.ndarray:
        units = self.rows if self.groups is None else self.groups[self.rows]
        return np.unique(units, return_inverse=True)[1]

    @cached_property
    def _is_lone(self) -> np.ndarray:
        """Predictions whose unit is all of their class and nothing else, and so is in each half."""
        truth, units = self.scorer.truth, self._units
        class_sizes, unit_sizes = np.bincount(truth), np.bincount(units)
        is_lone = np.zeros(len(truth), bool)
        for code in np.flatnonzero((class_sizes > 0) & (class_sizes <= unit_sizes.max())):
            is_lone |= (inside := truth == code) & np.array_equal(inside, units == units[inside][0])
        return is_lone

    @cached_property
    def _sides(self) -> np.ndarray:
        """Splits × units, as packed bits. The units of each class go to the two sides in turn."""
        strata = rarest_classes(self.scorer.truth, self._units)
        order, ends = np.argsort(strata, kind="stable"), np.cumsum(np.bincount(strata))
        turns, places = (np.arange(len(order)) % 2).astype(np.uint8), np.argsort(order)
        rng, sides = np.random.default_rng(self.seed), []
        for _ in range(_RESAMPLES.get(self.scorer.name, _USUAL_RESAMPLES) // 2):
            for stratum in np.split(turns, ends[:-1]):
                rng.shuffle(stratum)
            sides.append(np.packbits(turns[places]))
        return np.array(sides)

    @property
    def _reach(self) -> float:
        allowance = _SHARED_TRAINING if self.cross_validated else 1
        return allowance * critical_value(self._units.max() + 1)
