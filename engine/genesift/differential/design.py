"""The design of a two-condition experiment: which terms are fitted beside the condition."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from genesift.differential.linear import LinearModel
from genesift.differential.terms import (
    codes_of,
    complete,
    independent,
    pairing_of,
    require_factor,
    standardised,
)
from genesift.errors import InputError, listing, require_choice
from genesift.notices import Notices

log = Notices(__name__)


@dataclass(frozen=True)
class Design:
    """The terms that are fitted.

    Attributes
    ----------
    model : LinearModel
        Its blocks are the levels of the largest factor, and its last column marks the treatment.
    condition, reference, treatment : str
    terms : list of str
        The columns of the sample table that are fitted beside the condition.
    dropped : list of str
        Those that the others determine.
    pairing : str
        Why the samples are paired, or why not.
    """

    model: LinearModel
    condition: str
    reference: str
    treatment: str
    terms: list[str]
    dropped: list[str]
    pairing: str

    @property
    def treated(self) -> np.ndarray:
        """Whether each sample is on the other side from the reference."""
        return self.model.columns[:, -1] == 1

    @property
    def formula(self) -> str:
        """As in R."""
        return "~ " + " + ".join([*self.terms, self.condition])

    def summary(self) -> dict[str, Any]:
        """The design as plain JSON."""
        return {"formula": self.formula, "dropped": self.dropped, "pairing": self.pairing}

    def announce(self) -> None:
        """Log what is compared, and how."""
        for name in self.dropped:
            log.warning(f"{name!r} is left out of the design, since the other terms determine it")
        log.info(
            f"design {self.formula}: {self.treatment} ({self.treated.sum():,} samples) against "
            f"{self.reference} ({np.count_nonzero(~self.treated):,}); {self.pairing}"
        )

    def difference(self, logs: np.ndarray) -> np.ndarray:
        """Each gene's mean over the treated samples less its mean over the reference."""
        return logs[:, self.treated].mean(axis=1) - logs[:, ~self.treated].mean(axis=1)


def two_condition_design(
    conditions: pd.Series,
    reference: str,
    batches: Sequence[pd.Series] = (),
    covariates: Sequence[pd.Series] = (),
    subjects: pd.Series | None = None,
) -> Design:
    """The design `~ subject + batches + covariates + condition`, checked to be one that can be fit.

    Parameters
    ----------
    conditions : Series
        By sample, with two values. Every Series is named for its column, and in the same order.
    reference : str
        The value that the other is compared with.
    batches : sequence of Series
        Factors: each value has its own effect.
    covariates : sequence of Series
        Numbers: each has a slope.
    subjects : Series, optional
        Who each sample is from. It is a factor if most subjects have both conditions.

    Returns
    -------
    Design
    """
    conditions = complete(conditions).astype(str)
    levels = sorted(conditions.unique())
    if len(levels) != 2:
        hint = "; choose one with --treatment" if len(levels) > 2 else ""
        raise InputError(
            f"column {conditions.name!r} must hold two conditions, but holds {len(levels)}: "
            f"{listing(levels)}{hint}"
        )
    require_choice("reference level", reference, levels)
    levels.remove(reference)
    treated = (conditions != reference).to_numpy(float)

    factors = {str(batch.name): codes_of(batch) for batch in batches}
    owners = np.zeros(0, int) if subjects is None else codes_of(subjects)
    named = [name for name, codes in factors.items() if np.array_equal(codes, owners)]
    for batch in batches:
        if batch.name not in named:
            require_factor(batch)
    is_paired, pairing = pairing_of(subjects, treated, is_named=bool(named))
    if subjects is not None and is_paired and not named:
        factors = {str(subjects.name): owners} | factors
    # The finest factor comes first, so that a coarser one that it determines is the one to go.
    factors = dict(sorted(factors.items(), key=lambda item: -item[1].max()))
    terms = [(name, np.eye(codes.max() + 1)[codes]) for name, codes in factors.items()]
    terms += [(str(column.name), standardised(column)) for column in covariates]

    kept: list[str] = []
    dropped: list[str] = []
    fitted = np.ones((len(treated), 1))
    for name, columns in terms:
        new = independent(columns, fitted)
        (kept if new.size else dropped).append(name)
        fitted = np.hstack([fitted, new])
    if not independent(treated[:, None], fitted).size:
        alone = [
            n for n, x in terms if not independent(treated[:, None], np.c_[x, fitted[:, 0]]).size
        ]
        way_on = "--groups none unpairs the samples" if is_paired and not (named or alone) else ""
        raise InputError(
            f"{conditions.name!r} is confounded with {listing(alone or kept)}: no comparison of "
            "the two conditions is free of it, so their effects cannot be told apart; "
            + (way_on or "leave it out, or if it is a measurement pass it with --covariate")
        )
    if len(treated) <= fitted.shape[1] + 1:
        raise InputError(
            f"{len(treated)} samples leave no replicates for {fitted.shape[1] + 1} coefficients, "
            "so no variance can be estimated"
        )
    blocks = next(iter(factors.values()), np.zeros(len(treated), int))
    model = LinearModel(blocks, np.column_stack([fitted[:, blocks.max() + 1 :], treated]))
    return Design(model, str(conditions.name), reference, levels[0], kept, dropped, pairing)


def remove_batch_effect(logs: np.ndarray, design: Design) -> np.ndarray:
    """Log expression, genes × samples, less the effects of every term but the condition.

    As in limma's `removeBatchEffect`, the effects are fitted beside the condition, which is thus
    protected, and those of the largest factor sum to zero.
    """
    matrix, n_blocks = design.model.matrix, design.model.n_blocks
    effects = logs @ np.linalg.pinv(matrix)[:-1].T
    effects[:, :n_blocks] -= effects[:, :n_blocks].mean(axis=1, keepdims=True)
    return logs - effects @ matrix[:, :-1].T
