"""From the models' curves to a sweep's findings: estimates, the winner and baselines."""

from typing import Any

import numpy as np
import pandas as pd

from genesift.evaluation.bootstrap import Bootstrap, Resampled
from genesift.evaluation.estimate import Estimate, best_index, compact_index
from genesift.evaluation.folds import tested_rows
from genesift.evaluation.scoring import Scorer
from genesift.models.fitted import Fitted
from genesift.sweep import baselines
from genesift.sweep.candidates import Candidate, Candidates, Curve, Rankings
from genesift.sweep.covariates import over_covariates
from genesift.sweep.outcome import ModelSweep, Sweep
from genesift.sweep.study import Study

_STABILITY_TOP = 100


def conclude(candidates: Candidates, swept: dict[tuple[str, str], Curve]) -> Sweep:
    """Pick each model's best ranker and size, and the best model, and allow for those choices.

    Parameters
    ----------
    candidates : Candidates
    swept : dict
        A curve for each pair of a ranker and a model.
    """
    study, engine = candidates.study, candidates.engine
    scorer = candidates.scorer
    bootstrap = Bootstrap(scorer, tested_rows(study.problem.folds), study.groups, study.search.seed)
    # Between equal curves, the one with fewer features wins.
    by_size = sorted(swept, key=lambda pair: swept[pair].best_size)
    resampled = {pair: bootstrap.resample(swept[pair].scores) for pair in by_size}

    def best_of(pairs: list[tuple[str, str]]) -> Candidate:
        peaks = [resampled[pair].measured.max() for pair in pairs]
        best = pairs[best_index(np.array(peaks))]
        return Candidate(*best, swept[best].best_size)

    def pooled(pairs: list[tuple[str, str]]) -> Resampled:
        sizes = np.concatenate([swept[pair].table["size"] for pair in pairs])
        return Resampled.join(resampled[pair] for pair in pairs)[np.argsort(sizes, kind="stable")]

    rivals = {name: [pair for pair in by_size if pair[1] == name] for name in study.models}
    chosen, winner = {name: best_of(rivals[name]) for name in rivals}, best_of(by_size)
    fitted = candidates.fit(chosen.values())
    models = {
        name: _assess(
            scorer,
            one,
            swept[one.ranker, name],
            resampled[one.ranker, name],
            bootstrap.estimate(pooled(rivals[name])),
            fitted[one],
        )
        for name, one in chosen.items()
    }

    top = min(winner.size, _STABILITY_TOP) if candidates.rankings[winner.ranker].by_fold else None
    covariates = over_covariates(candidates, bootstrap, pooled(by_size))
    families = None
    if study.clusters is not None:
        best = {name: model.best_scores for name, model in models.items()}
        families = baselines.without_families(study.problem, study.clusters, best)
    return Sweep(
        search=study.search,
        labels=study.labels,
        positive=study.positive,
        folds=study.problem.folds,
        row_positions=study.data.row_positions,
        rankings={name: _with_stability(one, top) for name, one in candidates.rankings.items()},
        stability_top=top,
        curves={pair: curve.table for pair, curve in swept.items()},
        models=models,
        winner=winner.model,
        corrected=bootstrap.estimate(pooled(by_size)),
        covariates=covariates,
        baselines=_baselines(study, scorer)
        | ({"covariates": covariates.metrics} if covariates else {}),
        families=families,
        devices={stage: "+".join(sorted(used)) for stage, used in engine.devices.items()},
        seconds=engine.seconds,
    )


def _with_stability(rankings: Rankings, top: int | None) -> pd.DataFrame:
    if top is None:
        return rankings.table
    return rankings.table.assign(
        stability=baselines.stability(rankings.order, rankings.by_fold, top)
    )


def _assess(
    scorer: Scorer,
    chosen: Candidate,
    curve: Curve,
    resampled: Resampled,
    estimate: Estimate,
    fitted: Fitted,
) -> ModelSweep:
    compact = int(compact_index(resampled.measured, resampled.errors))
    return ModelSweep(
        ranker=chosen.ranker,
        curve=curve.table,
        scores=curve.scores,
        best_size=curve.best_size,
        compact_size=int(curve.table["size"][compact]),
        standard_error=float(resampled.errors[curve.best]),
        estimate=estimate.value,
        interval=estimate.interval,
        metrics=scorer.evaluate(curve.scores[curve.best]),
        fitted=fitted,
    )


def _baselines(study: Study, scorer: Scorer) -> dict[str, dict[str, Any]]:
    scores = {"majority": baselines.majority_scores(study.problem.y, study.problem.folds)}
    if study.degree is not None:
        scores["degree"] = baselines.degree_scores(study.problem, study.degree)
    return {name: scorer.evaluate(baseline) for name, baseline in scores.items()}
