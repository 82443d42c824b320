"""The held-out scores of an expression study, their metrics and their files."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from genesift.arrays import Labels
from genesift.evaluation.folds import Fold, fold_numbers, tested_rows
from genesift.evaluation.metrics import METRICS, evaluate
from genesift.io.tables.writing import write_table
from genesift.results.scores import write_scores


@dataclass(frozen=True)
class HeldOut:
    """Each model's class probabilities for the folds' test rows, end to end."""

    ids: pd.Index
    labels: Labels
    positive: int | None
    folds: list[Fold]
    scores: dict[str, np.ndarray]

    def _entry(self, name: str, chosen: np.ndarray | slice) -> dict[str, Any]:
        truth = self.labels.codes[tested_rows(self.folds)][chosen]
        entry = evaluate(truth, self.scores[name][chosen], self.labels.classes, self.positive)
        recalls = np.array(list(entry["recall"].values()))[np.unique(truth)]
        return {**entry, "balanced_acc": float(recalls.mean())}

    @cached_property
    def models(self) -> dict[str, dict[str, Any]]:
        """Each model's metrics over all held-out rows."""
        return {name: self._entry(name, slice(None)) for name in self.scores}

    @property
    def metrics(self) -> pd.DataFrame:
        """`models` as a table."""
        table = pd.DataFrame(self.models.values(), pd.Index(list(self.models), name="model"))
        return table[[*METRICS, "balanced_acc"]]

    @cached_property
    def by_fold(self) -> pd.DataFrame:
        numbers = fold_numbers(self.folds)
        rows = [
            {"model": name, "fold": fold, **self._entry(name, numbers == fold)}
            for name in self.scores
            for fold in range(len(self.folds))
        ]
        return pd.DataFrame(rows).drop(columns="recall")

    def tested_classes(self) -> dict[str, int]:
        """How many of the rows that are ever tested each class has."""
        counts = np.bincount(self.labels.codes[np.unique(tested_rows(self.folds))])
        return dict(zip(map(str, self.labels.classes), counts.tolist(), strict=True))

    def write(self, folder: Path) -> None:
        write_table(self.metrics.reset_index(), folder / "metrics.tsv")
        write_table(self.by_fold, folder / "folds.tsv")
        best = {f"{name}/best": scores for name, scores in self.scores.items()}
        write_scores(folder, best, self.folds, self.labels, self.ids)
