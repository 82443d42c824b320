"""What a validation needs to know of the study that trained its models."""

from collections.abc import Mapping
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from genesift.errors import InputError
from genesift.evaluation.scoring import CUSTOM
from genesift.library.loading import load
from genesift.library.predicting import Predicting
from genesift.notices import Notices

log = Notices(__name__)


@dataclass(frozen=True, eq=False)
class TrainedStudy:
    """A study's models by name, the best first, and its summary."""

    fitted: Mapping[str, Any]
    summary: Mapping[str, Any]

    @classmethod
    def of(cls, trained: Any) -> "TrainedStudy":
        """From a result, a loaded folder, or a folder's path."""
        result = load(Path(trained)) if isinstance(trained, str | PathLike) else trained
        if not isinstance(result, Predicting):
            raise InputError(
                "validate needs the result of panel, ifs or cnn, or its folder, "
                f"not a {type(trained).__name__}"
            )
        return cls(result.fitted, result.summary())

    @property
    def label(self) -> str | None:
        """The column that held the classes."""
        return self.summary["settings"].get("label")

    @property
    def metric(self) -> str:
        """That of the training estimate. The heatmap study has no choice of one."""
        return self.summary["settings"].get("metric", "youden")

    @property
    def cohort_metric(self) -> str:
        """A user's function is not saved, so it cannot score a cohort."""
        return "youden" if self.metric == CUSTOM else self.metric

    def positive(self, classes: np.ndarray) -> int | None:
        """The positive class's place among the model's `classes`."""
        name = self.summary.get("positive", self.summary["settings"].get("positive"))
        return None if name is None else list(map(str, classes)).index(str(name))

    def usable_on(self, rows: Any) -> tuple[dict[str, Any], dict[str, str]]:
        """The models that find their features in `rows`, and why each of the others does not."""
        usable, skipped = {}, {}
        for name in self.fitted:
            try:
                self.fitted[name].intake.wanted.gather(rows)
                usable[name] = self.fitted[name]
            except InputError as error:
                skipped[name] = str(error)
        if not usable:
            raise InputError(next(iter(skipped.values())))
        for name, cause in skipped.items():
            log.warning(f"{name} is not scored: {cause}")
        return usable, skipped

    def known_rows(self, model: Any, rows: Any, inputs: Mapping[str, Any]) -> np.ndarray | None:
        """Whether `model` was trained on each of `rows`, or None if that cannot be told.

        `inputs` holds the hashes of the files that `rows` came from.
        """
        values, is_present, ids = model.intake.wanted.gather(rows)
        if model.intake.digests is not None:
            return model.intake.digests.recognise(values, is_present)
        if inputs and _hashes(inputs) == _hashes(self.summary["inputs"]):
            return np.ones(len(ids), bool)
        log.warning(
            "this model was saved without digests of its training rows, so they cannot be told "
            "from new ones; if the cohort holds any, its scores are too high"
        )
        return None

    def estimate(self, name: str) -> dict[str, Any]:
        """What the study expected of one model."""
        entry = self.summary["models"][name]
        estimate = entry.get("estimate", entry[self.metric])
        return {"metric": self.metric, "estimate": estimate, "interval": entry.get("interval")}

    def account(self) -> dict[str, Any]:
        """What a validation's summary keeps of the study's."""
        summary, kept = self.summary, ("class_names", "generated")
        inputs = {f"training {role}": entry for role, entry in summary["inputs"].items()}
        rows = sum(summary["data"]["classes"].values())
        return {
            "training": {"study": summary["study"], "rows": rows, "inputs": inputs},
            **{key: summary[key] for key in kept if key in summary},
        }


def _hashes(inputs: Mapping[str, Any]) -> set[str]:
    return {entry["sha256"] for role, entry in inputs.items() if role != "ranking"}
