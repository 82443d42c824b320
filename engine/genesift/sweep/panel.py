"""The search for a small panel: a short sweep, with its own rule for what wins."""

from dataclasses import dataclass
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from genesift.arrays import Labels, dense
from genesift.data.dataset import Dataset
from genesift.evaluation.bootstrap import Bootstrap, Resampled
from genesift.evaluation.chance import chance_score
from genesift.evaluation.folds import Fold, tested_rows
from genesift.evaluation.scoring import Scorer
from genesift.models.fitted import Fitted
from genesift.options.panel import USUAL_MODELS, USUAL_RANKERS, PanelRules
from genesift.options.sweep import Compute, ScoringRules
from genesift.progress import Progress
from genesift.sweep import baselines
from genesift.sweep.candidates import Candidate, Candidates, candidates_of
from genesift.sweep.panel_choice import Choice, choose, panel_sizes, usual_largest
from genesift.sweep.panel_features import marked_classes, profiles, stand_ins
from genesift.sweep.study import Study, prepare

_ENOUGH_PREDICTIONS = 1000
_MOST_REPEATS = 5


@dataclass(frozen=True, eq=False, repr=False)
class PanelFindings:
    """What the search found. `genesift.panel` documents the attributes that users read."""

    choice: Choice
    table: pd.DataFrame
    stand_ins: pd.DataFrame
    final: Fitted
    metrics: dict[str, Any]
    curve: pd.DataFrame
    ranking: pd.DataFrame
    tested: pd.Index
    metric: str
    chance: float
    baselines: dict[str, dict[str, Any]]
    families: dict[str, Any] | None
    labels: Labels
    ids: pd.Index
    folds: list[Fold]
    scores: np.ndarray
    profiles: dict[str, np.ndarray]
    devices: dict[str, str]
    seconds: dict[str, float]


def prepare_panel(data: Dataset, rules: PanelRules, models: Any, rankers: Any) -> Study:
    """Check the arguments of `panel`, and settle the sizes and the folds by rule."""
    n_rows, n_free = len(data.samples), len(data.names) - len(data.made_from(rules.always))
    largest = min(rules.max_size or usual_largest(n_rows, len(data.labels.classes)), n_free)
    return prepare(
        data,
        None,
        USUAL_MODELS if models is None else models,
        rankers=USUAL_RANKERS if rankers is None else rankers,
        sizes=rules.size or panel_sizes(largest).tolist(),
        repeats=rules.repeats or min(-(-_ENOUGH_PREDICTIONS // n_rows), _MOST_REPEATS),
        seed=rules.seed,
        **vars(ScoringRules.within(rules)),
    )


def pairs_of(study: Study) -> list[tuple[str, str]]:
    """The rankers and models that are tried together."""
    if (tuple(study.rankers), tuple(study.models)) == (USUAL_RANKERS, USUAL_MODELS):
        return list(zip(USUAL_RANKERS, USUAL_MODELS, strict=True))
    return list(product(study.rankers, study.models))


def find_panel(
    study: Study, compute: Compute, checkpoints: Path | None, progress: Progress
) -> PanelFindings:
    """Score the candidates of a study from `prepare_panel`, choose one, and describe it."""
    problem, sizes, pairs = study.problem, np.array(study.search.sizes), pairs_of(study)
    scorer = Scorer(study.truth, study.labels.classes, study.positive, study.search.metric)
    rivals = {"majority": baselines.majority_scores(problem.y, problem.folds)}
    majority = float(scorer.measured(rivals["majority"][None])[0])
    chance = chance_score(scorer.name, np.bincount(problem.y), study.positive, majority)
    bootstrap = Bootstrap(scorer, tested_rows(problem.folds), study.groups, study.search.seed)
    with candidates_of(study, compute, checkpoints, progress) as candidates:
        curves = {pair: candidates.curve(*pair, sizes) for pair in pairs}
        alone = [candidates.curve(*pair, np.array([0])) for pair in pairs if len(study.always)]
        covariates = Resampled.join(bootstrap.resample(c.scores) for c in alone) if alone else None
        choice = choose(curves, bootstrap, chance, covariates)
        chosen = choice.panel
        fitted = candidates.fit([chosen])[chosen]

    scores = curves[chosen.ranker, chosen.model].scores[sizes.searchsorted(chosen.size)]
    if study.degree is not None:
        rivals["degree"] = baselines.degree_scores(problem, study.degree)
    if covariates is not None:
        rivals["covariates"] = alone[covariates.measured.argmax()].scores[0]
    families = None
    if study.clusters is not None:
        families = baselines.without_families(problem, study.clusters, {chosen.model: scores})
    matrix, columns, engine = problem.matrix(None), candidates.columns(chosen), candidates.engine
    about = study.data.features.filter(["name", "category"])
    tables = pd.concat({pair: c.table for pair, c in curves.items()}, names=["ranker", "model"])
    return PanelFindings(
        choice=choice,
        table=_table(candidates, chosen).join(about, on="feature"),
        stand_ins=stand_ins(matrix, columns, study.names).join(about, on="stand_in"),
        final=fitted,
        metrics=scorer.evaluate(scores),
        curve=tables.droplevel(-1).reset_index().drop(columns="search_pass"),
        ranking=candidates.rankings[chosen.ranker].table.join(about, on="feature"),
        tested=study.names,
        metric=scorer.name,
        chance=chance,
        baselines={name: scorer.evaluate(rival) for name, rival in rivals.items()},
        families=families,
        labels=study.labels,
        ids=study.data.samples.index,
        folds=problem.folds,
        scores=scores,
        profiles=profiles(matrix[:, columns], problem.y),
        devices={stage: "+".join(sorted(used)) for stage, used in engine.devices.items()},
        seconds=engine.seconds,
    )


def _table(candidates: Candidates, chosen: Candidate) -> pd.DataFrame:
    study, rankings = candidates.study, candidates.rankings[chosen.ranker]
    columns, n_always = candidates.columns(chosen), len(study.always)
    is_named = study.search.positive is not None or study.data.positive is not None
    block = dense(study.problem.matrix(None)[:, columns])
    marked, areas = marked_classes(block, study.problem.y, study.positive if is_named else None)
    shares = baselines.stability(columns[n_always:], rankings.by_fold, chosen.size)
    return pd.DataFrame(
        {
            "rank": np.r_[np.zeros(n_always, int), 1 : chosen.size + 1],
            "feature": study.names[columns].to_flat_index(),
            "class": study.labels.classes[marked],
            "direction": np.where(areas >= 0.5, "up", "down"),
            "stability": np.r_[np.ones(n_always), shares],
            "auc": np.maximum(areas, 1 - areas),
        }
    )
