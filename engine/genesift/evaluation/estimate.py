"""Bootstrap bias correction (Tsamardinos et al. 2018) for picking the top of a curve.

Each resample of the out-of-fold predictions picks its best candidate, which is then scored on
the rows that the resample left out. No model is refitted.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import numpy as np

from genesift.evaluation.metrics import Tally
from genesift.options.sweep import Metric

N_RESAMPLES = 1000
_MOST_DRAWS = 50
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
    mean, (low, high) = float(values.mean()), np.quantile(values, [0.025, 0.975]).tolist()
    # Near a perfect score, a few resamples can pull the mean below all the others.
    return Estimate(mean, (min(low, mean), max(high, mean)))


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
        picked, left_out = [], []
        for weights in self._weights():
            picked.append(self._values(predicted, weights))
            winners, choice = np.unique(best_index(picked[-1]), return_inverse=True)
            rest = self._values(predicted[winners], (weights == 0).astype(np.float32))
            left_out.append(rest[np.arange(len(choice)), choice])
        return Resampled(np.vstack(picked), np.concatenate(left_out))

    def _values(self, predicted: np.ndarray, weights: np.ndarray) -> np.ndarray:
        step = max(1, _CELLS // max(len(self.truth), 4 * len(weights) * self.n_classes))
        parts = (predicted[start : start + step] for start in range(0, len(predicted), step))
        tallies = (Tally(p, self.truth, weights, self.n_classes, self.positive) for p in parts)
        return np.hstack([getattr(tally, self.metric)() for tally in tallies])

    def _weights(self) -> Iterator[np.ndarray]:
        """Blocks of resamples × predictions, saying how often each prediction is drawn."""
        units = np.unique(self.units, return_inverse=True)[1]
        n_units = units.max() + 1
        members = np.eye(self.n_classes, dtype=np.float32)[self.truth]
        rng = np.random.default_rng(self.seed)
        step = max(1, _CELLS // len(units))
        for start in range(0, N_RESAMPLES, step):
            block = np.empty((min(step, N_RESAMPLES - start), len(units)), np.float32)
            redraw = np.arange(len(block))
            # With few rows, a draw can hold or leave out one class only, and then has no score.
            for _ in range(_MOST_DRAWS):
                for row in redraw:
                    drawn = rng.integers(n_units, size=n_units)
                    block[row] = np.bincount(drawn, minlength=n_units)[units]
                sides = block[redraw], block[redraw] == 0
                n_classes = [np.count_nonzero(side @ members, axis=1) for side in sides]
                redraw = redraw[np.minimum(*n_classes) < 2]
            yield block


def best_index(values: np.ndarray) -> np.ndarray:
    """The first highest value on the last axis, so ties go to fewer features."""
    # Equal metrics can differ in the last bit when they come from different counts.
    return np.argmax(values >= values.max(-1, keepdims=True) - 1e-12, axis=-1)


def compact_index(values: np.ndarray, errors: np.ndarray | float) -> np.ndarray:
    """The first value on the last axis within one standard error of the best.

    `errors` holds each candidate's standard error, of which the best one's counts.
    """
    error = np.broadcast_to(errors, values.shape[-1])[best_index(values)]
    return np.argmax(values >= (values.max(-1) - error)[..., None] - 1e-12, axis=-1)
