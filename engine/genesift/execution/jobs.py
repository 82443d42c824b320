"""The work that any process can do on a `Problem`. Where a job takes a fold, None is all rows."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from genesift.device import Device, raising_memory_error, release_card_memory
from genesift.errors import InputError
from genesift.execution.problem import Arrays, Problem, require_memory
from genesift.models.base import Model, Split
from genesift.ranking.base import Ranker


def check(problem: Problem, device: Device, models: dict[str, Model], largest: int) -> Arrays:
    """Refuse models that cannot run on this machine, before any work is spent on the others.

    The result has, under its name, the reason why a model must do without the card.
    """
    split = problem.plain_split(0, np.arange(largest), device)
    if problem.correction == "smote":
        n_rows = problem.n_classes * np.bincount(split.labels).max()
        split = replace(split, train=np.resize(split.train, n_rows))
    obstacles = {}
    for name, model in models.items():
        own = replace(split, device=device if model.uses_gpu else "cpu")
        if own.device == "gpu" and (obstacle := model.gpu_obstacle(own, largest)):
            own, obstacles[name] = replace(own, device="cpu"), np.array(obstacle)
        model.check(own, largest)
        require_memory(model.memory(own, largest), f"model {name!r} on {len(problem.y):,} rows")
    return obstacles


def rank(
    problem: Problem,
    device: Device,
    ranker: Ranker,
    fold: int | None,
    top: int,
    always: np.ndarray,
    names: pd.Index,
) -> Arrays:
    """The arrays of one fold's `Ranking`."""
    rows = None if fold is None else problem.folds[fold].train
    ranking = ranker.rank(
        problem.matrix(fold),
        problem.y,
        rows=rows,
        top=top,
        always=always,
        names=names,
        seed=problem.seed,
        device=device,
    )
    return {name: array for name, array in vars(ranking).items() if name != "names"}


def score(
    problem: Problem,
    device: Device,
    model: Model,
    orders: dict[int, np.ndarray],
    batches: np.ndarray,
) -> Arrays:
    """The `sizes` in some batches, and their scores under the number of each fold in `orders`."""
    splits = [problem.split(fold, order, device) for fold, order in orders.items()]
    sizes = np.unique(batches)
    parts = [_shrinking(model, splits, batch) for batch in batches]
    # Only the last batch can end in repeats.
    scores = [
        (np.concatenate(fold) if len(fold) > 1 else fold[0])[: len(sizes)]
        for fold in zip(*parts, strict=True)
    ]
    if not all(np.isfinite(part.sum()) for part in scores):
        raise InputError(
            f"model {model.name!r} gave scores that are not finite; check its settings"
        )
    return {"sizes": sizes, **dict(zip(map(str, orders), scores, strict=True))}


def _shrinking(model: Model, splits: Sequence[Split], sizes: np.ndarray) -> list[np.ndarray]:
    """Score in one batch or, when memory runs out, in ever smaller ones."""
    try:
        with raising_memory_error():
            return model.scores_together(splits, sizes)
    except MemoryError as error:
        if len(splits) == len(sizes) == 1:
            raise MemoryError(f"{model.name} with {sizes[0]:,} features: {error}") from None
    # Outside the handler, whose traceback would keep the failed batch's arrays alive.
    release_card_memory(splits[0].device)
    if len(splits) > 1:
        half = len(splits) // 2
        return _shrinking(model, splits[:half], sizes) + _shrinking(model, splits[half:], sizes)
    halves = (_shrinking(model, splits, part)[0] for part in np.array_split(sizes, 2))
    return [np.concatenate(list(halves))]


def fit(problem: Problem, device: Device, model: Model, order: np.ndarray) -> Arrays:
    """The state of a model that is trained on all rows, with these columns."""
    return model.fit(problem.split(None, order, device), len(order))
