"""PyDESeq2's per-gene fits, done for many genes at once through its `Inference` interface.

PyDESeq2 calls an optimiser once for each gene, and spends nearly all its time in that call's
overhead.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
from pydeseq2.default_inference import DefaultInference
from scipy.special import digamma, ndtr

from genesift.differential.linear import LinearModel, WeightedFit, in_chunks
from genesift.differential.negative_binomial import MAX_STEPS, maximise, rough_coefficients
from genesift.errors import InputError

_LARGEST_COEFFICIENT = 30


def _descend(
    slope: Callable[[np.ndarray, np.ndarray], np.ndarray],
    start: np.ndarray,
    curvature: np.ndarray,
    bounds: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """The local minima below `start` of many functions, and whether each was reached.

    The steps are secant steps, kept inside a bracket.
    """
    found, active, converged = start.copy(), np.arange(len(start)), np.zeros(len(start), bool)
    low, high = np.full_like(start, -np.inf), np.full_like(start, np.inf)
    x, gradient = start, slope(start, active)
    for _ in range(MAX_STEPS):
        low, high = np.where(gradient < 0, x, low), np.where(gradient > 0, x, high)
        target = x - np.clip(gradient / curvature, -2, 2)
        astray = (target < low) | (target > high)
        target[astray] = (low[astray] + high[astray]) / 2
        # DESeq2 also stops where the likelihood is flat, as it is at the least dispersion.
        target = np.where(np.abs(gradient) < 1e-5, x, np.clip(target, *bounds))
        found[active] = target
        moving = np.abs(target - x) > 1e-3
        converged[active[~moving]] = True
        if not moving.any():
            break
        active, low, high, target = active[moving], low[moving], high[moving], target[moving]
        reached = slope(target, active)
        curvature = np.maximum((reached - gradient[moving]) / (target - x[moving]), 1e-12)
        x, gradient = target, reached
    return found, converged


class BatchedInference(DefaultInference):
    """The routines that `DeseqDataSet.deseq2` and a two-sided `DeseqStats.summary` call.

    Arrays are samples × genes, and every design matrix is that of `model`.
    """

    def __init__(self, model: LinearModel) -> None:
        super().__init__(n_cpus=1)
        self.model = model

    def lin_reg_mu(
        self, counts: np.ndarray, size_factors: np.ndarray, design_matrix: np.ndarray, min_mu: float
    ) -> np.ndarray:
        coefficients = (np.linalg.pinv(design_matrix) / size_factors) @ counts
        means = (size_factors[:, None] * design_matrix) @ coefficients
        return np.maximum(means, min_mu, out=means)

    def alpha_mle(
        self,
        counts: np.ndarray,
        design_matrix: np.ndarray,
        mu: np.ndarray,
        alpha_hat: np.ndarray,
        min_disp: float,
        max_disp: float,
        prior_disp_var: float = np.inf,
        **_: Any,
    ) -> tuple[np.ndarray, np.ndarray]:
        """Dispersions that maximise the Cox-Reid likelihood, times a log-normal prior if given."""

        def fit(y: np.ndarray, means: np.ndarray, centre: np.ndarray) -> tuple[np.ndarray, ...]:
            def slope(log_alpha: np.ndarray, genes: np.ndarray) -> np.ndarray:
                alpha, observed, expected = np.exp(log_alpha), y[:, genes], means[:, genes]
                excess = expected * alpha
                terms = digamma(observed + 1 / alpha) - digamma(1 / alpha) - np.log1p(excess)
                terms -= alpha * (observed - expected) / (1 + excess)
                weights = expected / (1 + excess)
                leverages = WeightedFit(self.model, weights).leverages()
                cox_reid = 0.5 * alpha * (weights * leverages).sum(axis=0)
                prior = (log_alpha - centre[genes]) / prior_disp_var
                return terms.sum(axis=0) / alpha - cox_reid + prior

            information = 0.5 * ((1 + np.exp(-centre) / means) ** -2).sum(axis=0)
            bounds = np.log([min_disp, max_disp])
            return _descend(slope, centre, information + 1 / prior_disp_var, bounds)

        log_alpha, converged = in_chunks(fit, counts, mu, np.log(alpha_hat))
        return np.exp(log_alpha), converged

    def dispersion_trend_gamma_glm(
        self, covariates: pd.Series, targets: pd.Series
    ) -> tuple[np.ndarray, np.ndarray, bool]:
        """The trend a + b / mean, leaving out the genes far from it (Love and others 2014).

        PyDESeq2's first fit includes the genes with no dispersion at all, so it lies too low, and
        the genes far above it never return. Here, as in R, every round chooses afresh.
        """
        if not (targets > 1e-6).any():
            raise InputError(
                "deseq2 gave no result: no gene varies between replicates as much as counts do. "
                "If these are not read counts, say what they are with --scale"
            )
        coefficients, converged = np.array([0.1, 1.0]), False
        for _ in range(10):
            ratios = targets / (coefficients[0] + coefficients[1] * covariates)
            if not (near := ratios.between(1e-4, 15) & (targets > 1e-6)).any():
                break
            fit = super().dispersion_trend_gamma_glm(covariates[near], targets[near])
            previous, (coefficients, _, converged) = coefficients, fit
            if np.allclose(coefficients, previous, rtol=1e-3):
                break
        return coefficients, coefficients[0] + coefficients[1] * covariates.to_numpy(), converged

    def irls(
        self,
        counts: np.ndarray,
        size_factors: np.ndarray,
        design_matrix: np.ndarray,
        disp: np.ndarray,
        min_mu: float,
        beta_tol: float,
    ) -> tuple[np.ndarray, ...]:
        """Negative binomial regressions: coefficients, means, leverages and convergence."""
        model, sizes = self.model, size_factors[:, None]

        def fit(y: np.ndarray, alpha: np.ndarray) -> tuple[np.ndarray, ...]:
            beta = rough_coefficients(model, y, sizes)
            active, converged = np.arange(len(alpha)), np.ones(len(alpha), bool)
            for _ in range(MAX_STEPS):
                means = np.maximum(sizes * np.exp(model.predict(beta[:, active])), min_mu)
                weights = means / (1 + means * alpha[active])
                response = np.log(means / sizes) + y[:, active] / means - 1
                solved = WeightedFit(model, weights).solve(weights * response)
                change = np.abs(solved - beta[:, active]).max(axis=0)
                beta[:, active] = solved.clip(-_LARGEST_COEFFICIENT, _LARGEST_COEFFICIENT)
                if not (active := active[change > np.sqrt(beta_tol)]).size:
                    break
            else:
                # As in R, genes on which these steps do not settle get the likelihood's maximum.
                fallback = maximise(model, y[:, active], sizes, alpha[active])
                beta[:, active], converged[active] = fallback
            means = sizes * np.exp(model.predict(beta))
            leverages = WeightedFit(model, 1 / (1 / np.maximum(means, min_mu) + alpha)).leverages()
            return beta, means, leverages, converged

        beta, means, leverages, converged = in_chunks(fit, counts, disp)
        return beta.T, means, leverages, converged

    def wald_test(
        self,
        design_matrix: np.ndarray,
        disp: np.ndarray,
        lfc: np.ndarray,
        mu: np.ndarray,
        contrast: np.ndarray,
        **_: Any,
    ) -> tuple[np.ndarray, ...]:
        """Two-sided p-values for the last coefficient, their statistics and standard errors."""

        def fit(means: np.ndarray, alpha: np.ndarray) -> tuple[np.ndarray]:
            equations = WeightedFit(self.model, means / (1 + means * alpha))
            return (np.sqrt(equations.covariance[:, -1, -1]),)

        (errors,) = in_chunks(fit, mu, disp)
        statistics = lfc @ contrast / errors
        return 2 * ndtr(-np.abs(statistics)), statistics, errors
