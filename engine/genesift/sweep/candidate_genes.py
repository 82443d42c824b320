"""From a sweep of listed against all other genes to the genes most like the listed ones."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.special import expit, logit
from sklearn.metrics import average_precision_score, roc_auc_score

from genesift.arrays import Matrix
from genesift.data.dataset import Dataset
from genesift.evaluation.folds import Fold, tested_rows
from genesift.features.walk import held_out_walk
from genesift.imports import importing
from genesift.sweep.outcome import Sweep

TOP = 100
_TERMS_SHOWN = 3
_RESAMPLES = 200
_SMALLEST = 1e-3
"""Probabilities and numbers of walkers below this count as this, so that no log is infinite."""


@dataclass(frozen=True, eq=False)
class CandidateGenes:
    """The genes that are not listed, best first, and how well listed ones were found.

    Attributes
    ----------
    table : DataFrame
        The content of `candidates.tsv`.
    summary : dict
        The numbers of `listed` and `unlisted` genes; in `methods`, the `auc`, `average_precision`
        and `recall_at_100` of the `combined` score, the `model`, the `walk` and the `degree`; and
        the combined score's `gain` in average precision over the walk, with its 95% `interval`.
    """

    table: pd.DataFrame
    summary: dict[str, Any]


def candidate_genes(data: Dataset, sweep: Sweep) -> CandidateGenes | None:
    """`find_candidates` by a sweep's best model, if `data` were encoded with positives."""
    is_list = data.label == "label" and list(map(str, sweep.labels.classes)) == ["0", "1"]
    if data.network is None or not is_list or len(np.unique(sweep.rows)) < len(data.samples):
        return None
    chosen = np.flatnonzero(data.names.isin(sweep.features))
    return find_candidates(
        sparse.csr_array(data.network),
        sweep.labels.codes == 1,
        sweep.folds,
        sweep.best.best_scores[:, 1],
        data.samples,
        data.values[:, chosen],
        data.features.iloc[chosen],
    )


def find_candidates(
    network: sparse.csr_array,
    is_listed: np.ndarray,
    folds: Sequence[Fold],
    probabilities: np.ndarray,
    genes: pd.DataFrame,
    scores: Matrix,
    terms: pd.DataFrame,
) -> CandidateGenes:
    """Rank genes by the mean of two out-of-fold log odds: a model's, and a random walk's.

    Parameters
    ----------
    network : sparse array of shape (n_genes, n_genes)
    is_listed : ndarray of shape (n_genes,)
    folds : sequence of Fold
        Every gene is tested in at least one.
    probabilities : ndarray of shape (n_predictions,)
        The model's, of being listed, for the folds' test rows end to end.
    genes : DataFrame
        By id, maybe with `symbol`.
    scores : array of shape (n_genes, n_terms)
        The enrichment scores that the model uses.
    terms : DataFrame
        By id, maybe with `name`.

    Returns
    -------
    CandidateGenes
    """
    rows, degree = tested_rows(folds), np.diff(network.indptr)
    walkers, nearness = np.hstack([_walk(network, is_listed, fold) for fold in folds])
    odds = logit(probabilities.astype(float).clip(_SMALLEST, 1 - _SMALLEST))
    predicted = {"combined": expit((odds + nearness) / 2), "model": probabilities, "walk": walkers}
    methods = {name: np.bincount(rows, own) / np.bincount(rows) for name, own in predicted.items()}
    methods["degree"] = degree

    table = genes.filter(["symbol"]).assign(
        **methods,
        listed_neighbours=(network @ is_listed.astype(float)).astype(int),
        terms=_leading_terms(sparse.csr_array(scores), is_listed, terms),
    )
    table = table[~is_listed].rename(columns={"combined": "score"}).rename_axis("gene")
    table = table.sort_values("score", ascending=False, kind="stable").reset_index()
    table.insert(0, "rank", np.arange(1, len(table) + 1))
    summary = {
        "listed": int(is_listed.sum()),
        "unlisted": len(table),
        "methods": {name: _retrieval(is_listed, values) for name, values in methods.items()},
        **_gain(is_listed, methods["combined"], methods["walk"]),
    }
    return CandidateGenes(table, summary)


def _walk(network: sparse.csr_array, is_listed: np.ndarray, fold: Fold) -> np.ndarray:
    """For the test genes: the walkers, and what those and the degree add to the log odds."""
    with importing():
        from sklearn.linear_model import LogisticRegression  # every sweep imports this module

    walkers, labels = held_out_walk(network, is_listed, fold.train), is_listed[fold.train]
    if len(np.unique(labels)) < 2:
        return np.stack([walkers[fold.test], np.zeros(len(fold.test))])
    logs = np.log([walkers + _SMALLEST, np.diff(network.indptr).clip(min=1)]).T
    calibration = LogisticRegression().fit(logs[fold.train], labels)
    odds = calibration.decision_function(logs[fold.test]) - logit(labels.mean())
    return np.stack([walkers[fold.test], odds])


def _retrieval(is_listed: np.ndarray, values: np.ndarray) -> dict[str, float]:
    last = np.sort(values)[-min(TOP, len(values))]
    above, tied = is_listed[values > last], is_listed[values == last]
    # Genes that tie for the last places share them.
    found = above.sum() + tied.mean() * min(TOP - len(above), len(tied))
    return {
        "auc": float(roc_auc_score(is_listed, values)),
        "average_precision": float(average_precision_score(is_listed, values)),
        f"recall_at_{TOP}": float(found / is_listed.sum()),
    }


def _gain(is_listed: np.ndarray, ours: np.ndarray, theirs: np.ndarray) -> dict[str, Any]:
    """The difference in average precision, and its interval by a Bayesian bootstrap of genes."""

    def gain(weights: np.ndarray | None) -> float:
        first, second = (
            average_precision_score(is_listed, values, sample_weight=weights)
            for values in (ours, theirs)
        )
        return float(first - second)

    rng = np.random.default_rng(0)
    gains = [gain(rng.exponential(size=len(ours))) for _ in range(_RESAMPLES)]
    return {"gain": gain(None), "interval": np.quantile(gains, [0.025, 0.975]).tolist()}


def _leading_terms(
    scores: sparse.csr_array, is_listed: np.ndarray, terms: pd.DataFrame
) -> list[str]:
    """For each gene, the terms that most draw it towards the listed genes.

    A term's pull is the gene's score times the term's weight in a diagonal linear discriminant.
    """
    scores = scores.arcsinh()
    variances = scores.power(2).mean(axis=0) - scores.mean(axis=0) ** 2
    differences = scores.T @ (is_listed / is_listed.sum() - ~is_listed / (~is_listed).sum())
    # The median variance keeps a term that only a few genes have from leading them all.
    weights = differences / (variances + np.median(variances) + 1e-12)
    names = [
        str(term) if name in (term, "") else f"{term} {name}"
        for term, name in terms.reindex(columns=["name"])["name"].astype(object).fillna("").items()
    ]
    leading = []
    for start, stop in zip(scores.indptr[:-1], scores.indptr[1:], strict=True):
        columns = scores.indices[start:stop]
        pulls = scores.data[start:stop] * weights[columns]
        strongest = np.argsort(-pulls)[:_TERMS_SHOWN]
        leading.append("; ".join(names[j] for j in columns[strongest[pulls[strongest] > 0]]))
    return leading
