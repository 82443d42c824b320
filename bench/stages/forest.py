"""The forest and the tree over every step-10 size of one fold, against scikit-learn and ranger."""

import subprocess
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.ensemble import RandomForestClassifier
from sklearn.model_selection import KFold
from sklearn.tree import DecisionTreeClassifier

from bench import work
from bench.harness import Case, Measurement, Options, Verdict, measure, require, timed
from bench.inputs.tables import load_table, read_labelled, table_names
from bench.peers import r
from bench.quality import level_with
from genesift import mrmr
from genesift.arrays import dense, is_sparse
from genesift.models.base import Split
from genesift.models.forest import Forest, TreeModel
from genesift.models.tree import Tree
from genesift_kernels.threads import thread_count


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
        peers = {
            peer: np.interp(sizes, sizes[sampled], seconds).sum() for peer, seconds in times.items()
        }
        figures = level_with(split.y[split.test], scores[sampled], [own for _, own in runs])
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


def _quality(path: Path, options: Options) -> Iterator[Measurement]:
    X, y = read_labelled(path)
    sizes, n_classes = np.array([20, 200, X.shape[1]]), int(y.max()) + 1
    ours, theirs = np.zeros((2, len(sizes), len(y), n_classes))
    for train, test in KFold(5, shuffle=True, random_state=0).split(y):
        order = mrmr(X[train], y[train], device="cpu").order
        split = Split(X, y, train, test, order, n_classes, balanced=False)
        ours[:, test] = Forest().scores(split, sizes)
        for scores, size in zip(theirs, sizes, strict=True):
            peer = RandomForestClassifier(random_state=0).fit(split.block(train, size), y[train])
            scores[np.ix_(test, peer.classes_)] = peer.predict_proba(split.block(test, size))
    note = "5 folds; the mean over 20, 200 and all features"
    verdict = Verdict(
        "AUC is level with the peer's", figures=level_with(y, ours, theirs), note=note
    )
    yield Measurement(f"quality on {path.name.partition('.')[0]}", verdict)
