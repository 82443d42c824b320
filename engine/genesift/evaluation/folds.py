"""Stratified, grouped and repeated cross-validation folds, or the caller's own."""

from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
from sklearn.model_selection import StratifiedGroupKFold, StratifiedKFold

from genesift.arrays import Labels
from genesift.errors import InputError, listing
from genesift.host import ignoring
from genesift.notices import Notices

log = Notices(__name__)

_MANY_GROUPS = 1000
"""From here on, groups are dealt out: placing each where it fits best is slow, and gains little."""


class Fold(NamedTuple):
    """The positions of one split's training and test rows."""

    train: np.ndarray
    test: np.ndarray


def make_folds(
    labels: Labels, groups: np.ndarray | None, *, n_folds: int, repeats: int = 1, seed: int = 0
) -> list[Fold]:
    """`repeats` × `n_folds` folds with like class shares. A group's rows stay on one side."""
    n_folds = _feasible_folds(labels, groups, n_folds)
    splitter = StratifiedKFold if groups is None else StratifiedGroupKFold
    rng = np.random.RandomState(seed)
    splits = []
    with ignoring("The least populated class|The number of unique classes"):
        for _ in range(repeats):
            if groups is not None and groups.max() >= _MANY_GROUPS:
                splits += _dealt(labels.codes, groups, n_folds, rng)
                continue
            shuffled = splitter(n_folds, shuffle=True, random_state=rng)
            splits += shuffled.split(labels.codes, labels.codes, groups)
    return check_folds([split for split in splits if len(split[1])], labels, groups)


def _dealt(
    codes: np.ndarray, groups: np.ndarray, n_folds: int, rng: np.random.RandomState
) -> list[Fold]:
    """Deal whole groups to the folds in turn, by the rarest class that they hold, then by size."""
    sizes = np.bincount(groups)
    order = np.lexsort((rng.permutation(len(sizes)), -sizes, rarest_classes(codes, groups)))
    place = np.argsort(order)[groups] % n_folds
    return [Fold(np.flatnonzero(place != k), np.flatnonzero(place == k)) for k in range(n_folds)]


def rarest_classes(codes: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """For each group, the rarest class that it holds, as its place among the classes by size."""
    rarity = np.argsort(np.argsort(np.bincount(codes), kind="stable"))
    rarest = np.full(groups.max() + 1, len(rarity))
    np.minimum.at(rarest, groups, rarity[codes])
    return rarest


def _feasible_folds(labels: Labels, groups: np.ndarray | None, n_folds: int) -> int:
    unit = "rows" if groups is None else "groups"
    members = np.arange(len(labels.codes)) if groups is None else groups
    counts = np.array(
        [
            np.count_nonzero(np.bincount(members[labels.codes == code]))
            for code in range(len(labels.classes))
        ]
    )
    if np.count_nonzero(counts > 1) < 2:
        raise InputError(
            f"class {listing(labels.classes[counts < 2])} has only one {unit[:-1]}; "
            f"cross-validation needs two classes with at least two {unit} each"
        )
    if counts.max() < n_folds:
        log.warning("no class has %d %s, so there are %d folds", n_folds, unit, counts.max())
        n_folds = int(counts.max())
    if (counts < n_folds).any():
        rare = listing(labels.classes[counts < n_folds])
        log.warning("class %s has fewer %s than folds; its recall is uncertain", rare, unit)
    return n_folds


def check_folds(splits: Iterable[Any], labels: Labels, groups: np.ndarray | None) -> list[Fold]:
    """Keep pairs of training and test rows, refusing any that leak or cannot be scored."""
    rows = np.arange(len(labels.codes))
    try:
        folds = [Fold(rows[np.asarray(train)], rows[np.asarray(test)]) for train, test in splits]
    except (IndexError, TypeError, ValueError) as error:
        raise InputError(f"folds must be pairs of training and test rows: {error}") from None
    if not folds:
        raise InputError("no folds were given; a generator can be used only once")
    unit, members = ("row", rows) if groups is None else ("group", groups)
    for number, (train, test) in enumerate(folds, 1):
        if np.isin(members[test], members[train], kind="table").any():
            raise InputError(f"fold {number} has a {unit} in both its training and its test rows")
        if len(trained := np.flatnonzero(np.bincount(labels.codes[train]))) < 2 or not len(test):
            raise InputError(
                f"fold {number} trains on class {listing(labels.classes[trained])} and tests "
                f"{len(test)} rows; it needs two classes and a test row"
            )
    tested = np.bincount(labels.codes[tested_rows(folds)], minlength=len(labels.classes))
    if not tested.all():
        raise InputError(f"no fold tests class {listing(labels.classes[tested == 0])}")
    return folds


def tested_rows(folds: Iterable[Fold]) -> np.ndarray:
    """The row behind each out-of-fold prediction: the folds' test rows, end to end."""
    return np.concatenate([fold.test for fold in folds])


def fold_numbers(folds: list[Fold]) -> np.ndarray:
    """The fold behind each out-of-fold prediction."""
    return np.repeat(np.arange(len(folds)), [len(fold.test) for fold in folds])
