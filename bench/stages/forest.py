"""The forest and the tree over every step-10 size of one fold, against other libraries' loops."""

import subprocess
from collections.abc import Iterator
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.ensemble import RandomForestClassifier
from sklearn.model_selection import RepeatedKFold
from sklearn.tree import DecisionTreeClassifier

from bench import work
from bench.harness import Case, Measurement, Options, Verdict, measure, require, timed
from bench.inputs.tables import load_table, read_labelled, table_names
from bench.peers import r
from bench.peers.histogram_forest import histogram_forest
from bench.quality import level_with, mean_auc
from genesift import mrmr
from genesift.arrays import Matrix, dense, is_sparse
from genesift.models.base import Split
from genesift.models.forest import Forest, TreeModel
from genesift.models.tree import Tree
from genesift_kernels.threads import thread_count

_ENOUGH_TEST_ROWS = 200
"""With fewer, one fold cannot tell two AUCs apart by 0.02, so all rows are tested in turn."""


def cases(options: Options) -> list[Case]:
    models = Forest(trees=20 if options.quick else 100), Tree()
    pairs = [(model, name) for model in models for name in table_names(options)]
    # Its trees are hundreds of levels deep, and the defaults would take hours with the peers.
    shorter = {(models[0], "tenfold"): Forest(trees=4), (Tree(), "tenfold"): Tree(max_depth=8)}
    real = sorted((options.data / "tables").glob("*.csv*")) if options.data else []
    return [
        *(partial(_all_sizes, shorter.get(pair, pair[0]), pair[1]) for pair in pairs),
        *(partial(_quality, path) for path in real),
    ]


def _all_sizes(model: TreeModel, name: str, options: Options) -> Iterator[Measurement]:
    table = load_table(options, name)
    split, sizes = table.split(balanced=False), table.step_ten()
    # Time grows as √k, so straight lines between these points err in the peers' favour.
    sampled = np.unique((np.linspace(0, 1, 5) ** 2 * (len(sizes) - 1)).astype(int))

    def check(scores: np.ndarray) -> Verdict:
        alone = model.scores(split, sizes[sampled[1:2]])[0]
        claim = require(np.array_equal(alone, scores[sampled[1]]), "a size equals itself alone")
        runs = [_scikit_learn(split, size, model) for size in sizes[sampled]]
        times = {"scikit-learn": [seconds for seconds, _ in runs]}
        note = f"peers timed at {len(sampled)} sizes and integrated"
        if model.random and r.installed("ranger"):
            columns = dense(split.block(split.train, sizes[-1]).T)
            try:
                times["ranger"] = r.ranger(columns, split.labels, sizes[sampled], model.n_trees)
            except subprocess.TimeoutExpired:
                note += "; ranger timed out"
        truth = split.y[split.test]
        if len(truth) >= _ENOUGH_TEST_ROWS:
            figures = level_with(truth, scores[sampled], [own for _, own in runs])
        else:
            figures = _level_over_folds(model, table.X, table.y, sizes[sampled])
            note += "; AUC over all rows"
        if model.random and find_spec("lightgbm"):
            runs = [histogram_forest(split, size, model.n_trees) for size in sizes[sampled]]
            times["LightGBM"] = [seconds for seconds, _ in runs]
            if len(truth) >= _ENOUGH_TEST_ROWS:
                figures["LightGBM's AUC"] = mean_auc(truth, [own for _, own in runs])
        peers = {
            peer: np.interp(sizes, sizes[sampled], seconds).sum() for peer, seconds in times.items()
        }
        needed = [work.scoring(model, split, sizes)]
        return Verdict(f"{claim}; AUC is level with the peer's", needed, peers, figures, note)

    extent = f"{model.n_trees} trees" if model.random else f"depth {model.max_depth} at most"
    case = f"{model.name}, {extent}, {table}, {len(sizes):,} sizes"
    yield measure(case, lambda: model.scores(split, sizes), check, once=name == "tenfold")


def _scikit_learn(split: Split, size: int, model: TreeModel) -> tuple[float, np.ndarray]:
    """Seconds and scores, from whichever layout of the input a short trial finds fastest."""
    train, test = split.block(split.train, size), dense(split.block(split.test, size))
    layouts = [np.asfortranarray(dense(train))]
    forest = partial(RandomForestClassifier, n_jobs=thread_count(), random_state=0)

    def run(peer: Any, layout: Any) -> tuple[float, np.ndarray]:
        return timed(lambda: peer.fit(layout, split.labels).predict_proba(test))

    if is_sparse(train):
        layouts.append(sparse.csc_matrix(train))
        layouts = [min(layouts, key=lambda layout: run(forest(2), layout)[0])]
    tree = DecisionTreeClassifier(max_depth=model.max_depth, random_state=0)
    return run(forest(model.n_trees) if model.random else tree, layouts[0])


def _level_over_folds(model: TreeModel, X: Matrix, y: np.ndarray, sizes: np.ndarray) -> dict:
    """`level_with` on the pooled scores of five folds, each with its own ranking."""
    n_classes, n_repeats = int(y.max()) + 1, -(-2 * _ENOUGH_TEST_ROWS // len(y))
    truth, ours, theirs = [], [], []
    for train, test in RepeatedKFold(n_splits=5, n_repeats=n_repeats, random_state=0).split(y):
        order = mrmr(X[train], y[train], device="cpu").order
        split = Split(X, y, train, test, order, n_classes, balanced=False)
        truth.append(y[test])
        ours.append(model.scores(split, sizes))
        theirs.append(np.zeros_like(ours[-1]))
        for scores, size in zip(theirs[-1], sizes, strict=True):
            scores[:, np.unique(y[train])] = _scikit_learn(split, size, model)[1]
    return level_with(np.concatenate(truth), np.hstack(ours), np.hstack(theirs))


def _quality(path: Path, options: Options) -> Iterator[Measurement]:
    X, y = read_labelled(path)
    figures = _level_over_folds(Forest(), X, y, np.array([20, 200, X.shape[1]]))
    note = "5 folds, repeated; the mean over 20, 200 and all features"
    verdict = Verdict("AUC is level with the peer's", figures=figures, note=note)
    yield Measurement(f"quality on {path.name.partition('.')[0]}", verdict)
