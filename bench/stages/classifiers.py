"""kNN, naive Bayes, the SVM and logistic regression against scikit-learn loops, on one fold."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.svm import SVC
from threadpoolctl import threadpool_limits

from bench import work
from bench.harness import Case, Measurement, Options, Verdict, measure, require, timed
from bench.inputs.tables import load_table, table_names
from genesift.arrays import Matrix, dense
from genesift.models.base import Model, Split
from genesift.models.bayes import Bayes
from genesift.models.inputs import scaled_blocks
from genesift.models.knn import Knn
from genesift.models.logistic import Logistic
from genesift.models.svm import Svm

N_SIZES = {Knn(): 500, Bayes(): 500, Svm(): 100, Logistic(): 100}
PEER_SIZES = 5


def cases(options: Options) -> list[Case]:
    pairs = [(model, name) for model in N_SIZES for name in table_names(options)]
    # The SVM's Gram matrix for the tenfold table would take 20 GB.
    return [partial(against_loop, *pair) for pair in pairs if pair != (Svm(), "tenfold")]


def against_loop(model: Model, name: str, options: Options) -> Iterator[Measurement]:
    table = load_table(options, name)
    split, sizes = table.split(options.device), table.step_ten()[: N_SIZES[model]]

    def check(scores: np.ndarray) -> Verdict:
        train, test = scaled_blocks(replace(split, device="cpu"), sizes[-1])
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
            same.append(np.mean(runs[0][1] == scores[index].argmax(axis=1)))
        return Verdict(
            # Among ten sparse columns most neighbours are tied, and the two break ties differently.
            require(np.median(same) > 0.98, "the predictions are scikit-learn's, up to ties"),
            [work.scoring(model, split, sizes)],
            {"scikit-learn": np.interp(sizes, sizes[sample], seconds).sum()},
            {"same predictions": np.mean(same)},
            f"peer timed at {PEER_SIZES} sizes and integrated, on columns already scaled",
        )

    case = f"{model.name}, {table}, {len(sizes)} sizes"
    yield measure(case, lambda: model.scores(split, sizes), check)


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
