"""An estimate, and the rules that pick a candidate from a curve."""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class Estimate:
    """What a metric is expected to be on new rows, with its 95% interval."""

    value: float
    interval: tuple[float, float]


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
