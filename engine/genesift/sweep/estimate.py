"""Bootstrap bias correction (Tsamardinos et al. 2018) for picking the top of a curve.

Each resample of the out-of-fold predictions picks its best candidate, which is then scored on
the rows that the resample left out. No model is refitted.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import partial

import numpy as np

from genesift.sweep.metrics import Metric, Tally
from genesift.sweep.sizes import best_index

N_RESAMPLES = 1000
_CELLS = 2**24


@dataclass(frozen=True)
class Estimate:
    value: float
    interval: tuple[float, float]
    """The middle 95% of the left-out scores."""


@dataclass(frozen=True)
class Resampled:
    """One model's curve under every resample."""

    picked: np.ndarray
    """Resamples × sizes: the metric on the rows drawn."""
    left_out: np.ndarray
    """Per resample, the metric of its best size on the rows not drawn."""

    def estimate(self) -> Estimate:
        return _summarize(self.left_out)

    def standard_error(self, index: int) -> float:
        return float(self.picked[:, index].std())


def winner_estimate(models: Mapping[str, Resampled]) -> Estimate:
    """The estimate for picking the model as well as the size."""
    winners = best_index(np.column_stack([model.picked.max(1) for model in models.values()]))
    left_out = np.column_stack([model.left_out for model in models.values()])
    return _summarize(left_out[np.arange(len(winners)), winners])


def _summarize(values: np.ndarray) -> Estimate:
    low, high = np.quantile(values, [0.025, 0.975])
    return Estimate(float(values.mean()), (float(low), float(high)))


@dataclass(frozen=True)
class Bootstrap:
    """The same resamples for every model."""

    truth: np.ndarray
    units: np.ndarray
    """Each prediction's group, or row: a unit's predictions are drawn together."""
    n_classes: int
    positive: int | None
    metric: Metric
    seed: int

    def resample(self, predicted: np.ndarray) -> Resampled:
        """Resample the predicted classes of one model, sizes × predictions."""
        tally = partial(Tally, n_classes=self.n_classes, positive=self.positive)
        picked, left_out = [], []
        for weights in self._weights():
            step = max(1, _CELLS // max(len(self.truth), 4 * len(weights) * self.n_classes))
            parts = (predicted[i : i + step] for i in range(0, len(predicted), step))
            values = np.hstack([self._value(tally(part, self.truth, weights)) for part in parts])
            picked.append(values)
            for size, drawn in zip(best_index(values), weights, strict=True):
                rest = np.flatnonzero(drawn == 0)
                once = np.ones((1, len(rest)), np.float32)
                left_out.append(
                    self._value(tally(predicted[size, rest][None], self.truth[rest], once))
                )
        return Resampled(np.vstack(picked), np.ravel(left_out))

    def _value(self, tally: Tally) -> np.ndarray:
        return getattr(tally, self.metric)()

    def _weights(self) -> Iterator[np.ndarray]:
        """Blocks of resamples × predictions, saying how often each prediction is drawn."""
        units = np.unique(self.units, return_inverse=True)[1]
        n_units = units.max() + 1
        chance = np.random.default_rng(self.seed)
        step = max(1, _CELLS // len(units))
        for start in range(0, N_RESAMPLES, step):
            block = np.empty((min(step, N_RESAMPLES - start), len(units)), np.float32)
            for weights in block:
                # With few rows, a draw can hold or leave out one class only, and then has no score.
                for _ in range(1000):
                    counts = np.bincount(chance.integers(n_units, size=n_units), minlength=n_units)
                    weights[:] = counts[units]
                    if _is_mixed(self.truth[weights > 0]) and _is_mixed(self.truth[weights == 0]):
                        break
            yield block


def _is_mixed(truth: np.ndarray) -> bool:
    return len(truth) > 0 and truth.min() < truth.max()
