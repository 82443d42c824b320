"""Negative binomial regression by maximum likelihood. Arrays are samples × genes."""

import numpy as np

from genesift.differential.linear import LinearModel, WeightedFit

MAX_STEPS = 100
_LONGEST_STEP = 1.5
"""The log-likelihood's third derivative is bounded by its second, so a Newton step that moves no
log mean by more than this always gains, and no line search is needed."""


def rough_coefficients(model: LinearModel, counts: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """Least squares on the logs, from which the iterations start."""
    return WeightedFit(model, np.ones_like(counts)).solve(np.log(counts / sizes + 0.1))


def maximise(
    model: LinearModel,
    counts: np.ndarray,
    sizes: np.ndarray,
    dispersions: np.ndarray | float,
    start: np.ndarray | None = None,
    tolerance: float = 1e-6,
) -> tuple[np.ndarray, np.ndarray]:
    """Fit means of `sizes * exp(model.predict(coefficients))` by Newton's method.

    Parameters
    ----------
    model : LinearModel
    counts : ndarray of shape (n_samples, n_genes)
    sizes : ndarray of shape (n_samples, 1) or (n_samples, n_genes)
        Relative depths, near 1. A size of 0, with a count of 0, leaves that count out.
    dispersions : float or ndarray of shape (n_genes,)
    start : ndarray of shape (n_coefficients, n_genes), optional
    tolerance : float
        A gene has converged once a step lowers its deviance by less than this.

    Returns
    -------
    coefficients : ndarray of shape (n_coefficients, n_genes)
    converged : ndarray of shape (n_genes,)
    """
    found = rough_coefficients(model, counts, sizes) if start is None else start.copy()
    converged = np.zeros(counts.shape[1], bool)
    active = np.arange(counts.shape[1])
    alpha = np.broadcast_to(dispersions, active.shape)
    means = sizes * np.exp(model.predict(found))
    for _ in range(MAX_STEPS):
        damping = 1 / (1 + alpha * means)
        scores = (counts - means) * damping
        step = WeightedFit(model, means * (1 + alpha * counts) * damping**2).solve(scores)
        change = model.predict(step)
        reach = np.abs(change).max(axis=0)
        if reach.max() > _LONGEST_STEP:
            # The small mean of a zero may fall at any pace, since its curvature only shrinks.
            is_free = (counts == 0) & (change < 0) & (alpha * means < 1)
            reach = np.abs(change).max(axis=0, where=~is_free, initial=0)
        share = _LONGEST_STEP / reach.clip(min=_LONGEST_STEP)
        found[:, active] += share * step
        is_done = np.einsum("sg,sg->g", scores, change) < tolerance
        converged[active[is_done]] = True
        if is_done.all():
            break
        if is_done.any():
            active, alpha, share, counts, means, change = (
                array.compress(~is_done, axis=-1)
                for array in (active, alpha, share, counts, means, change)
            )
        means *= np.exp(share * change)
    return found, converged
