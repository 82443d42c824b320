"""Metrics of pooled predictions, for many candidates and many resamples at once."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

METRICS = ("sn", "sp", "acc", "mcc", "youden", "auc", "f1", "precision", "macro_f1", "weighted_f1")


def _ratio(top: np.ndarray, bottom: np.ndarray) -> np.ndarray:
    """Zero where undefined, as in scikit-learn."""
    top, bottom = np.broadcast_arrays(top, bottom)
    return np.divide(top, bottom, out=np.zeros(top.shape), where=bottom > 0)


@dataclass(frozen=True)
class Tally:
    """Counts per resample × candidate × class. Each metric is resamples × candidates.

    With a positive class, `sn`, `sp`, `f1` and `precision` are that class's; without one they
    are means over the classes, each taken against the rest.
    """

    predicted: np.ndarray
    """Class codes, candidates × predictions."""
    truth: np.ndarray
    weights: np.ndarray
    """How often each prediction counts, resamples × predictions, as float32."""
    n_classes: int
    positive: int | None

    @cached_property
    def support(self) -> np.ndarray:
        members = self.truth[:, None] == np.arange(self.n_classes)
        return (self.weights @ members.astype(np.float32)).astype(np.float64)[:, None, :]

    @cached_property
    def hits(self) -> np.ndarray:
        members = (np.flatnonzero(self.truth == code) for code in range(self.n_classes))
        return np.dstack([self._count(code, rows) for code, rows in enumerate(members)])

    @cached_property
    def calls(self) -> np.ndarray:
        return np.dstack([self._count(code, slice(None)) for code in range(self.n_classes)])

    def _count(self, code: int, rows: np.ndarray | slice) -> np.ndarray:
        called = (self.predicted[:, rows] == code).astype(np.float32)
        return (self.weights[:, rows] @ called.T).astype(np.float64)

    @property
    def _total(self) -> np.ndarray:
        return self.support.sum(-1)

    def _macro(self, per_class: np.ndarray) -> np.ndarray:
        present = self.support > 0
        return _ratio((per_class * present).sum(-1), present.sum(-1))

    def _headline(self, per_class: np.ndarray) -> np.ndarray:
        return self._macro(per_class) if self.positive is None else per_class[..., self.positive]

    def recall(self) -> np.ndarray:
        return _ratio(self.hits, self.support)

    def _class_f1(self) -> np.ndarray:
        return _ratio(2 * self.hits, self.support + self.calls)

    def sn(self) -> np.ndarray:
        return self._headline(self.recall())

    def sp(self) -> np.ndarray:
        others = self._total[..., None] - self.support
        return self._headline(_ratio(others - (self.calls - self.hits), others))

    def acc(self) -> np.ndarray:
        return _ratio(self.hits.sum(-1), self._total)

    def mcc(self) -> np.ndarray:
        """Gorodkin's form, which is Matthews's for two classes."""
        covariance = self.hits.sum(-1) * self._total - (self.support * self.calls).sum(-1)
        spreads = [self._total**2 - (counts**2).sum(-1) for counts in (self.support, self.calls)]
        return _ratio(covariance, np.sqrt(spreads[0] * spreads[1]))

    def youden(self) -> np.ndarray:
        """Balanced accuracy, rescaled so that chance is 0; SN + SP − 1 for two classes."""
        return (self.n_classes * self._macro(self.recall()) - 1) / (self.n_classes - 1)

    def f1(self) -> np.ndarray:
        return self._headline(self._class_f1())

    def precision(self) -> np.ndarray:
        return self._headline(_ratio(self.hits, self.calls))

    def macro_f1(self) -> np.ndarray:
        return self._macro(self._class_f1())

    def weighted_f1(self) -> np.ndarray:
        return _ratio((self._class_f1() * self.support).sum(-1), self._total)


def auc(truth: np.ndarray, scores: np.ndarray, positive: int | None) -> float:
    """Area under the ROC curve, ties counting half; with no positive class, the mean of all."""
    areas = []
    for code in range(scores.shape[1]) if positive is None else [positive]:
        inside, column = truth == code, scores[:, code]
        few, many = sorted((column[inside], column[~inside]), key=len)
        if len(few):
            few.sort()
            many.sort()
            below = many.searchsorted(few, "left").sum() + many.searchsorted(few, "right").sum()
            area = below / (2 * len(few) * len(many))
            areas.append(area if len(few) == inside.sum() else 1 - area)
    return float(np.mean(areas)) if areas else 0.5


def decisions(scores: np.ndarray) -> np.ndarray:
    """The class with the highest score, for scores of candidates × predictions × classes."""
    if scores.shape[-1] == 2:  # argmax is slow along so short an axis
        return (scores[..., 1] > scores[..., 0]).view(np.uint8)
    return scores.argmax(-1).astype(np.min_scalar_type(scores.shape[-1]))


def _tally(truth: np.ndarray, scores: np.ndarray, positive: int | None) -> Tally:
    once = np.ones((1, len(truth)), np.float32)
    return Tally(decisions(scores), truth, once, scores.shape[-1], positive)


def curves(truth: np.ndarray, scores: np.ndarray, positive: int | None) -> dict[str, np.ndarray]:
    """Every metric for each candidate, from scores of candidates × predictions × classes."""
    tally = _tally(truth, scores, positive)
    areas = np.array([auc(truth, candidate, positive) for candidate in scores])
    return {name: areas if name == "auc" else getattr(tally, name)()[0] for name in METRICS}


def evaluate(
    truth: np.ndarray, scores: np.ndarray, classes: np.ndarray, positive: int | None
) -> dict[str, Any]:
    """One model's entry in a summary, from class codes and predictions × classes scores."""
    entry = {name: float(v[0]) for name, v in curves(truth, scores[None], positive).items()}
    recall = _tally(truth, scores[None], positive).recall()[0, 0]
    return {**entry, "recall": dict(zip(map(str, classes), recall.tolist(), strict=True))}
