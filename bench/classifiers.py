"""kNN, naive Bayes, the SVM and logistic regression against scikit-learn loops, on one fold."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import train_test_split
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.svm import SVC
from threadpoolctl import threadpool_limits

from bench.harness import Measurement, Options, first_and_warm, timed
from bench.inputs import dense_table, gene_table
from genesift.arrays import Matrix, dense
from genesift.models.base import Model, Split
from genesift.models.bayes import Bayes
from genesift.models.inputs import scaled_blocks
from genesift.models.knn import Knn
from genesift.models.logistic import Logistic
from genesift.models.svm import Svm
from genesift.ranking.mrmr import mrmr

MODELS = [(Knn(), 500), (Bayes(), 500), (Svm(), 100), (Logistic(), 100)]
PEER_SIZES = 5


def run(options: Options) -> Iterator[Measurement]:
    genes = _first_fold(*gene_table(options), options)
    shape = (300, 500) if options.quick else (2_000, 5_000)
    table = _first_fold(*dense_table(*shape, classes=5, seed=0), options)
    for name, split in [("gene table", genes), ("dense five-class table", table)]:
        for model, count in MODELS:
            sizes = 10 * np.arange(1, 1 + (count // 10 if options.quick else count))
            yield _against_loop(model, split, sizes, name)

    width = genes.X.shape[1]
    for model, _ in MODELS:
        spread = np.unique(np.geomspace(1, width, 30).round().astype(int))
        sizes = np.r_[10:width:10, width] if model.all_sizes else spread
        seconds, _ = timed(lambda model=model, sizes=sizes: model.scores(genes, sizes))
        yield Measurement(f"{model.name}, gene table, {len(sizes):,} sizes to {width:,}", seconds)


def _first_fold(X: Matrix, y: np.ndarray, options: Options) -> Split:
    train, test = train_test_split(np.arange(len(y)), test_size=0.1, stratify=y, random_state=0)
    order = mrmr(X[train], y[train], device=options.device).order
    return Split(X, y, train, test, order, n_classes=y.max() + 1, device=options.device)


def _against_loop(model: Model, split: Split, sizes: np.ndarray, name: str) -> Measurement:
    first, warm, scores = first_and_warm(lambda: model.scores(split, sizes))
    train, test = scaled_blocks(split, sizes[-1])
    # The peer's best time counts. Logistic regression can gain from sparse input or one thread.
    ways: list[tuple[Callable[[Matrix], Matrix], int | None]] = [(dense, None)]
    if isinstance(model, Logistic):
        ways += [(dense, 1), (sparse.csr_array, 1)]
    sample = np.linspace(0, len(sizes) - 1, PEER_SIZES).astype(int)
    seconds, same = [], []
    for index in sample:
        own, new = train[:, : sizes[index]], test[:, : sizes[index]]
        runs = [_run_peer(model, split, lay(own), lay(new), threads) for lay, threads in ways]
        seconds.append(min(taken for taken, _ in runs))
        same.append(runs[0][1] == scores[index].argmax(axis=1))
    return Measurement(
        f"{model.name}, {name} {split.X.shape[0]:,} × {split.X.shape[1]:,}, {len(sizes)} sizes",
        warm,
        first,
        peers={"scikit-learn": float(np.interp(sizes, sizes[sample], seconds).sum())},
        figures={"same predictions": float(np.mean(same))},
        note=f"peer timed at {PEER_SIZES} sizes and integrated, on columns already scaled",
    )


def _run_peer(
    model: Model, split: Split, train: Matrix, test: Matrix, threads: int | None
) -> tuple[float, np.ndarray]:
    peer = _peer(model, split, train)

    def predict() -> np.ndarray:
        peer.fit(train, split.labels)
        if isinstance(model, Knn):
            return (peer.predict_proba(test) * split.class_weights()).argmax(axis=1)
        return peer.predict(test)

    with threadpool_limits(threads):
        return timed(predict)


def _peer(model: Model, split: Split, train: Matrix) -> Any:
    """The same model in scikit-learn."""
    if isinstance(model, Knn):
        return KNeighborsClassifier(model.n_neighbours, algorithm="brute", n_jobs=-1)
    if isinstance(model, Bayes):
        added = model.smoothing / np.bincount(split.labels).min()
        priors = np.full(split.n_classes, 1 / split.n_classes)
        return GaussianNB(priors=priors, var_smoothing=added / train.var(axis=0).max())
    if isinstance(model, Logistic):
        C = 1 / (model.penalty * np.sqrt(len(split.train)))
        return LogisticRegression(C=C, class_weight="balanced", max_iter=1000)
    return SVC(class_weight="balanced", break_ties=True)
