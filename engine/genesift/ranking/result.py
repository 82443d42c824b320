"""A ranking of features."""

from dataclasses import dataclass

import numpy as np
import pandas as pd


@dataclass(frozen=True, eq=False)
class Ranking:
    """Features, best first.

    Attributes
    ----------
    order : ndarray of shape (n_ranked,)
        Column positions.
    relevance, redundancy, score : ndarray of shape (n_ranked,)
        What each ranked feature says about the classes by itself, how much of that the features
        above it have said, and the figure by which it was picked. Units depend on the ranker.
    constant : ndarray
        Positions of all columns that are constant, after any binning. They rank last.
    names : Index of shape (n_features,)
        The names of all columns, in the table's order.
    """

    order: np.ndarray
    relevance: np.ndarray
    redundancy: np.ndarray
    score: np.ndarray
    constant: np.ndarray
    names: pd.Index

    @property
    def features(self) -> pd.Index:
        """The ranked names."""
        return self.names[self.order]

    def to_frame(self) -> pd.DataFrame:
        """One row for each ranked feature: rank, feature, relevance, redundancy and score."""
        return pd.DataFrame(
            {
                "rank": np.arange(1, len(self.order) + 1),
                "feature": self.features.to_flat_index(),
                "relevance": self.relevance,
                "redundancy": self.redundancy,
                "score": self.score,
            }
        )
