"""Incremental feature selection as a scikit-learn classifier."""

from dataclasses import field
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import check_random_state

from genesift.data.estimating import DatasetSelector
from genesift.host import bounded
from genesift.library.sweep import ifs
from genesift.options.base import Seeded
from genesift.options.data import Features
from genesift.options.sweep import OnDevice, SearchRules


class IFSClassifier(
    ClassifierMixin, DatasetSelector, BaseEstimator, OnDevice, SearchRules, Features
):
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

    def fit(self, X: Any, y: Any = None, groups: Any = None) -> Self:
        """Run the sweep. `X`, `y` and `groups` are as for `genesift.ifs`."""
        X, y = self._for_fit(X, y)
        options = self.get_params(deep=False)
        seed = options.pop("random_state")
        if not isinstance(seed, int | np.integer):
            seed = check_random_state(seed).randint(2**31 - 1)
        self.sweep_ = ifs(X, y, options.pop("model"), groups=groups, seed=seed, **options)
        self.classes_ = self.sweep_.labels.classes
        self.best_size_ = self.sweep_.best_size
        self.estimate_ = self.sweep_.estimate
        self._chosen = self.sweep_.best.fitted.columns
        return self

    def predict_proba(self, X: Any) -> np.ndarray:
        """Rows × classes, for values of the kind that were fitted."""
        X = self._for_predict(X)
        with bounded(self.threads):
            return self.sweep_.best.fitted.predict_proba(X, device=self.device)

    def predict(self, X: Any) -> np.ndarray:
        """Each row's likeliest class."""
        codes = self.predict_proba(X).argmax(1)
        return self.classes_[codes]
