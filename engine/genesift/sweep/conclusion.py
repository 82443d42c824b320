"""From the models' curves to a sweep's findings: estimates, the winner and baselines."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from genesift.evaluation.estimate import (
    Bootstrap,
    Resampled,
    best_index,
    compact_index,
    winner_estimate,
)
from genesift.evaluation.folds import tested_rows
from genesift.evaluation.metrics import decisions, evaluate
from genesift.execution.engine import Engine
from genesift.models.fitted import Fitted
from genesift.sweep import baselines
from genesift.sweep.outcome import ModelSweep, Sweep
from genesift.sweep.study import Study

_STABILITY_TOP = 100


class Curve(NamedTuple):
    """One model's metrics and out-of-fold scores, by ascending size."""

    table: pd.DataFrame
    scores: np.ndarray
    best: int
    """The position of the best size."""

    @property
    def best_size(self) -> int:
        return int(self.table["size"][self.best])


class Rankings(NamedTuple):
    table: pd.DataFrame
    order: np.ndarray
    """From all rows."""
    by_fold: list[np.ndarray]
    """Each fold's own order; empty if the folds share `order`."""


def conclude(
    study: Study,
    rankings: Rankings,
    swept: dict[str, Curve],
    fitted: dict[str, Fitted],
    engine: Engine,
) -> Sweep:
    rows, search = tested_rows(study.problem.folds), study.search
    units = rows if study.groups is None else study.groups[rows]
    n_classes = study.problem.n_classes
    bootstrap = Bootstrap(study.truth, units, n_classes, study.positive, search.metric, search.seed)
    resampled = {name: bootstrap.resample(decisions(curve.scores)) for name, curve in swept.items()}
    models = {name: _assess(study, swept[name], resampled[name], fitted[name]) for name in swept}
    # Between equal models, the one with fewer features wins.
    by_size = sorted(models, key=lambda name: models[name].best_size)
    peaks = np.array([models[name].metrics[search.metric] for name in by_size])
    winner = by_size[best_index(peaks)]

    ranking, top = rankings.table, None
    if rankings.by_fold:
        top = min(models[winner].best_size, _STABILITY_TOP)
        shares = baselines.stability(rankings.order, rankings.by_fold, top)
        ranking = ranking.assign(stability=shares)
    families = None
    if study.clusters is not None:
        best = {name: curve.scores[curve.best] for name, curve in swept.items()}
        families = baselines.without_families(study.problem, study.clusters, best)
    return Sweep(
        search=search,
        labels=study.labels,
        positive=study.positive,
        folds=study.problem.folds,
        ranking=ranking,
        stability_top=top,
        models=models,
        winner=winner,
        corrected=winner_estimate({name: resampled[name] for name in by_size}),
        baselines=_baselines(study),
        families=families,
        devices={stage: "+".join(sorted(used)) for stage, used in engine.devices.items()},
        seconds=engine.seconds,
    )


def _assess(study: Study, curve: Curve, resampled: Resampled, fitted: Fitted) -> ModelSweep:
    error, estimate = resampled.standard_error(curve.best), resampled.estimate()
    compact = compact_index(curve.table[study.search.metric].to_numpy(), error)
    return ModelSweep(
        curve=curve.table,
        scores=curve.scores,
        best_size=curve.best_size,
        compact_size=int(curve.table["size"][compact]),
        standard_error=error,
        estimate=estimate.value,
        interval=estimate.interval,
        metrics=_evaluate(study, curve.scores[curve.best]),
        fitted=fitted,
    )


def _baselines(study: Study) -> dict[str, dict[str, Any]]:
    scores = {"majority": baselines.majority_scores(study.problem.y, study.problem.folds)}
    if study.degree is not None:
        scores["degree"] = baselines.degree_scores(study.problem, study.degree)
    return {name: _evaluate(study, baseline) for name, baseline in scores.items()}


def _evaluate(study: Study, scores: np.ndarray) -> dict[str, Any]:
    return evaluate(study.truth, scores, study.labels.classes, study.positive)
