"""One metric of any kind, for many candidates under many weightings of the predictions."""

from collections.abc import Callable
from dataclasses import dataclass
from numbers import Real
from typing import Any

import numpy as np

from genesift.errors import InputError
from genesift.evaluation.metrics import Tally, curves, decisions, evaluate
from genesift_kernels.threads import in_threads

CUSTOM = "custom"
"""What a user's function is called in tables and summaries."""
AREAS = ("auc", "average_precision")
CELLS = 2**24


def metric_key(metric: str | Callable[..., Any]) -> str:
    """A metric's key in tables and summaries."""
    return metric if isinstance(metric, str) else CUSTOM


@dataclass(frozen=True, eq=False)
class Scorer:
    """Scores predicted probabilities against the truth.

    Attributes
    ----------
    truth : ndarray of shape (n_predictions,)
        The class code behind each prediction.
    classes : ndarray of shape (n_classes,)
        The labels that the codes stand for.
    positive : int or None
        The positive class's code. Without one, a class's metric is a mean over the classes.
    metric : str or callable
        One of `metrics.METRICS`, "average_precision", or `f(true, predicted)` on labels.
    """

    truth: np.ndarray
    classes: np.ndarray
    positive: int | None
    metric: str | Callable[..., Any]

    @property
    def name(self) -> str:
        """The metric's key in tables and summaries."""
        return metric_key(self.metric)

    def measured(self, scores: np.ndarray) -> np.ndarray:
        """The metric of each candidate, from scores of candidates × predictions × classes."""
        return self.values(scores, np.ones((1, len(self.truth)), np.uint8))[0]

    def curves(self, scores: np.ndarray) -> dict[str, np.ndarray]:
        """The usual metrics and the chosen one, for each candidate."""
        usual = curves(self.truth, scores, self.positive)
        return usual if self.name in usual else usual | {self.name: self.measured(scores)}

    def evaluate(self, scores: np.ndarray) -> dict[str, Any]:
        """One model's entry in a summary, from its scores of predictions × classes."""
        usual = evaluate(self.truth, scores, self.classes, self.positive)
        if self.name in usual:
            return usual
        return usual | {self.name: float(self.measured(scores[None])[0])}

    def values(self, scores: np.ndarray, weights: np.ndarray) -> np.ndarray:
        """The metric with each prediction counted several times, or not at all.

        Parameters
        ----------
        scores : ndarray of shape (n_candidates, n_predictions, n_classes)
        weights : ndarray of uint8, of shape (n_weightings, n_predictions)

        Returns
        -------
        ndarray of shape (n_weightings, n_candidates)
        """
        if not isinstance(self.metric, str):
            return self._called(self.metric, decisions(scores), weights)
        if self.metric in AREAS:
            return self._areas(scores, np.ascontiguousarray(weights.T))
        n_classes, counts = len(self.classes), weights.astype(np.float32)
        step = max(1, CELLS // max(len(self.truth), 4 * len(weights) * n_classes))
        parts = (decisions(scores[start : start + step]) for start in range(0, len(scores), step))
        tallies = (Tally(part, self.truth, counts, n_classes, self.positive) for part in parts)
        return np.hstack([getattr(tally, self.metric)() for tally in tallies])

    def _areas(self, scores: np.ndarray, weights: np.ndarray) -> np.ndarray:
        from genesift_kernels.areas import areas

        codes = range(len(self.classes)) if self.positive is None else [self.positive]
        members, roc = {code: self.truth == code for code in codes}, self.metric == "auc"

        def mean_area(own: np.ndarray) -> np.ndarray:
            found = np.array([areas(own[:, code], members[code], weights, roc) for code in codes])
            defined = np.isfinite(found).sum(0)
            return np.where(defined, np.nansum(found, 0) / np.maximum(defined, 1), 0.5 * roc)

        return np.column_stack(in_threads(mean_area, scores))

    def _called(self, metric: Callable[..., Any], called: np.ndarray, weights: np.ndarray) -> Any:
        """The order of the rows cannot matter, so each confusion matrix is scored once."""
        n_classes, known = len(self.classes), {}
        true, predicted = self.classes[np.array(np.divmod(np.arange(n_classes**2), n_classes))]
        values = np.empty((len(weights), len(called)))
        for candidate, codes in enumerate(called):
            cells = self.truth.astype(np.intp) * n_classes + codes
            for row, counted in enumerate(weights):
                counts = np.bincount(cells, counted, n_classes**2).astype(np.int32)
                if (key := counts.tobytes()) not in known:
                    known[key] = _number(metric(true.repeat(counts), predicted.repeat(counts)))
                values[row, candidate] = known[key]
        return values


def _number(value: object) -> float:
    if not isinstance(value, Real) or not np.isfinite(float(value)):
        raise InputError(
            f"the metric must give one finite number, even where a class is never predicted, "
            f"but it gave {value!r}"
        )
    return float(value)
