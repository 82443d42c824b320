"""Checking a sweep's inputs, once, before any work."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from genesift.arrays import Labels, as_codes, as_matrix
from genesift.data.dataset import Dataset
from genesift.data.memory import as_dataset
from genesift.errors import InputError, listing
from genesift.evaluation.folds import Fold, check_folds, make_folds, tested_rows
from genesift.execution.checkpoints import fingerprint, versioned
from genesift.execution.problem import Problem, UnpreparedProblem, require_memory
from genesift.models.base import Model
from genesift.models.registry import as_models
from genesift.notices import Notices
from genesift.options.sweep import Search
from genesift.ranking.base import Ranker, always_positions
from genesift.ranking.mrmr import Mrmr
from genesift.ranking.registry import as_rankers, is_ranker
from genesift.ranking.result import Ranking
from genesift.sweep.sizes import first_sizes, largest_size

log = Notices(__name__)


@dataclass(frozen=True, eq=False)
class Study:
    """A checked sweep, before any work."""

    data: Dataset
    problem: Problem
    search: Search
    models: dict[str, Model]
    rankers: Mapping[str, Ranker | np.ndarray]
    """What ranks the columns; or their order, under the name "given"."""
    always: np.ndarray
    """The columns that are in every subset. Rankings and sizes leave them out."""
    largest: int
    positive: int | None
    degree: np.ndarray | None
    clusters: np.ndarray | None

    @property
    def names(self) -> pd.Index:
        return self.data.names

    @property
    def labels(self) -> Labels:
        return self.data.labels

    @property
    def groups(self) -> np.ndarray | None:
        """Each row's group, if there are any."""
        return None if self.data.groups is None else self.data.groups.codes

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
    scale: str = "auto",
    keep: Any = (),
    degree: Any = None,
    clusters: Any = None,
    **settings: Any,
) -> Study:
    """Check the arguments of `ifs`, and draw the folds."""
    splits = None if isinstance(settings.get("folds", 0), Real | str) else settings.pop("folds")
    search, named = Search.of(settings), as_models(models)
    notes = {
        key: value
        for key, value in (("degree", degree), ("cluster", clusters))
        if value is not None
    }
    data = as_dataset(
        X, y, names=names, groups=groups, scale=scale, keep=keep, always=search.always, notes=notes
    )
    data.announce()
    names, labels = data.names, data.labels
    positive = labels.positive(data.positive if search.positive is None else search.positive)
    known = data.samples.filter(["degree", "cluster"] if data.record else list(notes))
    degree = as_matrix(known[["degree"]])[0] if "degree" in known else None
    clusters = as_codes(known["cluster"], len(known), "cluster")[0] if "cluster" in known else None

    always = always_positions(data.made_from(search.always), names)
    orders = _rankers(rankers, ranking, data, always, search)
    given = [len(order) for order in orders.values() if isinstance(order, np.ndarray)]
    largest = largest_size(search, min([len(names) - len(always), *given]), len(labels.codes))
    folds = _folds(splits, search, data, are_groups_given=groups is not None)
    n_sizes = len(orders) * sum(
        len(first_sizes(search, model, largest)) for model in named.values()
    )
    n_scores = n_sizes * len(tested_rows(folds)) * len(labels.classes)
    require_memory(8 * n_scores, f"the out-of-fold scores of {n_sizes:,} subsets")
    if positive is not None:
        log.info("positive class: %s", labels.classes[positive])
    parts = data.values, labels.codes, len(labels.classes), folds, search.correction, search.seed
    apart = data.groups.codes if data.groups and search.correction == "smote" else None
    if data.steps is None:
        problem = Problem(*parts, apart)
    else:
        problem = UnpreparedProblem(*parts, apart, steps=data.steps)
    return Study(data, problem, search, named, orders, always, largest, positive, degree, clusters)


def _folds(splits: Any, search: Search, data: Dataset, *, are_groups_given: bool) -> list[Fold]:
    labels, groups = data.labels, None if data.groups is None else data.groups.codes
    if splits is None:
        return make_folds(
            labels, groups, n_folds=search.folds, repeats=search.repeats, seed=search.seed
        )
    if search.repeats != 1:
        raise InputError("repeats cannot be combined with your own folds")
    if hasattr(splits, "get_n_splits"):
        takes_groups = are_groups_given or "Group" in type(splits).__name__
        splits = list(splits.split(data.values, labels.codes, groups if takes_groups else None))
    elif data.rows_left_out:
        raise InputError("your folds count rows of which some have no label; leave those out")
    if groups is not None and not are_groups_given:
        # The caller could not know of the groups that were found.
        splits = [
            (train[~np.isin(groups[train], groups[test])], test)
            for train, test in check_folds(splits, labels, None)
        ]
    return check_folds(splits, labels, groups)


def _rankers(
    rankers: Any, ranking: Any, data: Dataset, always: np.ndarray, search: Search
) -> Mapping[str, Ranker | np.ndarray]:
    if ranking is None:
        return as_rankers(Mrmr() if rankers is None else rankers, search.seed)
    if rankers is not None:
        raise InputError("rankers cannot be combined with a ranking")
    if not isinstance(ranking, pd.DataFrame) and is_ranker(ranking):
        return as_rankers(ranking, search.seed)
    search.allow_given_ranking()
    order = _positions(ranking, data)
    if not len(order := order[~np.isin(order, always)]):
        raise InputError("the ranking holds nothing but the features of always")
    return {"given": order}


def _positions(ranking: Any, data: Dataset) -> np.ndarray:
    """Column positions, from a `Ranking`, its table, or a list of names or positions."""
    if isinstance(ranking, Ranking):
        ranking = ranking.features
    given = pd.Index(ranking["feature"] if isinstance(ranking, pd.DataFrame) else ranking)
    if given.dtype.kind in "iu":
        given = pd.Index(data.made_from(given.tolist()))
    order = data.names.get_indexer(given)
    if (order < 0).any():
        raise InputError(f"the ranking holds unknown features: {listing(given[order < 0])}")
    if given.has_duplicates or given.empty:
        raise InputError(f"the ranking is empty or repeats {listing(given[given.duplicated()])}")
    return order
