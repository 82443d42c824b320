"""Reading the tables and predictions of a results folder."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from jinja2 import UndefinedError

from genesift.errors import InputError
from genesift.evaluation.metrics import decisions
from genesift.io.arrays import read_arrays
from genesift.io.streams import require_file
from genesift.io.tables.frames import read_frame
from genesift.options.reading import Layout
from genesift.results.schema import Summary


@contextmanager
def expecting_results(*folders: Path) -> Iterator[None]:
    """Turn a missing key, column or array into a message."""
    try:
        yield
    except (KeyError, UndefinedError) as error:
        where = " or ".join(map(str, folders))
        raise InputError(
            f"{where}: the results are incomplete or were edited ({error}); run the study again"
        ) from error


def read_tsv(path: Path, *, text: str | None = None) -> pd.DataFrame:
    """A table that genesift wrote. The column `text` stays text even if it holds numbers."""
    return read_frame(path, Layout(separator="tab", decimal=".", skip_rows=0, id_column=text))


def read_ranking(folder: Path) -> pd.DataFrame:
    """The folder's ranking.tsv."""
    return read_tsv(folder / "ranking.tsv", text="category")


def read_scores(folder: Path, names: Iterable[str]) -> tuple[dict[str, np.ndarray], dict[str, Any]]:
    """The named arrays of scores.h5, which can be large, and its details."""
    require_file(folder / "scores.h5")
    return read_arrays(folder / "scores.h5", "scores", only=set(names))


def class_names(summary: Summary) -> dict[str, str]:
    """What to call each class. A study may give words for labels such as 0 and 1."""
    words = summary.get("class_names") or {}
    return {label: words.get(label, label) for label in summary["data"]["classes"]}


@dataclass(frozen=True)
class Predictions:
    """Each model's probabilities for held-out rows."""

    truth: np.ndarray
    scores: dict[str, np.ndarray]
    """By model: predictions × classes."""
    classes: list[str]
    positive: int | None

    def confusion(self, model: str) -> np.ndarray:
        """Counts of true × predicted class."""
        n_classes = len(self.classes)
        cells = self.truth.astype(np.int64) * n_classes + decisions(self.scores[model])
        return np.bincount(cells, minlength=n_classes**2).reshape(n_classes, n_classes)

    def roc(self, model: str) -> tuple[np.ndarray, np.ndarray]:
        """False and true positive rates; with no positive class, the mean curve of all classes."""
        scores = self.scores[model]
        if self.positive is not None:
            return _roc(self.truth == self.positive, scores[:, self.positive])
        grid = np.linspace(0, 1, 501)
        curves = (_roc(self.truth == code, scores[:, code]) for code in np.unique(self.truth))
        mean = np.mean([np.interp(grid, *curve) for curve in curves], axis=0)
        return np.append(0, grid), np.append(0, mean)


def _roc(inside: np.ndarray, scores: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Written out, since importing scikit-learn takes as long as the whole report."""
    levels = np.unique(-scores, return_inverse=True)[1]
    false, true = (np.append(0, np.bincount(levels, side).cumsum()) for side in (~inside, inside))
    return false / max(false[-1], 1), true / max(true[-1], 1)


def read_predictions(folder: Path, summary: Summary, positive: str | None) -> Predictions:
    """Each model's held-out probabilities at its best size."""
    keys = {name: f"{name}/best" for name in summary["models"]}
    arrays, details = read_scores(folder, ["truth", *keys.values()])
    labels, names = details["classes"], class_names(summary)
    return Predictions(
        truth=arrays["truth"],
        scores={name: arrays[key] for name, key in keys.items()},
        classes=[names[label] for label in labels],
        positive=None if positive is None else labels.index(positive),
    )
