"""Turning a classifier's raw output into probabilities over all of a fold's classes."""

import numpy as np


def from_evidence(evidence: np.ndarray) -> np.ndarray:
    """Probabilities in the same order as `evidence`, whose last axis is the class.

    This is the softmax where classes are close. Wide gaps are compressed, because float32 would
    round them all to zero and one, and AUC could no longer tell the rows apart.
    """
    weights = np.exp(np.arcsinh(evidence - evidence.max(axis=-1, keepdims=True)))
    return weights / weights.sum(axis=-1, keepdims=True)


def over_all_classes(probabilities: np.ndarray, present: np.ndarray, n_classes: int) -> np.ndarray:
    """Spread the last axis over `n_classes`, with zero for those that training never saw."""
    result = np.zeros((*probabilities.shape[:-1], n_classes), np.float32)
    result[..., present] = probabilities
    return result
