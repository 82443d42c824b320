"""A fitted tree as if-then rules, in the features' own units."""

from collections.abc import Iterator, Sequence
from math import inf

import numpy as np
import pandas as pd

from genesift.errors import InputError
from genesift.models.base import State
from genesift.models.forest import checked_nodes
from genesift_kernels.forest.ensemble import Nodes

Intervals = dict[int, tuple[float, float]]
"""For each column on a path, the bounds of low < value ≤ high."""


def rules(state: State, feature_names: Sequence[object], classes: Sequence[object]) -> pd.DataFrame:
    """One rule for each leaf, the best supported first; every row meets exactly one.

    Parameters
    ----------
    state : dict of ndarray
        A fitted tree.
    feature_names : sequence
        In rank order.
    classes : sequence
        The labels that the class codes stand for.

    Returns
    -------
    DataFrame
        `support` counts the training rows that meet `rule`, without SMOTE's synthetic ones, and
        `precision` is the share of them that are in `class`, the tree's prediction.
    """
    names, labels = list(feature_names), list(classes)
    nodes = checked_nodes(state, len(names))
    if len(nodes.roots) != 1:
        raise InputError(f"rules need a single tree, not a forest of {len(nodes.roots)}")
    if len(labels) != nodes.counts.shape[1]:
        raise InputError(f"expected {nodes.counts.shape[1]} classes, not {len(labels)}")
    rows = []
    for leaf, intervals in _leaves(nodes):
        winner = int(np.argmax(nodes.counts[leaf] * state["class_weights"]))
        counts = state.get("real_counts", nodes.counts)[leaf]
        conditions = [_condition(names[column], *bounds) for column, bounds in intervals.items()]
        rule = " and ".join(conditions) or "always"
        rows.append((rule, labels[winner], counts.sum(), counts[winner] / max(counts.sum(), 1)))
    table = pd.DataFrame(rows, columns=["rule", "class", "support", "precision"])
    return table.sort_values("support", ascending=False, kind="stable", ignore_index=True)


def _leaves(nodes: Nodes) -> Iterator[tuple[int, Intervals]]:
    waiting: list[tuple[int, Intervals]] = [(int(nodes.roots[0]), {})]
    while waiting:
        node, intervals = waiting.pop()
        if left := int(nodes.left[node]):
            column, threshold = int(nodes.column[node]), float(nodes.threshold[node])
            low, high = intervals.get(column, (-inf, inf))
            waiting.append((left + 1, intervals | {column: (threshold, high)}))
            waiting.append((left, intervals | {column: (low, threshold)}))
        else:
            yield node, intervals


def _condition(name: object, low: float, high: float) -> str:
    if low == -inf:
        return f"{name} <= {high}"
    return f"{name} > {low}" if high == inf else f"{low} < {name} <= {high}"
