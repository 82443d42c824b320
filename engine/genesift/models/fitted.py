"""A model fitted on its chosen features: predicting with it, saving it and loading it."""

from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from genesift.arrays import Matrix, as_matrix, from_device
from genesift.device import DeviceChoice, resolve_device
from genesift.errors import InputError, listing
from genesift.io.arrays import read_arrays, write_arrays
from genesift.models.base import Model, State
from genesift.models.registry import MODEL_NAMES, make_model


@dataclass(frozen=True, eq=False)
class Fitted:
    model: Model
    state: State
    features: pd.Index
    """The chosen features, best first."""
    columns: np.ndarray
    """Their positions in the training table."""
    n_columns: int
    """The width of the training table."""
    classes: np.ndarray

    def predict_proba(self, X: Any, *, device: DeviceChoice = "auto") -> np.ndarray:
        """Rows × classes. A data frame's columns are matched by name, an array's by position."""
        X = from_device(X)
        if isinstance(X, pd.DataFrame):
            chosen = as_matrix(X.iloc[:, self.locate(X.columns)])[0]
        else:
            matrix = as_matrix(X)[0]
            if matrix.shape[1] != self.n_columns:
                raise InputError(f"expected {self.n_columns} columns, not {matrix.shape[1]}")
            chosen = matrix[:, self.columns]
        return self.probabilities(chosen, device)

    def predict(self, X: Any, *, device: DeviceChoice = "auto") -> np.ndarray:
        return self.classes[self.predict_proba(X, device=device).argmax(1)]

    def probabilities(self, chosen: Matrix, device: DeviceChoice) -> np.ndarray:
        """`predict_proba` for a checked matrix that holds `features` alone, in their order."""
        return self.model.predict(self.state, chosen, resolve_device(device))

    def locate(self, names: pd.Index) -> np.ndarray:
        """Where each chosen feature stands among `names`."""
        found, _ = names.map(str).get_indexer_non_unique(self.features.map(str))
        if len(found) > len(self.features):
            raise InputError(f"repeated feature names: {listing(names[names.duplicated()])}")
        if (found < 0).any():
            raise InputError(
                f"the model needs missing columns: {listing(self.features[found < 0])}"
            )
        return found

    def save(self, path: Path) -> None:
        if self.model.name not in MODEL_NAMES:
            raise InputError("your own estimator stays in memory, since saving it needs a pickle")
        details = {
            "model": self.model.name,
            "settings": asdict(self.model),
            "features": self.features.map(str).tolist(),
            "n_columns": self.n_columns,
            "classes": self.classes.tolist(),
        }
        state = {f"state/{name}": array for name, array in self.state.items()}
        write_arrays(path, "model", {"columns": self.columns, **state}, details, compress=True)

    @classmethod
    def load(cls, path: Path) -> "Fitted":
        arrays, details = read_arrays(path, "model")
        columns = arrays.pop("columns")
        return cls(
            model=make_model(details["model"], **details["settings"]),
            state={name.removeprefix("state/"): array for name, array in arrays.items()},
            features=pd.Index(details["features"]),
            columns=columns,
            n_columns=details["n_columns"],
            classes=np.array(details["classes"]),
        )
