"""The forest over every step-10 size of one fold, against loops of scikit-learn and ranger."""

import subprocess
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import numba
import numpy as np
from scipy import sparse
from sklearn.ensemble import RandomForestClassifier
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import KFold, StratifiedKFold

from bench.harness import Measurement, Options, first_and_warm, has_r, run_r, timed
from bench.inputs import dense_table, gene_table
from genesift.arrays import Matrix, dense, is_sparse
from genesift.models.base import Split
from genesift.models.forest import Forest
from genesift.models.tree import Tree
from genesift.ranking.mrmr import mrmr

RANGER = """
arguments <- commandArgs(TRUE); numbers <- as.integer(arguments[-1])
file <- file(arguments[1], "rb"); n <- numbers[1]
y <- factor(readBin(file, "integer", n))
for (k in numbers[-(1:3)]) {
  seek(file, 4 * n)
  x <- readBin(file, "double", n * k, size = 4)
  dim(x) <- c(n, k); colnames(x) <- paste0("x", seq_len(k))
  cat(system.time(ranger::ranger(x = x, y = y, num.trees = numbers[2], num.threads = numbers[3],
                                 oob.error = FALSE, verbose = FALSE))[["elapsed"]], "")
  rm(x)
}
"""


def run(options: Options) -> Iterator[Measurement]:
    model = Forest(trees=10 if options.quick else 100)
    genes = _first_fold(*gene_table(options))
    yield _all_sizes("sparse gene table", genes, model, options)

    middle = len(genes.order) // 8
    seconds, _ = timed(lambda: model.scores(genes, np.arange(middle, middle + 20)))
    yield Measurement(f"20 consecutive sizes from {middle:,}", seconds)
    seconds, _ = timed(lambda: Tree().scores(genes, _step_ten(genes)))
    yield Measurement("a single tree, every step-10 size of the gene table", seconds)

    shape = (300, 400) if options.quick else (2_000, 5_000)
    table = _first_fold(*dense_table(*shape, classes=5, seed=0))
    yield _all_sizes("dense table with 5 classes", table, model, options)

    if options.data is not None and not options.quick:
        for path in sorted((options.data / "tables").glob("*.csv*")):
            yield _quality(path, model)


def _first_fold(X: Matrix, y: np.ndarray) -> Split:
    train, test = next(StratifiedKFold(10, shuffle=True, random_state=0).split(y, y))
    return _ranked_split(X, y, train, test)


def _ranked_split(X: Matrix, y: np.ndarray, train: np.ndarray, test: np.ndarray) -> Split:
    order = mrmr(X[train], y[train], device="cpu").order
    return Split(X, y, train, test, order, int(y.max()) + 1, balanced=False)


def _step_ten(split: Split) -> np.ndarray:
    return np.append(np.arange(10, len(split.order), 10), len(split.order))


def _auc(y: np.ndarray, scores: np.ndarray) -> float:
    return float(np.mean([roc_auc_score(y == label, scores[:, label]) for label in np.unique(y)]))


def _all_sizes(case: str, split: Split, model: Forest, options: Options) -> Measurement:
    sizes = _step_ten(split)
    first, warm, scores = first_and_warm(lambda: model.scores(split, sizes), repeats=1)
    # Time grows as √k, so straight lines between these points err in the peers' favour.
    sampled = (np.linspace(0, 1, 5) ** 2 * (len(sizes) - 1)).astype(int)
    alone = model.scores(split, sizes[sampled[1:2]])[0]
    np.testing.assert_array_equal(alone, scores[sampled[1]])

    times, theirs = zip(*(_scikit_learn(split, k, model) for k in sizes[sampled]), strict=True)
    peers = {"scikit-learn": list(times)}
    note = f"peers timed at {len(sampled)} sizes and integrated; AUC is the mean at those sizes"
    if has_r("ranger"):
        try:
            peers["ranger"] = _ranger(split, sizes[sampled], model, options)
        except subprocess.TimeoutExpired:
            note += "; ranger timed out"
    truth = split.y[split.test]
    return Measurement(
        f"{case}, {split.X.shape[0]:,} × {len(split.order):,}, {len(sizes):,} sizes, "
        f"{model.trees} trees",
        warm,
        first,
        {name: float(np.interp(sizes, sizes[sampled], t).sum()) for name, t in peers.items()},
        {
            "AUC": float(np.mean([_auc(truth, one) for one in scores[sampled]])),
            "scikit-learn AUC": float(np.mean([_auc(truth, one) for one in theirs])),
        },
        note,
    )


def _scikit_learn(split: Split, size: int, model: Forest) -> tuple[float, np.ndarray]:
    """Seconds and scores, from whichever layout of the input a short trial finds fastest."""
    train, test = split.block(split.train, size), dense(split.block(split.test, size))
    layouts = [np.asfortranarray(dense(train))]
    if is_sparse(train):
        layouts.append(sparse.csc_matrix(train))
    trial = RandomForestClassifier(4, n_jobs=numba.get_num_threads(), random_state=0)
    fastest = min(layouts, key=lambda X: timed(lambda: trial.fit(X, split.labels))[0])
    peer = trial.set_params(n_estimators=model.trees)
    return timed(lambda: peer.fit(fastest, split.labels).predict_proba(test))


def _ranger(split: Split, sizes: np.ndarray, model: Forest, options: Options) -> list[float]:
    """Seconds to fit, without predicting."""
    with TemporaryDirectory(dir=options.scratch) as folder:
        path = Path(folder) / "table"
        with path.open("wb") as file:
            split.labels.astype(np.int32).tofile(file)
            columns = dense(split.block(split.train, sizes[-1]).T)
            np.ascontiguousarray(columns, np.float32).tofile(file)
            del columns
        report = run_r(RANGER, path, len(split.train), model.trees, numba.get_num_threads(), *sizes)
    return [float(seconds) for seconds in report.split()]


def _quality(path: Path, model: Forest) -> Measurement:
    # Imported here, so that generated inputs need no file readers.
    from genesift.io.tables import read_table

    table = read_table(path)
    X, y = table.values, np.unique(table.rows[table.label], return_inverse=True)[1]
    sizes = np.array([20, 200, X.shape[1]])
    scores = np.zeros((2, len(sizes), len(y), y.max() + 1))
    for train, test in KFold(5, shuffle=True, random_state=0).split(y):
        split = _ranked_split(X, y, train, test)
        scores[0][:, test] = model.scores(split, sizes)
        for theirs, size in zip(scores[1], sizes, strict=True):
            peer = RandomForestClassifier(model.trees, random_state=0)
            peer.fit(split.block(train, size), y[train])
            theirs[np.ix_(test, peer.classes_)] = peer.predict_proba(split.block(test, size))
    figures = {}
    for prefix, by_size in zip(("", "scikit-learn "), scores, strict=True):
        figures[f"{prefix}AUC"] = float(np.mean([_auc(y, one) for one in by_size]))
        figures[f"{prefix}accuracy"] = float((by_size.argmax(axis=2) == y).mean())
    return Measurement(
        f"quality on {path.name.partition('.')[0]}",
        figures=figures,
        note="5 folds; the mean over 20, 200 and all features",
    )
