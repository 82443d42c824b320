"""edgeR's likelihood ratio test (McCarthy, Chen and Smyth 2012).

The empirical Bayes steps are edgepython's. The regressions are fitted here, since its own take
time in the cube of the number of subjects.
"""

import numpy as np
from edgepython import WLEB, squeeze_var
from scipy.special import chdtrc, gammaln, xlogy

from genesift.differential.linear import LinearModel, WeightedFit, in_chunks, residual_df
from genesift.differential.negative_binomial import maximise

_GRID = np.arange(-10.0, 11)
"""The dispersions at which likelihoods are taken are 0.1 × 2 to these powers."""


def edger(counts: np.ndarray, model: LinearModel, depths: np.ndarray) -> dict[str, np.ndarray]:
    """Test the last column of `model`, as `estimateDisp`, `glmFit` and `glmLRT` do.

    Parameters
    ----------
    counts : ndarray of shape (n_samples, n_genes)
    model : LinearModel
    depths : ndarray of shape (n_samples,)
        Library sizes times their TMM factors.

    Returns
    -------
    dict
        By gene: `change` in log2, the likelihood ratio `lr`, `p` and `converged`.
    """
    sizes = depths[:, None] / depths.mean()
    null = LinearModel(model.blocks, model.columns[:, :-1])

    def test(y: np.ndarray, alpha: np.ndarray) -> tuple[np.ndarray, ...]:
        full, full_converged = _deviances(model, y, sizes, alpha)
        reduced, reduced_converged = _deviances(null, y, sizes, alpha)
        # An eighth of a read keeps the fold change finite where one condition has none.
        coefficients, converged = maximise(model, y + sizes / 8, sizes, alpha)
        converged &= full_converged & reduced_converged
        return coefficients[-1] / np.log(2), np.maximum(reduced - full, 0), converged

    change, ratio, converged = in_chunks(test, counts, _dispersions(counts, model, sizes))
    return {"change": change, "lr": ratio, "p": chdtrc(1, ratio), "converged": converged}


def _deviances(
    model: LinearModel, counts: np.ndarray, sizes: np.ndarray, alpha: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    coefficients, converged = maximise(model, counts, sizes, alpha)
    means = (sizes * np.exp(model.predict(coefficients))).clip(min=1e-300)
    excess = np.log1p(alpha * counts) - np.log1p(alpha * means)
    terms = xlogy(counts, counts / means) - (counts + 1 / alpha) * excess
    return 2 * terms.sum(axis=0), converged


def _dispersions(counts: np.ndarray, model: LinearModel, sizes: np.ndarray) -> np.ndarray:
    """Tagwise: each gene's likelihood is joined with that of genes of a like abundance."""
    likelihoods, df = in_chunks(lambda y: _profile_likelihoods(model, y, sizes), counts)
    common = (
        0.1 * 2 ** WLEB(_GRID, likelihoods.sum(axis=1), trend=False, individual=False)["overall"]
    )
    pooled = LinearModel(np.zeros(len(counts), int), np.empty((len(counts), 0)))
    (abundance,), _ = in_chunks(lambda y: maximise(pooled, y + 2 * sizes, sizes, common), counts)
    # The legacy span and prior are those of edgeR 3.40.
    shared = WLEB(
        _GRID, likelihoods.T, covariate=abundance, legacy_span=True, individual=False, m0_out=True
    )
    trend = 0.1 * 2 ** shared["trend"]
    deviances, _ = in_chunks(lambda y, alpha: _deviances(model, y, sizes, alpha), counts, trend)
    variances = deviances.clip(min=0) / df.clip(min=1)
    prior_df = squeeze_var(variances, df, covariate=abundance, legacy=True)["df_prior"]
    weight = min(prior_df / (len(counts) - model.matrix.shape[1]), 1e6)
    own = WLEB(_GRID, likelihoods.T, weight, m0=shared["shared.loglik"], trend=False)
    return 0.1 * 2 ** own["individual"]


def _profile_likelihoods(
    model: LinearModel, counts: np.ndarray, sizes: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Cox-Reid log-likelihoods, grid × genes, up to a constant; and the degrees of freedom."""
    coefficients, _ = maximise(model, counts, sizes, 0.05)
    # Zeros that are fitted exactly, as of a subject with no reads, say nothing of the dispersion.
    is_used = (counts > 0) | (sizes * np.exp(model.predict(coefficients)) > 1e-4)
    sizes, df = sizes * is_used, residual_df(model, is_used)
    distinct, positions = np.unique(counts, return_inverse=True)
    totals = counts.sum(axis=0)
    likelihoods = np.empty((len(_GRID), counts.shape[1]))
    for row, alpha in enumerate(0.1 * 2**_GRID):
        coefficients, _ = maximise(model, counts, sizes, alpha, coefficients, tolerance=1e-3)
        logs = model.predict(coefficients)
        means = sizes * np.exp(logs)
        terms = (gammaln(distinct + 1 / alpha) - gammaln(1 / alpha))[positions]
        terms += counts * logs - (counts + 1 / alpha) * np.log1p(alpha * means)
        adjustment = WeightedFit(model, means / (1 + alpha * means)).log_determinant() / 2
        likelihoods[row] = terms.sum(axis=0) + totals * np.log(alpha) - adjustment
    return likelihoods * (df > 0), df
