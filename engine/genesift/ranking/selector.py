"""mRMR as a scikit-learn transformer."""

from dataclasses import field
from typing import Any, Self

from sklearn.base import BaseEstimator
from sklearn.utils import Tags

from genesift.data.estimating import DatasetSelector
from genesift.options.data import Features
from genesift.options.ranking import MrmrOptions
from genesift.options.sweep import OnDevice
from genesift.ranking.base import for_ranking
from genesift.ranking.mrmr import mrmr


class MRMRSelector(DatasetSelector, BaseEstimator, OnDevice, MrmrOptions, Features):
    """Keep the `top` features of the mRMR ranking.

    As with scikit-learn's own selectors, the kept columns stay in the table's order.

    Attributes
    ----------
    ranking_ : Ranking
        The kept columns, best first, with their scores.
    """

    top: int | None = field(default=10, kw_only=False, metadata={"help": "How many; None for all."})

    def __post_init__(self) -> None:
        """Scikit-learn wants parameters kept as they are given, so `fit` checks them."""

    def fit(self, X: Any, y: Any = None) -> Self:
        """Rank the columns.

        Parameters
        ----------
        X : Dataset, data frame, array or sparse matrix of shape (n_samples, n_features)
        y : array-like of shape (n_samples,), optional
            The classes. A `Dataset` brings its own.

        Returns
        -------
        self
        """
        data = for_ranking(*self._for_fit(X, y), (), self.keep, self.scale)
        self.ranking_ = mrmr(data, **self.get_params())
        self._chosen = data.positions[data.names.get_indexer(self.ranking_.features)]
        return self

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags
