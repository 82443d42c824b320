"""Turning a classifier's raw output into probabilities over all of a fold's classes."""

import numpy as np

from genesift_kernels.device import Array, array_module, to_host


def from_evidence(evidence: Array) -> Array:
    """Probabilities in the same order as `evidence`, whose last axis is the class.

    This is the softmax where classes are close. Wide gaps are compressed, because float32 would
    round them all to zero and one, and AUC could no longer tell the rows apart.
    """
    xp = array_module(evidence)
    weights = xp.exp(xp.arcsinh(evidence - evidence.max(axis=-1, keepdims=True)))
    return weights / weights.sum(axis=-1, keepdims=True)


def over_all_classes(probabilities: Array, present: np.ndarray, n_classes: int) -> np.ndarray:
    """Spread the last axis over `n_classes`, with zero for those that training never saw."""
    result = np.zeros((*probabilities.shape[:-1], n_classes), np.float32)
    result[..., present] = to_host(probabilities)
    return result
