"""Checking a sweep's inputs, once, before any work."""

import logging
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from genesift.arrays import Labels, as_codes, as_labels, as_matrix, from_device
from genesift.errors import InputError, listing
from genesift.evaluation.folds import Fold, check_folds, make_folds, tested_rows
from genesift.execution.checkpoints import fingerprint, versioned
from genesift.execution.problem import Problem, require_memory
from genesift.models.base import Model
from genesift.models.registry import as_models
from genesift.options.sweep import Search
from genesift.ranking.base import Ranker, always_positions
from genesift.ranking.mrmr import Mrmr
from genesift.ranking.registry import as_rankers, is_ranker
from genesift.ranking.result import Ranking
from genesift.sweep.sizes import first_sizes, largest_size

log = logging.getLogger(__name__)


@dataclass(frozen=True, eq=False)
class Study:
    problem: Problem
    search: Search
    models: dict[str, Model]
    rankers: Mapping[str, Ranker | np.ndarray]
    """What ranks the columns; or their order, under the name "given"."""
    always: np.ndarray
    """The columns that are in every subset. Rankings and sizes leave them out."""
    largest: int
    names: pd.Index
    labels: Labels
    positive: int | None
    groups: np.ndarray | None
    degree: np.ndarray | None
    clusters: np.ndarray | None

    @cached_property
    def truth(self) -> np.ndarray:
        """The class code behind each out-of-fold prediction."""
        return self.problem.y[tested_rows(self.problem.folds)]

    @cached_property
    def identity(self) -> str:
        """Changes with the data, the folds, and the settings of mRMR or the given order."""
        covariates = [self.always] if len(self.always) else []
        return fingerprint(self.problem, self._basic_ranker, self.search.protocol, *covariates)

    def folder_of(self, name: str) -> str:
        """Where a ranker's checkpoints lie. Adding a ranker leaves the others' where they are."""
        if (ranker := self.rankers[name]) is self._basic_ranker:
            return versioned(self.identity, ranker)
        return f"{self.identity}/{versioned(f'by-{fingerprint(ranker)}', ranker)}"

    @cached_property
    def _basic_ranker(self) -> Ranker | np.ndarray:
        return next((r for r in self.rankers.values() if isinstance(r, Mrmr | np.ndarray)), Mrmr())


def prepare(
    X: Any,
    y: Any,
    models: Any,
    *,
    names: pd.Index | None = None,
    rankers: Any = None,
    ranking: Any = None,
    groups: Any = None,
    degree: Any = None,
    clusters: Any = None,
    **settings: Any,
) -> Study:
    """Check the arguments of `ifs`, and draw the folds."""
    splits = None if isinstance(settings.get("folds", 0), Real | str) else settings.pop("folds")
    search, named = Search.of(settings), as_models(models)
    matrix, columns = as_matrix(X)
    names = columns if names is None else pd.Index(names)
    if len(names) != len(columns):
        raise InputError(f"expected {len(columns):,} feature names, not {len(names):,}")
    n_rows = matrix.shape[0]
    labels = as_labels(y, n_rows)
    positive = labels.positive(search.positive)
    groups = None if groups is None else as_codes(groups, n_rows, "group")[0]
    clusters = None if clusters is None else as_codes(clusters, n_rows, "cluster")[0]
    if degree is not None:
        degree = as_matrix(np.reshape(np.asarray(from_device(degree)), (n_rows, 1)))[0]

    always = always_positions(search.always, names)
    orders = _rankers(rankers, ranking, names, always, search)
    given = [len(order) for order in orders.values() if isinstance(order, np.ndarray)]
    largest = largest_size(search, min([len(names) - len(always), *given]))
    folds = _folds(splits, search, matrix, labels, groups)
    n_sizes = len(orders) * sum(
        len(first_sizes(search, model, largest)) for model in named.values()
    )
    n_scores = n_sizes * len(tested_rows(folds)) * len(labels.classes)
    require_memory(8 * n_scores, f"the out-of-fold scores of {n_sizes:,} subsets")
    if positive is not None:
        log.info("positive class: %s", labels.classes[positive])
    n_classes = len(labels.classes)
    problem = Problem(matrix, labels.codes, n_classes, folds, search.correction, search.seed)
    return Study(
        problem,
        search,
        named,
        orders,
        always,
        largest,
        names,
        labels,
        positive,
        groups,
        degree,
        clusters,
    )


def _folds(
    splits: Any, search: Search, X: Any, labels: Labels, groups: np.ndarray | None
) -> list[Fold]:
    if splits is None:
        return make_folds(
            labels, groups, n_folds=search.folds, repeats=search.repeats, seed=search.seed
        )
    if search.repeats != 1:
        raise InputError("repeats cannot be combined with your own folds")
    if hasattr(splits, "get_n_splits"):
        splits = list(splits.split(X, labels.codes, groups))
    return check_folds(splits, labels, groups)


def _rankers(
    rankers: Any, ranking: Any, names: pd.Index, always: np.ndarray, search: Search
) -> Mapping[str, Ranker | np.ndarray]:
    if ranking is None:
        return as_rankers(Mrmr() if rankers is None else rankers, search.seed)
    if rankers is not None:
        raise InputError("rankers cannot be combined with a ranking")
    if not isinstance(ranking, pd.DataFrame) and is_ranker(ranking):
        return as_rankers(ranking, search.seed)
    search.allow_given_ranking()
    order = _positions(ranking, names)
    if not len(order := order[~np.isin(order, always)]):
        raise InputError("the ranking holds nothing but the features of always")
    return {"given": order}


def _positions(ranking: Any, names: pd.Index) -> np.ndarray:
    """Column positions, from a `Ranking`, its table, or a list of names or positions."""
    if isinstance(ranking, Ranking):
        ranking = ranking.features
    given = pd.Index(ranking["feature"] if isinstance(ranking, pd.DataFrame) else ranking)
    by_position = given.dtype.kind in "iu" and names.dtype.kind not in "iu"
    order = (pd.RangeIndex(len(names)) if by_position else names).get_indexer(given)
    if (order < 0).any():
        raise InputError(f"the ranking holds unknown features: {listing(given[order < 0])}")
    if given.has_duplicates or given.empty:
        raise InputError(f"the ranking is empty or repeats {listing(given[given.duplicated()])}")
    return order
