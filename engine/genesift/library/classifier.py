"""Incremental feature selection as a scikit-learn classifier."""

from dataclasses import field
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import check_random_state

from genesift.data.estimating import DatasetSelector
from genesift.host import bounded
from genesift.library.sweep import ifs
from genesift.options.base import Seeded, option
from genesift.options.data import Features
from genesift.options.sweep import OnDevice, SearchRules


class IFSClassifier(
    ClassifierMixin, DatasetSelector, BaseEstimator, OnDevice, SearchRules, Features
):
    """Chooses a subset size by `genesift.ifs`, then predicts from that many top features.

    As a transformer, it keeps those columns.

    Attributes
    ----------
    sweep_ : SweepResult
    classes_ : ndarray of shape (n_classes,)
    best_size_ : int
        The number of features kept.
    estimate_ : float
        The cross-validated metric, corrected for the choice of size.
    """

    model: Any = field(default="forest", kw_only=False, metadata={"help": "As `models` of `ifs`."})
    ranking: Any = option(None, "A ranker, or features in order.  [default: mrmr]")
    random_state: Any = option(Seeded.seed, "The seed, or a `RandomState` to draw it from.")

    def __post_init__(self) -> None:
        """Scikit-learn wants parameters kept as they are given, so `fit` checks them."""

    def fit(self, X: Any, y: Any = None, groups: Any = None) -> Self:
        """Run the sweep.

        Parameters
        ----------
        X : Dataset, data frame, array or sparse matrix of shape (n_samples, n_features)
        y : array-like of shape (n_samples,), optional
            The classes. A `Dataset` brings its own.
        groups : array-like of shape (n_samples,), optional
            Rows of one group stay on one side of every fold. By default they are found.

        Returns
        -------
        self
        """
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
        """Give each row a probability for each class.

        Parameters
        ----------
        X : Dataset, data frame, array or sparse matrix of shape (n_samples, n_features)
            Values of the kind that were fitted.

        Returns
        -------
        ndarray of shape (n_samples, n_classes)
        """
        X = self._for_predict(X)
        with bounded(self.threads):
            return self.sweep_.best.fitted.predict_proba(X, device=self.device)

    def predict(self, X: Any) -> np.ndarray:
        """Give each row its likeliest class.

        Parameters
        ----------
        X : Dataset, data frame, array or sparse matrix of shape (n_samples, n_features)

        Returns
        -------
        ndarray of shape (n_samples,)
        """
        codes = self.predict_proba(X).argmax(1)
        return self.classes_[codes]
