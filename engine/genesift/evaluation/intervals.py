"""95% intervals from a standard error, kept honest near a metric's bounds and with few groups."""

import numpy as np
from scipy.special import stdtrit

from genesift.evaluation.scoring import CUSTOM, Scorer

Interval = tuple[float, float]


def critical_value(n_units: int) -> float:
    """Student's t, since the standard error comes from only so many rows or groups."""
    return float(stdtrit(max(n_units - 1, 1), 0.975))


def interval(
    value: float,
    error: float,
    reach: float,
    scorer: Scorer,
    rows: np.ndarray,
    units: np.ndarray,
    unlearnt: np.ndarray,
) -> Interval:
    """The interval `value ± reach × error`, widened to Wilson's where that reaches further.

    Near a perfect score, or with few groups, the error itself can be 0 by chance.

    Parameters
    ----------
    value, error : float
        The metric, and its standard error.
    reach : float
        How many standard errors the interval spans on either side.
    scorer : Scorer
        Tells the metric's range. A user's function has none, and its interval is not widened.
    rows, units : ndarray of shape (n_predictions,)
        The row, and the row or group, behind each prediction.
    unlearnt : ndarray of int
        Classes that no fold could both train and test on. Their recall is 0, and can be no lower.

    Returns
    -------
    low, high : float
    """
    low, high = value - reach * error, value + reach * error
    if scorer.name == CUSTOM:
        return low, high
    is_centred = scorer.name in ("youden", "mcc")
    floor = min(value, -1 / (len(scorer.classes) - 1) if is_centred else 0)
    share = float(np.clip((value - floor) / (1 - floor), 0, 1))
    variance = share * (1 - share)
    # A perfect score does not show how alike a group's rows are, so each group counts once.
    counted = rows if variance > 1e-9 else units
    trials = np.array([_trials(scorer, counted, unlearnt), _trials(scorer, counted, unlearnt[:0])])
    pull = reach**2 / trials
    half = np.sqrt(pull * variance + pull**2 / 4)
    wilson = floor + (1 - floor) * (share + pull / 2 + half * [-1, 1]) / (1 + pull)
    return float(max(min(low, wilson[0]), floor)), float(max(min(max(high, wilson[1]), 1), value))


def _trials(scorer: Scorer, units: np.ndarray, certain: np.ndarray) -> float:
    """How many independent trials the metric rests on, at most. `certain` classes do not vary."""
    n_classes = len(scorer.classes)
    pairs = np.unique(units.astype(np.int64) * n_classes + scorer.truth)
    counts = np.bincount(pairs % n_classes, minlength=n_classes)
    if scorer.positive is not None and scorer.name in ("sn", "sp"):
        inside = counts[scorer.positive]
        return max(inside if scorer.name == "sn" else counts.sum() - inside, 1)
    if scorer.name in ("youden", "auc", "macro_f1", "sn"):
        varying = np.delete(counts, certain) if counts.sum() > counts[certain].sum() else counts
        return np.count_nonzero(counts) ** 2 / (1 / varying[varying > 0]).sum()
    return float(counts.sum())
