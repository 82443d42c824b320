"""Incremental feature selection as a scikit-learn classifier."""

from dataclasses import field
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.feature_selection import SelectorMixin
from sklearn.utils import Tags, check_random_state
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from genesift.arrays import as_matrix, from_device
from genesift.host import bounded
from genesift.options.base import Seeded
from genesift.options.sweep import OnDevice, SearchRules
from genesift.sweep.search import ifs

_ACCEPTED: dict[str, Any] = {"accept_sparse": "csr", "dtype": [np.float64, np.float32]}


class IFSClassifier(ClassifierMixin, SelectorMixin, BaseEstimator, OnDevice, SearchRules):
    """Chooses a subset size by `genesift.ifs`, then predicts from that many top features.

    The options are those of `ifs`, with `random_state` for its seed. After `fit`, `sweep_` holds
    the whole result, `best_size_` the number of features kept, and `estimate_` the corrected
    cross-validated metric. `transform` keeps the chosen columns.
    """

    model: Any = field(default="forest", kw_only=False)
    ranking: Any = None
    random_state: Any = Seeded.seed

    def __post_init__(self) -> None:
        """Scikit-learn wants parameters kept as they are given, so `fit` checks them."""

    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        X, y = validate_data(self, from_device(X), from_device(y), **_ACCEPTED)
        check_classification_targets(y)
        if hasattr(self, "feature_names_in_") and isinstance(X, np.ndarray):
            X = pd.DataFrame(X, columns=self.feature_names_in_, copy=False)
        options = self.get_params(deep=False)
        seed = options.pop("random_state")
        if not isinstance(seed, int | np.integer):
            seed = check_random_state(seed).randint(2**31 - 1)
        self.sweep_ = ifs(X, y, options.pop("model"), groups=groups, seed=seed, **options)
        self.classes_ = self.sweep_.labels.classes
        self.best_size_ = self.sweep_.best_size
        self.estimate_ = self.sweep_.estimate
        return self

    def predict_proba(self, X: Any) -> np.ndarray:
        check_is_fitted(self)
        X = as_matrix(validate_data(self, from_device(X), reset=False, **_ACCEPTED))[0]
        fitted = self.sweep_.best.fitted
        with bounded(self.threads):
            return fitted.probabilities(X[:, fitted.columns], self.device)

    def predict(self, X: Any) -> np.ndarray:
        codes = self.predict_proba(X).argmax(1)
        return self.classes_[codes]

    def _get_support_mask(self) -> np.ndarray:
        check_is_fitted(self)
        return np.isin(np.arange(self.n_features_in_), self.sweep_.best.fitted.columns)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags
