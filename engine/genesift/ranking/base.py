"""What every ranker offers, and the training rows that it is given."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, ClassVar

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from genesift.arrays import Matrix
from genesift.data.dataset import Dataset
from genesift.data.memory import as_dataset
from genesift.device import Device, DeviceChoice, resolve_device
from genesift.errors import InputError, listing, unknown
from genesift.notices import Notices
from genesift.options.ranking import Always, Top
from genesift.progress import Progress, silent
from genesift.ranking.result import Ranking

log = Notices(__name__)

MOST_CLASSES = 10_000


@dataclass(frozen=True, eq=False)
class TrainingRows:
    """What to rank: the arguments of `Ranker.rank`, with their defaults filled in."""

    X: Matrix
    codes: np.ndarray
    rows: np.ndarray
    top: int
    always: np.ndarray
    names: pd.Index
    seed: int
    device: Device
    progress: Progress

    @cached_property
    def labels(self) -> np.ndarray:
        """The classes of `rows`, numbered without gaps."""
        return np.unique(self.codes[self.rows], return_inverse=True)[1]

    @cached_property
    def weights(self) -> np.ndarray:
        """A weight for each of `rows` that makes the classes count equally. They average 1."""
        counts = np.bincount(self.labels)
        return (len(self.rows) / (len(counts) * counts))[self.labels]

    def candidates(self, among: np.ndarray) -> np.ndarray:
        """The positions where a mask over the columns is true, except those of `always`."""
        return np.setdiff1d(np.flatnonzero(among), self.always)

    def ranking(self, order: np.ndarray, figures: ArrayLike, varies: np.ndarray) -> Ranking:
        """The top of `order`, filled up with the constant columns.

        Parameters
        ----------
        order : ndarray of shape (n_ranked,)
            Varying candidates, best first: all of them, or at least `top`.
        figures : sequence of three ndarrays of shape (n_ranked,)
            Their relevance, redundancy and score.
        varies : ndarray of bool, shape (n_features,)
        """
        constant = self.candidates(~varies)
        relevance, redundancy, score = np.pad(figures, [(0, 0), (0, len(constant))])[:, : self.top]
        order = np.concatenate([order, constant])[: self.top]
        return Ranking(order, relevance, redundancy, score, constant, self.names)

    def by_weight(self, varies: np.ndarray, weights: np.ndarray, *ties: np.ndarray) -> Ranking:
        """`ranking` by falling weight, then by `ties`. All have one value for each column."""
        order = self.candidates(varies)
        order = order[np.lexsort([-key[order] for key in (*ties, weights)])]
        return self.ranking(order, (weights[order], np.zeros(len(order)), weights[order]), varies)


class Ranker(ABC):
    """A way to put features in order. A subclass's fields are its settings."""

    name: ClassVar[str]
    version: ClassVar[int] = 1
    """Rises whenever the same input may get another order, so that checkpoints are never mixed."""
    uses_gpu: ClassVar[bool] = False
    _uninformative: ClassVar[str] = "constant"

    def rank(
        self,
        X: Matrix,
        codes: np.ndarray,
        *,
        rows: np.ndarray | None = None,
        top: int | None = None,
        always: Sequence[int] | np.ndarray = (),
        names: pd.Index | None = None,
        seed: int = 0,
        device: Device,
        progress: Progress = silent,
    ) -> Ranking:
        """Rank the columns of a checked matrix.

        Parameters
        ----------
        X : matrix of shape (n_rows, n_features)
        codes : ndarray of shape (n_rows,)
            Each row's class.
        rows : ndarray, optional
            The only rows that are looked at. All, by default.
        top : int, optional
            Where to stop. A shorter ranking is always the start of a longer one.
        always : sequence of int
            Columns that count as chosen already. They are not ranked.
        names : Index of shape (n_features,), optional
            For the result and for messages. Positions, by default.
        seed : int
            For a ranker that draws random numbers.
        device : {"cpu", "gpu"}
        progress : callable

        Returns
        -------
        Ranking
        """
        if codes.max() >= MOST_CLASSES:
            raise InputError(
                f"the labels hold {codes.max() + 1:,} classes, but a ranking takes at most "
                f"{MOST_CLASSES:,}; are they ids or measurements?"
            )
        rows = np.arange(X.shape[0]) if rows is None else np.array(rows, np.int64)
        names = pd.RangeIndex(X.shape[1]) if names is None else names
        top = min(top or len(names), len(names) - len(always))
        given = np.array(always, np.int64)
        return self._rank(TrainingRows(X, codes, rows, top, given, names, seed, device, progress))

    @abstractmethod
    def _rank(self, training: TrainingRows) -> Ranking:
        """The ranker's own work, which ends in `training.ranking`."""

    def review(self, ranking: Ranking, top: int | None = None) -> None:
        """Refuse a ranking of nothing but constants; give notice of those, and of a short one."""
        constant, n_features = ranking.constant, len(ranking.names)
        if ranking.order[0] in constant:
            raise InputError(f"every feature is {self._uninformative}, so none can be ranked")
        if len(constant):
            log.warning(
                f"features that are {self._uninformative} rank last ({len(constant):,} of "
                f"{n_features:,}): {listing(ranking.names[constant])}"
            )
        if top is not None and top > len(ranking.order):
            log.warning(
                f"the top {top:,} were asked for, but there are only "
                f"{len(ranking.order):,} features"
            )


def always_positions(always: Sequence[str | int], names: pd.Index) -> np.ndarray:
    """Where the features of `always` stand among `names`."""
    for column in always:
        if column not in names:
            raise InputError(f"always: {unknown('feature', column, names)}")
    positions = [names.get_loc(column) for column in always]
    if len(set(positions)) == len(names):
        raise InputError("always names every feature, which leaves none to rank")
    return pd.unique(np.array(positions, np.int64))


def for_ranking(X: Any, y: Any, always: Any, keep: Any, scale: str) -> Dataset:
    """Interpret what a caller passed to `genesift.rank` or its like. A ranking needs no groups."""
    return as_dataset(
        X, y, groups="none", scale=scale, keep=keep, always=Always(always=always).always
    )


def rank_with(
    ranker: Ranker,
    data: Dataset,
    top: int | None,
    always: Any,
    device: DeviceChoice,
    progress: Progress,
    seed: int = 0,
) -> Ranking:
    """Rank on all rows. Positions count in the table that the caller gave, unless it had text."""
    top, always = Top(top=top).top, Always(always=always).always
    where = resolve_device(device)
    ranking = ranker.rank(
        data.prepared(seed),
        data.labels.codes,
        top=top,
        always=always_positions(data.made_from(always), data.names),
        names=data.names,
        seed=seed,
        device=where,
        progress=progress,
    )
    ranker.review(ranking, top)
    if data.indicators:
        return ranking
    order, constant = data.positions[ranking.order], data.positions[ranking.constant]
    return replace(ranking, order=order, constant=constant, names=data.columns)
