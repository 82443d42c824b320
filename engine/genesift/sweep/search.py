"""Incremental feature selection: the two-pass search over nested subsets."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from genesift.device import DeviceChoice
from genesift.evaluation.estimate import best_index
from genesift.evaluation.metrics import curves
from genesift.execution.checkpoints import Checkpoints, versioned
from genesift.execution.compute import runner_for
from genesift.execution.engine import Engine
from genesift.host import entry_point
from genesift.models.fitted import Fitted
from genesift.options.sweep import Compute
from genesift.progress import Progress, silent
from genesift.ranking.result import Ranking
from genesift.sweep.conclusion import Curve, Rankings, conclude
from genesift.sweep.outcome import Sweep
from genesift.sweep.sizes import first_sizes, second_pass, step_for
from genesift.sweep.study import Study, prepare


@entry_point
def ifs(
    X: Any,
    y: Any,
    models: Any = "forest",
    *,
    device: DeviceChoice = "auto",
    workers: int | None = None,
    client: Any = None,
    checkpoints: str | Path | None = None,
    threads: int | None = None,
    progress: Progress = silent,
    **options: Any,
) -> Sweep:
    """Rank the columns of `X`, and cross-validate `models` on ever longer prefixes of the ranking.

    `X` is rows × features: an array, sparse matrix or data frame, on the host or the GPU.
    `models` is a name, a `Model` or a scikit-learn classifier, or a list or dictionary of them.
    `workers` starts a local dask cluster, and `client` uses yours. With a `checkpoints` folder,
    finished work is kept there and never done twice.

    `options` are the fields of `Search` (`protocol`, `metric`, `folds`, `step`, `sizes`, `seed`
    and others), where `folds` may also be a scikit-learn splitter or pairs of training and test
    rows, and these:

    - `ranking`: `Mrmr` settings; an estimator with importances, refitted in each fold; or
      features in order, which needs `protocol="paper"` or `independent_ranking=True`.
    - `names`: the features' names, for a matrix that has none.
    - `groups`: per row; rows of one group stay on one side of every fold.
    - `degree`, `clusters`: per gene, for the degree-only baseline and the check on families.
    """
    compute = Compute(device=device, threads=threads, workers=workers, client=client)
    study = prepare(X, y, models, **options)
    return search(study, compute, None if checkpoints is None else Path(checkpoints), progress)


def search(study: Study, compute: Compute, checkpoints: Path | None, progress: Progress) -> Sweep:
    store = Checkpoints(checkpoints and checkpoints / versioned(study.identity, study.ranking))
    with runner_for(study.problem, compute) as runner:
        engine = Engine(study.problem, runner, store, progress)
        engine.check(study.models, study.largest)
        rankings = _rank(study, engine)
        orders = rankings.by_fold or [rankings.order] * len(study.problem.folds)
        swept = {name: _two_passes(study, engine, name, orders) for name in study.models}
        subsets = {
            name: (model, rankings.order[: swept[name].best_size])
            for name, model in study.models.items()
        }
        states = engine.fit(subsets)
    names, classes = study.names, study.labels.classes
    fitted = {
        name: Fitted(model, states[name], names[columns], columns, len(names), classes)
        for name, (model, columns) in subsets.items()
    }
    return conclude(study, rankings, swept, fitted, engine)


def _rank(study: Study, engine: Engine) -> Rankings:
    if isinstance(study.ranking, np.ndarray):
        order = study.ranking[: study.largest]
        table = pd.DataFrame({"rank": np.arange(1, len(order) + 1), "feature": study.names[order]})
        return Rankings(table, order, [])
    folds = range(len(study.problem.folds) if study.search.protocol == "honest" else 0)
    whole, *within = engine.rank(study.ranking, [None, *folds], study.largest, "Ranking")
    ranking = Ranking(**whole, names=study.names)
    study.ranking.review(ranking)
    return Rankings(ranking.to_frame(), ranking.order, [fold["order"] for fold in within])


def _two_passes(study: Study, engine: Engine, name: str, orders: Sequence[np.ndarray]) -> Curve:
    model, search = study.models[name], study.search

    def curve(table: pd.DataFrame, scores: np.ndarray) -> Curve:
        return Curve(table, scores, int(best_index(table[search.metric].to_numpy())))

    def one_pass(number: int, sizes: np.ndarray, stage: str) -> Curve:
        scores = engine.score(name, model, sizes, orders, stage)
        metrics = curves(study.truth, scores, study.positive)
        return curve(pd.DataFrame({"size": sizes, **metrics, "search_pass": number}), scores)

    sizes = first_sizes(search, model, study.largest)
    first = one_pass(1, sizes, name)
    finer = second_pass(sizes, first.best, step_for(search, model))
    if search.sizes is not None or not len(finer):
        return first
    second = one_pass(2, finer, f"{name}, around the best")
    table = pd.concat([first.table, second.table]).sort_values("size", ignore_index=True)
    return curve(table, np.insert(first.scores, sizes.searchsorted(finer), second.scores, axis=0))
