"""kNN, naive Bayes, the SVM and logistic regression against scikit-learn loops, on one fold."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.svm import SVC

from bench import work
from bench.harness import Case, Measurement, Options, Verdict, measure, require, timed
from bench.inputs.tables import load_table, table_names
from bench.peers.lbfgs import warm_logistic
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
        seconds, same, note = _loop(model, replace(split, device="cpu"), sizes, scores.argmax(2))
        return Verdict(
            # Among ten sparse columns most neighbours are tied, and the two break ties differently.
            require(np.median(same) > 0.98, "the predictions are scikit-learn's, up to ties"),
            [work.scoring(model, split, sizes)],
            {"scikit-learn": seconds},
            {"same predictions": np.mean(same)},
            f"peer {note}, on columns already scaled",
        )

    case = f"{model.name}, {table}, {len(sizes)} sizes"
    yield measure(case, lambda: model.scores(split, sizes), check)


def _loop(
    model: Model, split: Split, sizes: np.ndarray, calls: np.ndarray
) -> tuple[float, np.ndarray, str]:
    """The peer's seconds, the shares of its calls that are ours, and how it was timed."""
    if isinstance(model, Logistic):
        seconds, theirs = warm_logistic(model, split, sizes)
        return seconds, (theirs == calls).mean(axis=1), "timed at every size, with warm starts"
    train, test = scaled_blocks(split, sizes[-1])
    sample = np.linspace(0, len(sizes) - 1, PEER_SIZES).astype(int)
    runs = [_run_peer(model, split, dense(train[:, :k]), dense(test[:, :k])) for k in sizes[sample]]
    seconds, theirs = zip(*runs, strict=True)
    total = np.interp(sizes, sizes[sample], seconds).sum()
    same = (np.array(theirs) == calls[sample]).mean(axis=1)
    return total, same, f"timed at {PEER_SIZES} sizes and integrated"


def _run_peer(model: Model, split: Split, train: Matrix, test: Matrix) -> tuple[float, np.ndarray]:
    peer = _peer(model, split, train)

    def predict() -> np.ndarray:
        peer.fit(train, split.labels)
        if isinstance(model, Knn):
            return (peer.predict_proba(test) * split.class_weights()).argmax(axis=1)
        return peer.predict(test)

    return timed(predict)


def _peer(model: Model, split: Split, train: Matrix) -> Any:
    """The same model in scikit-learn."""
    if isinstance(model, Knn):
        return KNeighborsClassifier(model.n_neighbours, algorithm="brute", n_jobs=-1)
    if isinstance(model, Bayes):
        added = model.smoothing / np.bincount(split.labels).min()
        priors = np.full(split.n_classes, 1 / split.n_classes)
        return GaussianNB(priors=priors, var_smoothing=added / train.var(axis=0).max())
    return SVC(class_weight="balanced", break_ties=True)
