"""What a sweep finds."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from genesift.arrays import Labels
from genesift.evaluation.estimate import Estimate
from genesift.evaluation.folds import Fold, tested_rows
from genesift.evaluation.scoring import metric_key
from genesift.imports import importing
from genesift.models.fitted import Fitted
from genesift.options.sweep import Search
from genesift.sweep.covariates import Covariates


@dataclass(frozen=True, eq=False)
class ModelSweep:
    """One model's results, on the subsets of the ranker with which it did best."""

    ranker: str
    curve: pd.DataFrame
    """Per size: every metric, and `search_pass`, which is 2 for sizes tried around the best."""
    scores: np.ndarray
    """Out-of-fold probabilities: sizes × predictions × classes."""
    best_size: int
    compact_size: int
    """The smallest size within one standard error of the best."""
    standard_error: float
    estimate: float
    """The chosen metric, corrected for picking the best size and ranker."""
    interval: tuple[float, float]
    metrics: dict[str, Any]
    """The uncorrected metrics at the best size."""
    fitted: Fitted
    """Trained on all rows, at the best size."""

    @property
    def best_scores(self) -> np.ndarray:
        """`scores` at the best size: predictions × classes."""
        return self.scores[self.curve["size"].searchsorted(self.best_size)]


@dataclass(frozen=True, eq=False)
class Sweep:
    """What `ifs` returns. Sizes and rankings leave out the features of `search.always`."""

    search: Search
    labels: Labels
    positive: int | None
    """The positive class's position in `labels.classes`."""
    folds: list[Fold]
    row_positions: np.ndarray
    """Where each row that `folds` count stands in the given data; some may have had no label."""
    rankings: dict[str, pd.DataFrame]
    """By ranker, from all rows. A feature's `stability` is how often the folds' tops hold it."""
    stability_top: int | None
    curves: dict[tuple[str, str], pd.DataFrame]
    """By ranker and model."""
    models: dict[str, ModelSweep]
    winner: str
    corrected: Estimate
    """The winner's metric, corrected for picking the ranker, the model and the size together."""
    covariates: Covariates | None
    """The features of `search.always` by themselves, and the gain over them."""
    baselines: dict[str, dict[str, Any]]
    families: dict[str, Any] | None
    """Youden's J without the large clusters, where there are any."""
    devices: dict[str, str]
    """Where the ranking and each model ran."""
    seconds: dict[str, float]

    @property
    def ranking(self) -> pd.DataFrame:
        """The winner's ranking."""
        return self.rankings[self.best.ranker]

    @property
    def best(self) -> ModelSweep:
        """The winner's results."""
        return self.models[self.winner]

    @property
    def best_size(self) -> int:
        """The winner's number of features."""
        return self.best.best_size

    @property
    def features(self) -> pd.Index:
        """The winner's features: those of `always`, then the best first."""
        return self.best.fitted.features

    @property
    def estimate(self) -> float:
        """The value of `corrected`."""
        return self.corrected.value

    @property
    def interval(self) -> tuple[float, float]:
        """The estimate's 95% interval."""
        return self.corrected.interval

    @property
    def rows(self) -> np.ndarray:
        """The row behind each out-of-fold prediction."""
        return self.row_positions[tested_rows(self.folds)]

    @property
    def curve(self) -> pd.DataFrame:
        """Every metric, for each model, ranker and size."""
        keyed = {(model, ranker): curve for (ranker, model), curve in self.curves.items()}
        table = pd.concat(keyed, names=["model", "ranker"]).reset_index("model")
        return table.assign(ranker=table.index.get_level_values("ranker")).reset_index(drop=True)

    def rules(self, model: str = "tree") -> pd.DataFrame:
        """If-then rules of a swept `tree`, at its best size."""
        with importing():
            from genesift.models.rules import rules

        fitted = self.models[model].fitted
        return rules(fitted.state, fitted.features.tolist(), fitted.classes.tolist())

    def __repr__(self) -> str:
        low, high = self.interval
        return (
            f"Sweep({self.winner}, {self.best_size} features, {self.search.protocol} "
            f"{metric_key(self.search.metric)} {self.estimate:.3f} [{low:.3f}, {high:.3f}])"
        )
