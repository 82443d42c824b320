"""The random forest, and what it shares with the single tree."""

from abc import abstractmethod
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from genesift.arrays import Matrix, dense, is_sparse
from genesift.device import Device
from genesift.errors import InputError
from genesift.models.base import Model, Split, State
from genesift.models.checks import require_count
from genesift_kernels.forest import ensemble
from genesift_kernels.forest.bins import BINS, bin_columns
from genesift_kernels.forest.ensemble import Nodes
from genesift_kernels.forest.workspace import MOST_ROWS, Growth
from genesift_kernels.threads import in_threads

_CELLS_PER_JOB = 1 << 20


@dataclass(frozen=True, kw_only=True)
class TreeModel(Model):
    """Trees on binned columns, grown for all sizes in one recursion."""

    all_sizes: ClassVar[bool] = True
    random: ClassVar[bool]
    """Whether trees see bootstrap samples and random candidates, or everything."""

    cuts: int = BINS
    """The most thresholds tried for each candidate at a node; 256 tries all."""
    min_leaf: int = 1
    max_depth: int = 1000

    def __post_init__(self) -> None:
        require_count(**vars(self))
        if not 2 <= self.cuts <= BINS:
            raise InputError(f"cuts must be from 2 to {BINS}, not {self.cuts}")

    @property
    @abstractmethod
    def n_trees(self) -> int:
        """How many trees are grown."""

    @abstractmethod
    def corrections(self, split: Split) -> tuple[np.ndarray, np.ndarray]:
        """Each class's weight while trees grow, and its weight in the summed votes."""

    def scores(self, split: Split, sizes: np.ndarray) -> np.ndarray:
        sizes = np.array(sizes, np.int64)
        growth, vote_weights = self._plan(split)
        codes, _, counts = _binned(split, split.test, int(sizes[-1]))
        scores = np.empty((len(sizes), len(split.test), split.n_classes), np.float32)
        parts = ensemble.votes_by_size(codes, counts, sizes, growth, self.n_trees, split.seed)
        for part, votes in parts:
            for target, one_size in zip(scores[part], votes, strict=True):
                target[:] = _probabilities(one_size, vote_weights)
        return scores

    def fit(self, split: Split, size: int) -> State:
        growth, vote_weights = self._plan(split)
        codes, edges, counts = _binned(split, split.train[:0], size)
        nodes = ensemble.fit_nodes(codes, edges, counts, growth, self.n_trees, split.seed)
        weights = {"class_weights": growth.class_weights, "vote_weights": vote_weights}
        return nodes._asdict() | weights

    def predict(self, state: State, X: Matrix, device: Device) -> np.ndarray:
        nodes = checked_nodes(state, X.shape[1])
        class_weights = state["class_weights"].astype(np.float32)
        votes = np.zeros((X.shape[0], len(class_weights)), np.int64)
        step = -(-_CELLS_PER_JOB // max(X.shape[1], len(nodes.roots)))

        def vote(start: int) -> None:
            values = np.array(dense(X[start : start + step]), np.float64, order="C")
            ensemble.add_votes(nodes, class_weights, values, votes[start : start + step])

        in_threads(vote, range(0, X.shape[0], step))
        return _probabilities(votes, state["vote_weights"]).astype(np.float32)

    def memory(self, split: Split, size: int) -> int:
        shape = len(split.train), len(split.test), split.n_classes, size
        needed = ensemble.peak_memory(*shape, self.n_trees, self.random)
        if is_sparse(split.X):
            # The chosen columns are copied by row, and again by column.
            n_stored = min(split.X.nnz, split.X.shape[0] * size)
            needed += 2 * n_stored * (split.X.data.itemsize + split.X.indices.itemsize)
        return needed

    def check(self, split: Split, size: int) -> None:
        if len(split.train) > MOST_ROWS:
            raise InputError(
                f"{self.name} takes at most {MOST_ROWS:,} training rows, not {len(split.train):,}"
            )

    def _plan(self, split: Split) -> tuple[Growth, np.ndarray]:
        class_weights, vote_weights = self.corrections(split)
        limits = int(self.cuts), int(self.min_leaf), int(self.max_depth)
        return Growth(class_weights.astype(np.float32), self.random, *limits), vote_weights


@dataclass(frozen=True, kw_only=True)
class Forest(TreeModel):
    """A random forest: bootstrap samples, and about √k candidates at each node."""

    name: ClassVar[str] = "forest"
    random: ClassVar[bool] = True

    trees: int = 100
    cuts: int = 16

    @property
    def n_trees(self) -> int:
        return self.trees

    def corrections(self, split: Split) -> tuple[np.ndarray, np.ndarray]:
        return np.ones(split.n_classes), split.class_weights()


def _binned(split: Split, test: np.ndarray, size: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Codes of the training rows by class and then of `test`, their edges, and the class sizes."""
    rows = np.concatenate([split.train[np.argsort(split.labels, kind="stable")], test])
    stored = split.block(rows, size).tocsc().T if is_sparse(split.X) else None

    def read(start: int, stop: int) -> np.ndarray:
        return split.block(rows, stop, start).T if stored is None else stored[start:stop].toarray()

    codes, edges = bin_columns(read, (len(rows), size), len(split.train))
    return codes, edges, np.bincount(split.labels, minlength=split.n_classes)


def _probabilities(votes: np.ndarray, weights: np.ndarray) -> np.ndarray:
    weighted = votes * weights
    return weighted / weighted.sum(axis=-1, keepdims=True)


def checked_nodes(state: State, n_columns: int) -> Nodes:
    """The trees of a fitted model, such that every walk ends at a leaf and stays in bounds."""
    kinds = dict.fromkeys(Nodes._fields, "int64") | {"threshold": "float64", "counts": "int32"}
    try:
        nodes = Nodes(*(state[name].astype(kind, "C", "safe") for name, kind in kinds.items()))
        _require_sound(nodes, np.stack([state["class_weights"], state["vote_weights"]]))
    except (KeyError, TypeError, ValueError) as error:
        raise InputError(f"the saved trees are damaged ({error}); fit the model again") from None
    if (needed := int(nodes.column.max()) + 1) > n_columns:
        raise InputError(f"the trees need {needed:,} features, but only {n_columns:,} were given")
    return nodes


def _require_sound(nodes: Nodes, weights: np.ndarray) -> None:
    n_nodes, n_classes = nodes.counts.shape
    shapes = {nodes.left.shape, nodes.column.shape, nodes.threshold.shape}
    if not n_nodes or shapes != {(n_nodes,)} or weights.shape != (2, n_classes):
        raise ValueError("the arrays differ in shape")
    parents = np.flatnonzero(nodes.left)
    children = nodes.left[parents]
    reached = np.sort(np.concatenate([nodes.roots, children, children + 1]))
    if not np.array_equal(reached, np.arange(n_nodes)) or (children <= parents).any():
        raise ValueError("the nodes do not form trees")
    if min(nodes.column.min(), nodes.counts.min()) < 0 or not nodes.counts.any(axis=1).all():
        raise ValueError("a column or a count is out of range")
    if not (np.isfinite(nodes.threshold).all() and ((weights > 0) & (weights < np.inf)).all()):
        raise ValueError("a threshold or a weight is out of range")
