"""What the scikit-learn estimators share: they take data as the functions do."""

from typing import Any

import numpy as np
import pandas as pd
from sklearn.feature_selection import SelectorMixin
from sklearn.utils import Tags
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from genesift.arrays import from_device
from genesift.data.dataset import Dataset
from genesift.data.gathering import Wanted

_ACCEPTED: dict[str, Any] = {
    "accept_sparse": "csr",
    "dtype": [np.float64, np.float32],
    "ensure_all_finite": "allow-nan",
}


class DatasetSelector(SelectorMixin):
    """A selector for a `Dataset`, a data frame of any library, or a matrix, with or without gaps.

    A subclass's `fit` sets `_chosen`, the positions of the columns that it keeps.
    """

    _chosen: np.ndarray

    def transform(self, X: Any) -> Any:
        """Keep the chosen columns, in the table's order and as they are given.

        Parameters
        ----------
        X : Dataset, data frame, array or sparse matrix of shape (n_samples, n_features)

        Returns
        -------
        matrix of shape (n_samples, n_chosen)
        """
        if not isinstance(X, Dataset):
            return super().transform(from_device(X))
        names = pd.Index(self.get_feature_names_out())
        return Wanted(names, self._chosen, len(names), self.n_features_in_).gather(X)[0]

    def _for_fit(self, X: Any, y: Any) -> tuple[Any, Any]:
        """Note the columns as scikit-learn does. Frames keep their row names and their text."""
        X, y = from_device(X), from_device(y)
        if isinstance(X, Dataset):
            self.n_features_in_ = len(X.columns)
            self.feature_names_in_ = X.columns.astype(str).to_numpy(object)
        elif isinstance(X, pd.DataFrame):
            validate_data(self, X, y, skip_check_array=True)
        else:
            X, y = validate_data(self, X, y, **_ACCEPTED)
            check_classification_targets(y)
        return X, y

    def _for_predict(self, X: Any) -> Any:
        check_is_fitted(self)
        X = from_device(X)
        if isinstance(X, Dataset):
            return X
        if isinstance(X, pd.DataFrame) and hasattr(self, "feature_names_in_"):
            return validate_data(self, X, reset=False, skip_check_array=True)
        return validate_data(self, X, reset=False, **_ACCEPTED)

    def _get_support_mask(self) -> np.ndarray:
        check_is_fitted(self)
        return np.isin(np.arange(self.n_features_in_), self._chosen)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = tags.input_tags.allow_nan = True
        return tags
