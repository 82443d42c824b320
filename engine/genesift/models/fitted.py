"""A model fitted on its chosen features: predicting with it, saving it and loading it."""

from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from genesift.arrays import Matrix
from genesift.data.gathering import Wanted
from genesift.data.intake import Intake
from genesift.device import DeviceChoice, resolve_device
from genesift.errors import InputError
from genesift.io.arrays import read_arrays, write_arrays
from genesift.models.base import Model, State
from genesift.models.registry import MODEL_NAMES, make_model, model_class
from genesift.options.data import Scaled


@dataclass(frozen=True, eq=False)
class Fitted:
    """A trained model, with all that it needs to classify new rows.

    Attributes
    ----------
    model : Model
    state : dict of str to ndarray
        What the model learnt.
    intake : Intake
        Its columns, how they are prepared, and the summary of their training values.
    classes : ndarray of shape (n_classes,)
    """

    model: Model
    state: State
    intake: Intake
    classes: np.ndarray

    @property
    def features(self) -> pd.Index:
        """The chosen features, best first."""
        return self.intake.wanted.names[: self.intake.wanted.n_used]

    @property
    def columns(self) -> np.ndarray:
        """Their positions in the training table."""
        return self.intake.wanted.positions[: self.intake.wanted.n_used]

    @property
    def is_storable(self) -> bool:
        """Whether plain arrays hold the model. The caller's own estimator would need a pickle."""
        name = self.model.name
        return name in MODEL_NAMES and type(self.model) is model_class(name)

    def predict_proba(
        self, X: Any, *, scale: str = "auto", device: DeviceChoice = "auto"
    ) -> np.ndarray:
        """Give each row a probability for each class.

        Parameters
        ----------
        X : Dataset, AnnData, data frame, array or sparse matrix
            Values of the kind that the model was trained on; others are refused. Columns are
            matched by name, and those of an array by position.
        scale : {"auto", "counts", "linear", "log", "none"}
            What the values are. Unless it is "auto", their range is not checked.
        device : {"auto", "cpu", "gpu"}

        Returns
        -------
        ndarray of shape (n_samples, n_classes)
        """
        return self.probabilities(
            self.intake.take(X, scale=Scaled.of({"scale": scale}).scale), device
        )

    def predict(self, X: Any, *, scale: str = "auto", device: DeviceChoice = "auto") -> np.ndarray:
        """Each row's likeliest class. The parameters are those of `predict_proba`."""
        return self.classes[self.predict_proba(X, scale=scale, device=device).argmax(1)]

    def probabilities(self, inputs: Matrix, device: DeviceChoice) -> np.ndarray:
        """`predict_proba` for what `intake.take` returned."""
        return self.model.predict(self.state, inputs, resolve_device(device))

    def save(self, path: str | Path) -> None:
        """Write the model as an HDF5 file of plain arrays."""
        if not self.is_storable:
            raise InputError("your own estimator stays in memory, since saving it needs a pickle")
        arrays, intake = self.intake.stored()
        details = {
            "model": self.model.name,
            "settings": asdict(self.model),
            "features": self.features.map(str).tolist(),
            "classes": self.classes.tolist(),
            "intake": intake,
        }
        arrays |= {f"state/{name}": array for name, array in self.state.items()}
        write_arrays(Path(path), "model", arrays, details, compress=True)

    @classmethod
    def load(cls, path: str | Path) -> "Fitted":
        """Read what `save` wrote. This runs no code from the file."""
        arrays, details = read_arrays(Path(path), "model")
        if "intake" in details:
            intake = Intake.restored(arrays, details["intake"])
        else:  # version 1 prepared nothing
            names = pd.Index(details["features"])
            intake = Intake(Wanted(names, arrays["columns"], len(names), details["n_columns"]))
        state = {k.removeprefix("state/"): a for k, a in arrays.items() if k.startswith("state/")}
        model = make_model(details["model"], **details["settings"])
        return cls(model, state, intake, np.array(details["classes"]))
