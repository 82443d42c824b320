"""Ranking by the order in which features enter an L1 logistic regression (Tibshirani 1996)."""

import numpy as np

from genesift.options.base import Options, option
from genesift.ranking.base import Ranker, TrainingRows
from genesift.ranking.columns import ScaledColumns
from genesift.ranking.result import Ranking
from genesift.ranking.score_test import Fit
from genesift_kernels.cancelling import stop_if_cancelled
from genesift_kernels.linear.newton import log_probabilities

_SHRINK = 0.9
_N_STEPS = 66
"""The path ends at a thousandth of the penalty at which the first feature enters."""
_MOST_NEW = 64
"""Of the columns that ask to enter, this many are tried at once."""
_TOLERANCE = 0.002
"""On the gradient, as a share of the penalty."""
_MOST_ITERATIONS = 500


class Lasso(Options, Ranker):
    """Lowers the penalty step by step, until `depth` features have entered.

    With several classes a feature enters for all at once. Features that enter at one step are
    ordered by their coefficients, and those that never do by how near they came.
    """

    name = "lasso"

    depth: int = option(256, "End the path at this many features.", least=1, most=10_000)

    def _rank(self, training: TrainingRows) -> Ranking:
        columns = ScaledColumns.of(training.X, training.rows)
        candidates = training.candidates(columns.varies)
        path = _Path(columns, candidates, training)
        alone = path.pulls
        # `top` only cuts the path short, so that a shorter ranking is the start of a longer one.
        wanted = min(training.top, self.depth, len(candidates))
        entries: dict[int, float] = {}
        for penalty in alone.max() * _SHRINK ** np.arange(1, _N_STEPS + 1):
            if len(entries) >= wanted or not penalty:
                break
            stop_if_cancelled()
            entries |= {column: penalty for column in path.solve(penalty) if column not in entries}
            training.progress("Ranking", min(len(entries), wanted), wanted)
        training.progress("Ranking", wanted or 1, wanted or 1)
        rest = np.setdiff1d(candidates, list(entries))
        rest = rest[np.argsort(-path.pulls[rest], kind="stable")]
        order, score = (
            np.r_[np.array(list(entries), int), rest],
            np.r_[[*entries.values()], path.pulls[rest]],
        )
        figures = np.array([alone[order], alone[order] - score, score]) / len(training.rows)
        return training.ranking(order, figures, columns.varies)


class _Path:
    """The solution at one penalty after another, on a working set of columns.

    Attributes
    ----------
    pulls : ndarray of shape (n_features,)
        The length of each candidate's gradient, which is at most the penalty if it stays out.
    """

    def __init__(
        self, columns: ScaledColumns, candidates: np.ndarray, training: TrainingRows
    ) -> None:
        self.columns, self.training = columns, training
        self.is_candidate = np.isin(np.arange(len(columns.varies)), candidates)
        n_classes = training.labels.max() + 1
        self.n_logits = n_classes if n_classes > 2 else 1
        self.targets = (training.labels == np.c_[:n_classes])[-self.n_logits :]
        self.weights = training.weights.astype(np.float32)
        self.working = training.always
        self.coefficients = np.zeros((self.n_logits, 1 + len(self.working)), np.float32)
        self._pull(Fit.of(columns, training).fitted)

    def solve(self, penalty: float) -> list[int]:
        """The candidates that have a coefficient at this penalty, largest first."""
        while True:
            outside = np.setdiff1d(np.flatnonzero(self.pulls > penalty), self.working)
            new = outside[np.argsort(-self.pulls[outside], kind="stable")[:_MOST_NEW]]
            self.working = np.r_[self.working, new]
            self.coefficients = np.pad(self.coefficients, [(0, 0), (0, len(new))])
            self._descend(penalty)
            if np.isin(np.flatnonzero(self.pulls > penalty), self.working).all():
                break
        sizes = np.linalg.norm(self.coefficients[:, 1:], axis=0)
        kept = (sizes > 0) | ~self.is_candidate[self.working]
        self.working, sizes = self.working[kept], sizes[kept]
        self.coefficients = self.coefficients[:, np.r_[True, kept]]
        by_size = self.working[np.argsort(-sizes, kind="stable")]
        return by_size[self.is_candidate[by_size]].tolist()

    def _descend(self, penalty: float) -> None:
        """Accelerated proximal gradient steps (Beck and Teboulle 2009), with restarts."""
        block = self.columns.take(self.working)
        centred = block - np.c_[block @ self.weights / self.weights.sum()]
        design = np.vstack([np.ones_like(self.weights), centred])
        gram = (design * self.weights) @ design.T
        norms = np.sqrt(gram.diagonal()) + np.float32(1e-12)
        # A logit's curvature is at most 1/4, or 1/2 among several.
        bound = np.linalg.eigvalsh(gram / norms / norms[:, None])[-1] / (
            4 if self.n_logits == 1 else 2
        )
        steps = 1 / (bound * norms**2)
        cuts = (penalty * steps * np.r_[False, self.is_candidate[self.working]]).astype(np.float32)
        current = ahead = self.coefficients
        age = 0
        for _ in range(_MOST_ITERATIONS):
            fitted = np.exp(log_probabilities(ahead @ design))
            moved = ahead + steps * (self._residuals(fitted) @ design.T)
            lengths = np.linalg.norm(moved, axis=0)
            previous, current = current, moved * (1 - cuts / np.maximum(lengths, cuts + 1e-30))
            pull = (current - ahead) / steps
            if np.linalg.norm(pull, axis=0).max() < _TOLERANCE * penalty:
                break
            age = age + 1 if np.vdot(pull, current - previous) > 0 else 0
            ahead = current + age / (age + 3) * (current - previous)
        self.coefficients = current
        self._pull(np.exp(log_probabilities(current @ design)))

    def _residuals(self, fitted: np.ndarray) -> np.ndarray:
        return self.weights * (self.targets - fitted[-self.n_logits :])

    def _pull(self, fitted: np.ndarray) -> None:
        residuals = self._residuals(fitted)
        residuals -= residuals.sum(axis=1, keepdims=True) * self.weights / self.weights.sum()
        self.pulls = np.linalg.norm(self.columns.products(residuals), axis=0) * self.is_candidate
