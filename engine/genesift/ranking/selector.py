"""mRMR as a scikit-learn transformer."""

from dataclasses import field, replace
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator
from sklearn.feature_selection import SelectorMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted, validate_data

from genesift.arrays import from_device
from genesift.options.ranking import MrmrOptions
from genesift.options.sweep import OnDevice
from genesift.ranking.mrmr import mrmr


class MRMRSelector(SelectorMixin, BaseEstimator, OnDevice, MrmrOptions):
    """Keep the `top` features of the mRMR ranking. The options are those of `genesift.mrmr`.

    As with scikit-learn's own selectors, the kept columns stay in the table's order. After
    fitting, `ranking_` holds them best first, with their scores.
    """

    top: int | None = field(default=10, kw_only=False)

    def __post_init__(self) -> None:
        """Scikit-learn wants parameters kept as they are given, so `fit` checks them."""

    def fit(self, X: Any, y: Any) -> Self:
        X, y = validate_data(self, from_device(X), from_device(y), accept_sparse="csr")
        self.ranking_ = mrmr(X, y, **self.get_params())
        if hasattr(self, "feature_names_in_"):
            self.ranking_ = replace(self.ranking_, names=pd.Index(self.feature_names_in_))
        return self

    def transform(self, X: Any) -> Any:
        return super().transform(from_device(X))

    def _get_support_mask(self) -> np.ndarray:
        check_is_fitted(self, "ranking_")
        return np.isin(np.arange(self.n_features_in_), self.ranking_.order)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        tags.target_tags.required = True
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags
