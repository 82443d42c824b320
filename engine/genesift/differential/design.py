"""The design of a two-condition experiment, and the linear fits on it."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from genesift.errors import InputError, listing, require_choice


@dataclass(frozen=True)
class Design:
    matrix: np.ndarray
    """Samples × (intercept, an indicator for each batch but the first, condition)."""
    reference: str
    treatment: str

    @property
    def treated(self) -> np.ndarray:
        """Whether each sample is on the other side from the reference."""
        return self.matrix[:, -1] == 1

    def difference(self, logs: np.ndarray) -> np.ndarray:
        """Each gene's mean over the treated samples less its mean over the reference."""
        return logs[:, self.treated].mean(axis=1) - logs[:, ~self.treated].mean(axis=1)


def two_condition_design(
    conditions: pd.Series, reference: str, batches: pd.Series | None = None
) -> Design:
    """The design `~ batch + condition`, checked to be one that can be fitted."""
    conditions = _levels(conditions)
    levels = sorted(conditions.unique())
    if len(levels) != 2:
        hint = "; choose one with --treatment" if len(levels) > 2 else ""
        raise InputError(
            f"column {conditions.name!r} must hold two conditions, but holds {len(levels)}: "
            f"{listing(levels)}{hint}"
        )
    require_choice("reference level", reference, levels)
    levels.remove(reference)
    indicators = [] if batches is None else [pd.get_dummies(_levels(batches), drop_first=True)]
    columns = [np.ones(len(conditions)), *indicators, conditions != reference]
    matrix = np.column_stack(columns).astype(np.float64)
    if batches is not None and np.linalg.matrix_rank(matrix) < matrix.shape[1]:
        raise InputError(
            f"batch {batches.name!r} is confounded with {conditions.name!r}: no batch holds both "
            "conditions, so their effects cannot be told apart; leave --batch out"
        )
    if len(matrix) <= matrix.shape[1]:
        raise InputError(
            f"{len(matrix)} samples leave no replicates for {matrix.shape[1]} coefficients, "
            "so no variance can be estimated"
        )
    return Design(matrix, reference, levels[0])


def _levels(column: pd.Series) -> pd.Series:
    if column.hasnans:
        blank = column.index[column.isna()]
        raise InputError(f"column {column.name!r} is empty for sample {listing(blank)}")
    return column.astype(str)


def remove_batch_effect(logs: np.ndarray, design: Design) -> np.ndarray:
    """Log expression, genes × samples, less its batch effects, as in limma's removeBatchEffect.

    The effects are fitted beside the condition, which is thus protected, and sum to zero.
    """
    indicators = design.matrix[:, 1:-1]
    effects = logs @ np.linalg.pinv(design.matrix)[1:-1].T
    n_batches = indicators.shape[1] + 1
    return logs - effects @ (indicators - 1 / n_batches).T


class WeightedFits:
    """Weighted least squares for many genes on one design. Weights are samples × genes."""

    def __init__(self, design: np.ndarray) -> None:
        self.design = design
        self.pairs = (design[:, :, None] * design[:, None, :]).reshape(len(design), -1)

    def information(self, weights: np.ndarray, ridge: float = 0) -> np.ndarray:
        """XᵀWX for every gene, as one matrix product."""
        size = self.design.shape[1]
        return (weights.T @ self.pairs).reshape(-1, size, size) + ridge * np.eye(size)

    def coefficients(self, values: np.ndarray, weights: np.ndarray, ridge: float = 0) -> np.ndarray:
        """Coefficients × genes."""
        moments = (weights * values).T @ self.design
        return np.linalg.solve(self.information(weights, ridge), moments[..., None])[..., 0].T

    def leverages(self, weights: np.ndarray, ridge: float = 0) -> np.ndarray:
        """The diagonals of the hat matrices."""
        inverses = np.linalg.inv(self.information(weights, ridge))
        return weights * (self.pairs @ inverses.reshape(len(inverses), -1).T)
