"""Incremental feature selection: the two-pass search over nested subsets."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from genesift.device import DeviceChoice
from genesift.errors import InputError, require_at_least
from genesift.models.fitted import Fitted
from genesift.progress import Progress, silent
from genesift.ranking.result import Ranking
from genesift.sweep import baselines
from genesift.sweep.checkpoints import Checkpoints
from genesift.sweep.engine import Engine
from genesift.sweep.estimate import Bootstrap, Resampled, winner_estimate
from genesift.sweep.folds import tested_rows
from genesift.sweep.metrics import curves, decisions, evaluate
from genesift.sweep.outcome import ModelSweep, Sweep
from genesift.sweep.problem import Arrays
from genesift.sweep.runner import InProcess, Runner
from genesift.sweep.sizes import best_index, compact_index, second_pass
from genesift.sweep.study import Study, prepare

_STABILITY_TOP = 100


@dataclass(frozen=True, kw_only=True)
class Compute:
    """Where a sweep runs, which never changes what it computes."""

    device: DeviceChoice = "auto"
    workers: int | None = None
    """Start this many local dask workers."""
    client: Any = None
    """A dask `Client`, or a scheduler's address."""

    def __post_init__(self) -> None:
        require_at_least(1, workers=self.workers)
        if self.workers is not None and self.client is not None:
            raise InputError("either start workers or join a scheduler, not both")


def ifs(
    X: Any,
    y: Any,
    models: Any = "forest",
    *,
    device: DeviceChoice = "auto",
    workers: int | None = None,
    client: Any = None,
    checkpoints: str | Path | None = None,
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
    compute = Compute(device=device, workers=workers, client=client)
    study = prepare(X, y, models, **options)
    return search(study, compute, None if checkpoints is None else Path(checkpoints), progress)


def search(study: Study, compute: Compute, checkpoints: Path | None, progress: Progress) -> Sweep:
    store = Checkpoints(checkpoints and checkpoints / study.identity)
    rows = tested_rows(study.problem.folds)
    truth, metric = study.problem.y[rows], study.search.metric
    with _runner(study, compute) as runner:
        engine = Engine(study.problem, runner, store, progress)
        engine.check(study.models, study.largest)
        ranking, order, fold_orders = _rank(study, engine)
        orders = fold_orders or [order] * len(study.problem.folds)
        swept = {name: _two_passes(study, engine, name, orders, truth) for name in study.models}
        best = {
            name: int(best_index(curve[metric].to_numpy())) for name, (curve, _) in swept.items()
        }
        subsets = {name: order[: swept[name][0]["size"][index]] for name, index in best.items()}
        states = engine.fit({name: (study.models[name], subsets[name]) for name in swept})

    units = rows if study.groups is None else study.groups[rows]
    n_classes, seed = study.problem.n_classes, study.search.seed
    bootstrap = Bootstrap(truth, units, n_classes, study.positive, metric, seed)
    resampled = {name: bootstrap.resample(decisions(scores)) for name, (_, scores) in swept.items()}
    models = {
        name: _model_sweep(
            study, curve, scores, resampled[name], _fitted(study, name, subsets[name], states[name])
        )
        for name, (curve, scores) in swept.items()
    }
    by_size = sorted(models, key=lambda name: models[name].best_size)
    winner = by_size[best_index(np.array([models[name].metrics[metric] for name in by_size]))]
    top = min(models[winner].best_size, _STABILITY_TOP) if fold_orders else None
    if top is not None:
        ranking["stability"] = baselines.stability(order, fold_orders, top)
    best_scores = {name: models[name].scores[index] for name, index in best.items()}
    return Sweep(
        search=study.search,
        labels=study.labels,
        positive=study.positive,
        folds=study.problem.folds,
        ranking=ranking,
        stability_top=top,
        models=models,
        winner=winner,
        corrected=winner_estimate({name: resampled[name] for name in by_size}),
        baselines=_baselines(study, truth),
        families=None
        if study.clusters is None
        else baselines.without_families(study.problem, study.clusters, best_scores),
        devices={stage: "+".join(sorted(used)) for stage, used in engine.devices.items()},
        seconds=engine.seconds,
    )


@contextmanager
def _runner(study: Study, compute: Compute) -> Iterator[Runner]:
    if compute.workers is None and compute.client is None:
        yield InProcess(study.problem, compute.device)
        return
    from genesift.sweep import cluster

    with ExitStack() as stack:
        client = compute.client
        if compute.workers is not None:
            client = stack.enter_context(cluster.local_client(compute.workers, compute.device))
        elif isinstance(client, str):
            client = stack.enter_context(cluster.joined_client(client))
        yield stack.enter_context(cluster.on_cluster(client, study.problem, compute.device))


def _rank(study: Study, engine: Engine) -> tuple[pd.DataFrame, np.ndarray, list[np.ndarray]]:
    """The published ranking, its columns, and each fold's own columns if it ranks for itself."""
    if isinstance(study.ranking, np.ndarray):
        order = study.ranking[: study.largest]
        table = pd.DataFrame({"rank": np.arange(1, len(order) + 1), "feature": study.names[order]})
        return table, order, []
    folds = range(len(study.problem.folds) if study.search.protocol == "honest" else 0)
    whole, *within = engine.rank(study.ranking, [None, *folds], study.largest, "Ranking")
    ranking = Ranking(**whole, names=study.names)
    ranking.review()
    return ranking.to_frame(), ranking.order, [fold["order"] for fold in within]


def _two_passes(
    study: Study, engine: Engine, name: str, orders: Sequence[np.ndarray], truth: np.ndarray
) -> tuple[pd.DataFrame, np.ndarray]:
    """A model's curve and scores, by ascending size."""
    model, search = study.models[name], study.search

    def one_pass(number: int, sizes: np.ndarray, stage: str) -> tuple[pd.DataFrame, np.ndarray]:
        scores = engine.score(name, model, sizes, orders, stage)
        metrics = curves(truth, scores, study.positive)
        return pd.DataFrame({"size": sizes, **metrics, "search_pass": number}), scores

    sizes = search.first_sizes(model, study.largest)
    curve, scores = one_pass(1, sizes, name)
    best = int(best_index(curve[search.metric].to_numpy()))
    finer = second_pass(sizes, best, search.step_for(model))
    if search.sizes is not None or not len(finer):
        return curve, scores
    fine_curve, fine_scores = one_pass(2, finer, f"{name}, around the best")
    curve = pd.concat([curve, fine_curve]).sort_values("size", ignore_index=True)
    return curve, np.insert(scores, sizes.searchsorted(finer), fine_scores, axis=0)


def _fitted(study: Study, name: str, columns: np.ndarray, state: Arrays) -> Fitted:
    names, classes = study.names, study.labels.classes
    return Fitted(study.models[name], state, names[columns], columns, len(names), classes)


def _model_sweep(
    study: Study, curve: pd.DataFrame, scores: np.ndarray, resampled: Resampled, fitted: Fitted
) -> ModelSweep:
    values, sizes = curve[study.search.metric].to_numpy(), curve["size"].tolist()
    best = int(best_index(values))
    error, estimate = resampled.standard_error(best), resampled.estimate()
    truth = study.problem.y[tested_rows(study.problem.folds)]
    return ModelSweep(
        curve=curve,
        scores=scores,
        best_size=sizes[best],
        compact_size=sizes[compact_index(values, error)],
        standard_error=error,
        estimate=estimate.value,
        interval=estimate.interval,
        metrics=evaluate(truth, scores[best], study.labels.classes, study.positive),
        fitted=fitted,
    )


def _baselines(study: Study, truth: np.ndarray) -> dict[str, dict[str, Any]]:
    scores = {"majority": baselines.majority_scores(study.problem)}
    if study.degree is not None:
        scores["degree"] = baselines.degree_scores(study.problem, study.degree)
    classes = study.labels.classes
    return {name: evaluate(truth, s, classes, study.positive) for name, s in scores.items()}
