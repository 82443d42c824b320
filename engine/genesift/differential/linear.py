"""Weighted least squares for many genes on one design. Arrays are samples × genes."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse

from genesift_kernels.threads import in_threads

CHUNK_CELLS = 2**15
RIDGE = 1e-6
"""DESeq2's. It also keeps a fit defined where weights of zero leave a coefficient free."""


def in_chunks(fit: Callable[..., tuple[np.ndarray, ...]], *arrays: np.ndarray) -> list[np.ndarray]:
    """Apply `fit` to cache-sized chunks of genes, in threads, and join its results.

    Genes lie along the last axis of every array and result. The first array is samples × genes.
    """
    n_samples, n_genes = arrays[0].shape
    width = max(32, CHUNK_CELLS // n_samples)

    def fit_chunk(start: int) -> tuple[np.ndarray, ...]:
        parts = (array[..., start : start + width] for array in arrays)
        return fit(*(np.array(part, float, order="C") for part in parts))

    chunks = in_threads(fit_chunk, range(0, n_genes, width))
    return [np.concatenate(parts, axis=-1) for parts in zip(*chunks, strict=True)]


@dataclass(frozen=True)
class LinearModel:
    """An intercept for each block of samples, then a slope for each column.

    The intercepts are eliminated from the normal equations, so that a fit takes no longer with
    hundreds of blocks, such as the subjects of a paired design, than with one.

    Attributes
    ----------
    blocks : ndarray of shape (n_samples,)
        Each sample's block, from 0.
    columns : ndarray of shape (n_samples, n_columns)
    """

    blocks: np.ndarray
    columns: np.ndarray

    @cached_property
    def n_blocks(self) -> int:
        return int(self.blocks.max()) + 1

    @cached_property
    def matrix(self) -> np.ndarray:
        """The design matrix, samples × coefficients."""
        return np.column_stack([np.eye(self.n_blocks)[self.blocks], self.columns])

    @cached_property
    def indicators(self) -> sparse.csr_array:
        """Blocks × samples."""
        return sparse.csr_array(self.matrix[:, : self.n_blocks].T)

    @cached_property
    def block_sums(self) -> sparse.csr_array:
        """Sums within blocks: of the samples, then of the samples times each column."""
        scaled = (self.indicators * column for column in self.columns.T)
        return sparse.vstack([self.indicators, *scaled], "csr")

    @cached_property
    def products(self) -> np.ndarray:
        """Samples × pairs of columns."""
        return np.einsum("si,sj->sij", self.columns, self.columns).reshape(len(self.columns), -1)

    def predict(self, coefficients: np.ndarray) -> np.ndarray:
        """Samples × genes, from coefficients × genes."""
        return coefficients[self.blocks] + np.dot(self.columns, coefficients[self.n_blocks :])


class WeightedFit:
    """The normal equations of `model`, for each gene's `weights` (samples × genes)."""

    def __init__(self, model: LinearModel, weights: np.ndarray) -> None:
        self.model, self.weights = model, weights
        n_columns, n_genes = model.columns.shape[1], weights.shape[1]
        sums = (model.block_sums @ weights).reshape(-1, model.n_blocks, n_genes)
        self.totals = sums[0] + RIDGE
        self.centres = sums[1:] / self.totals
        within = (weights.T @ model.products).reshape(n_genes, n_columns, n_columns)
        within -= np.einsum("ibg,jbg->gij", sums[1:], self.centres)
        self.information = within + RIDGE * np.eye(n_columns)

    @cached_property
    def covariance(self) -> np.ndarray:
        """Of the slopes, for a residual variance of 1: genes × columns × columns."""
        is_scalar = self.information.shape[1] == 1
        return 1 / self.information if is_scalar else np.linalg.inv(self.information)

    def solve(self, weighted: np.ndarray) -> np.ndarray:
        """Coefficients × genes, from the responses times their weights."""
        sums = self.model.indicators @ weighted
        moments = self.model.columns.T @ weighted - np.einsum("ibg,bg->ig", self.centres, sums)
        slopes = np.einsum("gij,jg->ig", self.covariance, moments)
        intercepts = sums / self.totals - np.einsum("ibg,ig->bg", self.centres, slopes)
        return np.vstack([intercepts, slopes])

    def leverages(self) -> np.ndarray:
        """The diagonals of the hat matrices, samples × genes."""
        blocks = self.model.blocks
        centred = self.model.columns.T[:, :, None] - self.centres[:, blocks]
        spread = np.einsum("isg,gij,jsg->sg", centred, self.covariance, centred)
        return self.weights * (1 / self.totals[blocks] + spread)

    def log_determinant(self) -> np.ndarray:
        """Of each gene's XᵀWX."""
        return np.log(self.totals).sum(axis=0) + np.linalg.slogdet(self.information)[1]


def residual_df(model: LinearModel, is_used: np.ndarray) -> np.ndarray:
    """Each gene's used samples, less the rank of the design on them."""
    weights = is_used.astype(float)
    return np.rint((weights - WeightedFit(model, weights).leverages()).sum(axis=0))
