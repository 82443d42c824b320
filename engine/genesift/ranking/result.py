"""A ranking of features, and what produces one."""

import logging
from dataclasses import dataclass
from typing import Protocol

import numpy as np
import pandas as pd

from genesift.arrays import Matrix
from genesift.device import Device
from genesift.errors import InputError, listing
from genesift.progress import Progress, silent

logger = logging.getLogger(__name__)


@dataclass(frozen=True, eq=False)
class Ranking:
    """Features, best first. `relevance`, `redundancy` and `score` follow `order`."""

    order: np.ndarray
    """Column positions."""
    relevance: np.ndarray
    redundancy: np.ndarray
    score: np.ndarray
    constant: np.ndarray
    """Positions of all columns that are constant after binning, ranked or not. They rank last."""
    names: pd.Index
    """The names of all columns, in the table's order."""

    @property
    def features(self) -> pd.Index:
        """The ranked names."""
        return self.names[self.order]

    def to_frame(self) -> pd.DataFrame:
        return pd.DataFrame(
            {
                "rank": np.arange(1, len(self.order) + 1),
                "feature": self.features.to_flat_index(),
                "relevance": self.relevance,
                "redundancy": self.redundancy,
                "score": self.score,
            }
        )

    def review(self, top: int | None = None) -> None:
        """Refuse a ranking of nothing but constants; give notice of those, and of a short one."""
        if len(self.constant) == len(self.names):
            raise InputError("every feature is constant after binning, so none can be ranked")
        if len(self.constant):
            logger.warning(
                f"features that are constant after binning rank last ({len(self.constant):,} of "
                f"{len(self.names):,}): {listing(self.names[self.constant])}"
            )
        if top is not None and top > len(self.names):
            logger.warning(
                f"the top {top:,} were asked for, but there are only {len(self.names):,} features"
            )


class Ranker(Protocol):
    def rank(
        self,
        X: Matrix,
        codes: np.ndarray,
        *,
        rows: np.ndarray | None = None,
        top: int | None = None,
        device: Device,
        progress: Progress = silent,
    ) -> Ranking:
        """Rank a checked matrix from `rows` alone. `codes` holds a class for every row of `X`."""
