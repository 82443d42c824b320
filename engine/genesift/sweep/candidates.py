"""Scoring and fitting a study's candidates: a ranker, a model and a size."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from genesift.data.intake import Intake
from genesift.evaluation.estimate import best_index
from genesift.evaluation.scoring import Scorer
from genesift.execution.checkpoints import Checkpoints
from genesift.execution.compute import runner_for
from genesift.execution.engine import Engine, Scoring
from genesift.models.fitted import Fitted
from genesift.options.sweep import Compute
from genesift.progress import Progress
from genesift.ranking.result import Ranking
from genesift.sweep.sizes import first_sizes, second_pass, step_for
from genesift.sweep.stages import FINER, ranking_stage, scoring_stage
from genesift.sweep.study import Study


class Candidate(NamedTuple):
    """A model on the top `size` features of a ranker, after the study's `always` columns."""

    ranker: str
    model: str
    size: int


class Curve(NamedTuple):
    """One model's results on one ranker's subsets, by ascending size."""

    table: pd.DataFrame
    """`size`, every metric, and `search_pass`."""
    scores: np.ndarray
    """Out-of-fold probabilities: sizes × predictions × classes."""
    best: int
    """The position of the best size."""

    @property
    def best_size(self) -> int:
        return int(self.table["size"][self.best])


class Rankings(NamedTuple):
    """One ranker's orders, none of which holds the `always` columns."""

    table: pd.DataFrame
    order: np.ndarray
    """From all rows."""
    by_fold: list[np.ndarray]
    """Each fold's own order; empty if the folds share `order`."""


@dataclass(frozen=True)
class Candidates:
    """A study that is ranked, and ready to score or fit any candidate. `candidates_of` makes one.

    Attributes
    ----------
    study : Study
    engine : Engine
        It knows where each stage ran, and for how long.
    rankings : dict of str to Rankings
        By ranker.
    """

    study: Study
    engine: Engine
    rankings: dict[str, Rankings]

    @property
    def scorer(self) -> Scorer:
        """The chosen metric, on the out-of-fold predictions."""
        study = self.study
        return Scorer(study.truth, study.labels.classes, study.positive, study.search.metric)

    def curves(self) -> dict[tuple[str, str], Curve]:
        """The two passes of the search, for every pair of a ranker and a model."""
        return {
            (ranker, model): curve
            for ranker in self.rankings
            for model, curve in self._two_passes(ranker).items()
        }

    def curve(self, ranker: str, model: str, sizes: np.ndarray) -> Curve:
        """Cross-validate exactly these ascending sizes. Size 0 is the `always` columns alone."""
        return self._one_pass(ranker, {model: sizes})[model]

    def columns(self, candidate: Candidate) -> np.ndarray:
        """A candidate's features, as positions: the `always` columns, then the ranked ones."""
        return np.r_[self.study.always, self.rankings[candidate.ranker].order[: candidate.size]]

    def fit(self, chosen: Iterable[Candidate]) -> dict[Candidate, Fitted]:
        """Train each of these candidates on all rows."""
        study, fitted = self.study, {}
        subsets = {one: (study.models[one.model], self.columns(one)) for one in chosen}
        for ranker in self.rankings:
            own = {one: subset for one, subset in subsets.items() if one.ranker == ranker}
            for one, state in _engine_for(ranker, study, self.engine).fit(own).items():
                model, columns = own[one]
                intake = Intake.fit(study.data, columns, study.problem.preparation(None))
                fitted[one] = Fitted(model, state, intake, study.labels.classes)
        return fitted

    def _two_passes(self, ranker: str) -> dict[str, Curve]:
        models, search = self.study.models, self.study.search
        sizes = {name: first_sizes(search, models[name], self.study.largest) for name in models}
        found = self._one_pass(ranker, sizes)
        if search.sizes is not None:
            return found
        finer = {
            name: second_pass(sizes[name], found[name].best, step_for(search, model))
            for name, model in models.items()
        }
        finer = {name: own for name, own in finer.items() if len(own)}
        for name, second in self._one_pass(ranker, finer, search_pass=2).items():
            first, places = found[name], sizes[name].searchsorted(finer[name])
            table = pd.concat([first.table, second.table]).sort_values("size", ignore_index=True)
            found[name] = self._with_best(table, np.insert(first.scores, places, second.scores, 0))
        return found

    def _one_pass(
        self, ranker: str, sizes: dict[str, np.ndarray], search_pass: int = 1
    ) -> dict[str, Curve]:
        """The models go to the engine together, so that a card and the cores work at once."""
        study, rankings = self.study, self.rankings[ranker]
        ranked = rankings.by_fold or [rankings.order] * len(study.problem.folds)
        orders, requests = [np.r_[study.always, order] for order in ranked], []
        for name, own in sizes.items():
            stage = scoring_stage(study, ranker, name)
            if search_pass == 2 or own[-1] == 0:
                stage += FINER if own[-1] else ", covariates alone"
            widths = len(study.always) + own
            requests.append(Scoring(stage, name, study.models[name], widths, orders))
        found = {}
        scored = _engine_for(ranker, study, self.engine).score(*requests)
        for (name, own), scores in zip(sizes.items(), scored, strict=True):
            metrics = self.scorer.curves(scores)
            table = pd.DataFrame({"size": own, **metrics, "search_pass": search_pass})
            found[name] = self._with_best(table, scores)
        return found

    def _with_best(self, table: pd.DataFrame, scores: np.ndarray) -> Curve:
        return Curve(table, scores, int(best_index(table[self.scorer.name].to_numpy())))


@contextmanager
def candidates_of(
    study: Study, compute: Compute, checkpoints: Path | None, progress: Progress
) -> Iterator[Candidates]:
    """Start the workers and rank the study. Its candidates can be scored while this is open.

    Parameters
    ----------
    study : Study
    compute : Compute
    checkpoints : Path or None
        Where finished work is kept, and found again.
    progress : callable
    """
    with runner_for(study.problem, compute) as runner:
        engine = Engine(study.problem, runner, Checkpoints(checkpoints), progress)
        engine.check(study.models, len(study.always) + study.largest)
        yield Candidates(
            study, engine, {name: _rank(name, study, engine) for name in study.rankers}
        )


def _engine_for(ranker: str, study: Study, engine: Engine) -> Engine:
    """The same engine, with the checkpoints of one ranker."""
    folder = engine.checkpoints.folder
    return replace(engine, checkpoints=Checkpoints(folder and folder / study.folder_of(ranker)))


def _rank(name: str, study: Study, engine: Engine) -> Rankings:
    ranker = study.rankers[name]
    if isinstance(ranker, np.ndarray):
        order = ranker[: study.largest]
        table = pd.DataFrame({"rank": np.arange(1, len(order) + 1), "feature": study.names[order]})
        return Rankings(table, order, [])
    folds = range(len(study.problem.folds) if study.search.protocol == "honest" else 0)
    stage = ranking_stage(study, name)
    whole, *within = _engine_for(name, study, engine).rank(
        ranker, [None, *folds], study.largest, study.always, study.names, stage
    )
    ranking = Ranking(**whole, names=study.names)
    ranker.review(ranking)
    return Rankings(ranking.to_frame(), ranking.order, [fold["order"] for fold in within])
