"""limma's moderated t-test (Smyth 2004), with pylimma's voom weights and prior variances.

The regressions are fitted here, since pylimma's `lm_fit` takes weighted genes one at a time.
"""

import numpy as np
import pylimma
from scipy.special import stdtr

from genesift.differential.linear import LinearModel, WeightedFit, in_chunks, residual_df


def voom(counts: np.ndarray, model: LinearModel, depths: np.ndarray) -> dict[str, np.ndarray]:
    """Test the last column of `model`, as `voom`, `lmFit` and `eBayes` do.

    Parameters
    ----------
    counts : ndarray of shape (n_samples, n_genes)
    model : LinearModel
    depths : ndarray of shape (n_samples,)
        Library sizes times their TMM factors.

    Returns
    -------
    dict
        By gene: `change` in log2, the moderated `t`, and `p`.
    """
    # The fixed span is that of limma 3.54.
    weighted = pylimma.voom(counts.T, model.matrix, lib_size=depths, adaptive_span=False)
    return _moderated(weighted["E"].T, weighted["weights"].T, model, None)


def limma_trend(logs: np.ndarray, model: LinearModel) -> dict[str, np.ndarray]:
    """As `voom`, for `logs` (samples × genes, NaN if missing): `lmFit`, `eBayes(trend=TRUE)`."""
    return _moderated(np.nan_to_num(logs), ~np.isnan(logs), model, np.nanmean(logs, axis=0))


def _moderated(
    logs: np.ndarray, weights: np.ndarray, model: LinearModel, trend: np.ndarray | None
) -> dict[str, np.ndarray]:
    def fit(y: np.ndarray, w: np.ndarray) -> tuple[np.ndarray, ...]:
        equations = WeightedFit(model, w)
        coefficients, df = equations.solve(w * y), residual_df(model, w > 0)
        coefficients += equations.solve(w * (y - model.predict(coefficients)))  # undoes the ridge
        squares = (w * (y - model.predict(coefficients)) ** 2).sum(axis=0)
        return coefficients[-1], equations.covariance[:, -1, -1], squares / df.clip(min=1), df

    change, unscaled, variances, df = in_chunks(fit, logs, weights)
    prior = pylimma.squeeze_var(variances, df, covariate=trend, legacy=True)
    t = change / np.sqrt(unscaled * prior["var_post"])
    total_df = np.minimum(df + prior["df_prior"], df.sum())
    return {"change": change, "t": t, "p": 2 * stdtr(total_df, -np.abs(t))}
