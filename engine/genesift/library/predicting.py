"""Results that hold trained models, and so can classify new rows."""

from abc import abstractmethod
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from genesift.data.dataset import Dataset
from genesift.device import DeviceChoice
from genesift.errors import require_choice
from genesift.host import entry_point
from genesift.io.names import plain_ids
from genesift.library.result import Result
from genesift.models.fitted import Fitted
from genesift.options.data import Scaled
from genesift.progress import Progress

if TYPE_CHECKING:
    from genesift.studies.cnn.model import HeatmapModel


class Predicting(Result):
    """A result with trained models."""

    @property
    @abstractmethod
    def fitted(self) -> Mapping[str, "Fitted | HeatmapModel"]:
        """The models by name, trained on all rows, the best first."""

    @entry_point
    def calls(
        self,
        X: Any,
        *,
        model: str | None = None,
        scale: str = "auto",
        device: DeviceChoice = "auto",
        threads: int | None = None,
        progress: Progress | None = None,
    ) -> pd.DataFrame:
        """Classify new rows, as `genesift predict` does.

        Parameters
        ----------
        X : Dataset, AnnData, data frame, array or sparse matrix
            Values of the kind that the model was trained on; others are refused. Columns are
            matched by name, and those of an array by position. A data frame may also have the
            features in its rows.
        model : str, optional
            By default the best.
        scale : {"auto", "counts", "linear", "log", "none"}
            What the values are. Unless it is "auto", their range is not checked.
        device : {"auto", "cpu", "gpu"}
        threads : int, optional
            The most cores to use.
        progress : callable, optional
            As for `ifs`.

        Returns
        -------
        DataFrame
            A row for each of `X`, with `class`, its `probability`, and `probability_CLASS` for
            every class.
        """
        chosen = self.model_named(model)
        if isinstance(X, pd.DataFrame) and _is_turned(X, chosen.intake.wanted.names):
            X = X.T
        inputs = chosen.intake.take(X, scale=Scaled.of({"scale": scale}).scale)
        columns = call_columns(chosen.classes, chosen.probabilities(inputs, device))
        ids = X.samples.index if isinstance(X, Dataset) else getattr(X, "index", None)
        return pd.DataFrame(columns, ids if isinstance(ids, pd.Index) else None)

    def predict(self, X: Any, **options: Any) -> np.ndarray:
        """Give each row its likeliest class, by default from the best model.

        Parameters
        ----------
        X : Dataset, AnnData, data frame, array or sparse matrix of shape (n_rows, n_features)
        **options
            Those of `calls`: `model`, `scale`, `device`, `threads` and `progress`.

        Returns
        -------
        ndarray of shape (n_rows,)
        """
        return self.calls(X, **options)["class"].to_numpy()

    def predict_proba(self, X: Any, **options: Any) -> np.ndarray:
        """Give each row a probability for each of the sorted classes.

        Parameters
        ----------
        X : Dataset, AnnData, data frame, array or sparse matrix of shape (n_rows, n_features)
        **options
            Those of `calls`: `model`, `scale`, `device`, `threads` and `progress`.

        Returns
        -------
        ndarray of shape (n_rows, n_classes)
        """
        return self.calls(X, **options).iloc[:, 2:].to_numpy()

    def model_named(self, name: str | None = None) -> "Fitted | HeatmapModel":
        """One of `fitted`, by default the best."""
        name = next(iter(self.fitted)) if name is None else name
        require_choice("model", name, self.fitted)
        return self.fitted[name]


def call_columns(classes: np.ndarray, scores: np.ndarray) -> dict[str, np.ndarray]:
    """The columns of a table of calls, from probabilities of rows × classes."""
    per_class = {f"probability_{name}": scores[:, code] for code, name in enumerate(classes)}
    return {"class": classes[scores.argmax(1)], "probability": scores.max(1), **per_class}


def _is_turned(frame: pd.DataFrame, features: pd.Index) -> bool:
    in_columns, in_rows = (plain_ids(a).isin(plain_ids(features)).any() for a in frame.axes[::-1])
    return bool(in_rows and not in_columns and frame.index.dtype.kind not in "iu")
