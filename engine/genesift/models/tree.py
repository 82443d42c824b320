"""One CART tree over all of the first k features."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from genesift.arrays import dense
from genesift.models.base import Split, State
from genesift.models.forest import TreeModel


@dataclass(frozen=True, kw_only=True)
class Tree(TreeModel):
    """A single tree with no randomness; `genesift.models.rules` writes it out as rules."""

    name: ClassVar[str] = "tree"
    random: ClassVar[bool] = False

    @property
    def n_trees(self) -> int:
        return 1

    def fit(self, split: Split, size: int) -> State:
        state = super().fit(split, size)
        if split.n_synthetic:
            state["real_counts"] = _leaf_counts(state, split, split.train[: -split.n_synthetic])
        return state

    def corrections(self, split: Split) -> tuple[np.ndarray, np.ndarray]:
        # Dividing a pure leaf's vote by the priors would change nothing, so the rows are weighted.
        return split.class_weights(), np.ones(split.n_classes)


def _leaf_counts(state: State, split: Split, rows: np.ndarray) -> np.ndarray:
    """Nodes × classes: how many of `rows` end in each leaf."""
    left, counts = state["left"], np.zeros_like(state["counts"])
    used, places = np.unique(state["column"], return_inverse=True)
    values = dense(split.X[:, split.order[used]][rows])
    nodes = np.full(len(rows), state["roots"][0])
    while len(moving := np.flatnonzero(left[nodes])):
        at = nodes[moving]
        nodes[moving] = left[at] + (values[moving, places[at]] > state["threshold"][at])
    np.add.at(counts, (nodes, split.y[rows]), 1)
    return counts
