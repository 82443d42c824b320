"""An RBF support vector machine on a running Gram matrix, warm-started from the size before."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import combinations
from typing import ClassVar

import numpy as np
from scipy import sparse

from genesift.arrays import Matrix, is_sparse
from genesift.device import Device, namespace
from genesift.models.base import Model, Split, State
from genesift.models.checks import require_strength
from genesift.models.inputs import block_bytes, scaled_blocks
from genesift.models.probabilities import from_evidence, over_all_classes
from genesift.notices import Notices
from genesift_kernels.cancelling import stop_if_cancelled
from genesift_kernels.device import to_host
from genesift_kernels.distances.rbf import Kernel, optimise_pairs
from genesift_kernels.linear.products import add_product, padded

_TOLERANCE = 1e-3
"""The largest violation of the optimality conditions at the end, as in LIBSVM."""
_WORKING_ROWS = 512
_MOST_ROUNDS = 10_000
_COLUMNS_AT_ONCE = 1024
_NEW_CELLS_AT_ONCE = 1 << 27

logger = Notices(__name__)


@dataclass(frozen=True)
class Svm(Model):
    """An RBF support vector machine; one against one for more than two classes."""

    name: ClassVar[str] = "svm"
    version: ClassVar[int] = 2
    uses_gpu: ClassVar[bool] = True

    C: float = 1.0
    """The cost of a margin violation, as in scikit-learn."""
    gamma_factor: float = 1.0
    """Multiplies scikit-learn's `gamma="scale"`, which follows the subset's size and variance."""

    def __post_init__(self) -> None:
        require_strength(C=self.C, gamma_factor=self.gamma_factor)

    def scores(self, split: Split, sizes: np.ndarray) -> np.ndarray:
        present, labels = np.unique(split.labels, return_inverse=True)
        costs = self.C * split.class_weights()[split.labels]
        pairs = list(combinations(range(len(present)), 2))
        machines = [_Machine(labels, costs, *pair) for pair in pairs]
        votes, margins = np.zeros((2, len(sizes), len(split.test), len(present)))
        for step, kernel in enumerate(self._kernels(split, sizes)):
            for (first, second), machine in zip(pairs, machines, strict=True):
                decision = machine.refit(kernel)[len(labels) :]
                votes[step, :, first] += decision <= 0
                votes[step, :, second] += decision > 0
                margins[step, :, first] -= decision
                margins[step, :, second] += decision
        # Among more classes the votes decide, and the margins only break ties.
        evidence = margins if len(present) == 2 else votes + margins / (3 + 3 * np.abs(margins))
        return over_all_classes(from_evidence(evidence), present, split.n_classes)

    def predict(self, state: State, X: Matrix, device: Device) -> np.ndarray:
        # New rows widen the Gram matrix, so a long table is taken in parts, with a refit for each.
        n_train = len(state["labels"])
        height = max(n_train, _NEW_CELLS_AT_ONCE // n_train)
        predict = super().predict
        parts = (X[start : start + height] for start in range(0, X.shape[0], height))
        return np.concatenate([predict(state, part, device) for part in parts])

    def memory(self, split: Split, size: int) -> int:
        return 4 * block_bytes(split, size) + (_gram_bytes(split) if split.device == "cpu" else 0)

    def card_memory(self, split: Split, size: int) -> int:
        return super().card_memory(split, size) + _gram_bytes(split)

    def _kernels(self, split: Split, sizes: np.ndarray) -> Iterator[Kernel]:
        """Each size's kernel: training rows × (training rows, then test rows)."""
        xp = namespace(split.device)
        train, test = scaled_blocks(split, sizes[-1])
        stack = sparse.vstack if is_sparse(train) else xp.vstack
        n_train, n_rows = len(split.train), len(split.train) + len(split.test)
        gram = xp.zeros((n_train, padded(n_rows)), np.float32)
        norms, total = np.zeros(n_rows), 0.0
        for previous, size in zip([0, *sizes], sizes, strict=False):
            for start in range(previous, size, _COLUMNS_AT_ONCE):
                columns = slice(start, min(start + _COLUMNS_AT_ONCE, size))
                own = train[:, columns]
                both = stack([own, test[:, columns]])
                add_product(gram, own, both)
                norms += to_host((both**2).sum(axis=1))
                total += float(own.sum(dtype=np.float64))
            spread = norms[:n_train].mean() - (total / n_train) ** 2 / size
            gamma = self.gamma_factor / spread if spread > 0 else 1
            yield Kernel(gram, xp.asarray(norms.astype(np.float32)), np.float32(gamma))


class _Machine:
    """The dual problem of one pair of classes. One size's solution is feasible for the next."""

    def __init__(self, labels: np.ndarray, costs: np.ndarray, first: int, second: int) -> None:
        self.rows = np.flatnonzero((labels == first) | (labels == second))
        self.signs = np.where(labels[self.rows] == second, 1.0, -1.0)
        self.low = np.minimum(self.signs * costs[self.rows], 0)
        self.high = np.maximum(self.signs * costs[self.rows], 0)
        self.weights = np.zeros(len(self.rows))

    def refit(self, kernel: Kernel) -> np.ndarray:
        """The decision value for each of the kernel's columns, positive for the second class."""
        support = np.flatnonzero(self.weights)
        decision = kernel.combine(self.rows[support], self.weights[support])
        recent = support[:0]
        for _ in range(_MOST_ROUNDS):
            stop_if_cancelled()
            residuals = self.signs - decision[self.rows]
            rising = np.where(self.weights < self.high, residuals, -np.inf)
            falling = np.where(self.weights > self.low, residuals, np.inf)
            violation = rising.max() - falling.min()
            if violation < _TOLERANCE:
                break
            worst = np.union1d(_smallest(-rising), _smallest(falling))
            working = np.union1d(worst, recent)
            weights = self.weights[working]
            bounds = self.low[working], self.high[working]
            goal = max(violation / 10, _TOLERANCE / 2)
            optimise_pairs(
                kernel.among(self.rows[working]), weights, residuals[working], *bounds, goal
            )
            change = weights - self.weights[working]
            self.weights[working] = weights
            decision += kernel.combine(self.rows[working[change != 0]], change[change != 0])
            # Keeping the last round's rows stops two sets from undoing each other's work.
            recent = worst
        else:
            logger.warning("the SVM solver stopped before it converged; try a smaller C")
        return decision + (rising.max() + falling.min()) / 2


def _gram_bytes(split: Split) -> int:
    return 4 * padded(len(split.train) + len(split.test)) * (len(split.train) + _COLUMNS_AT_ONCE)


def _smallest(values: np.ndarray) -> np.ndarray:
    count = min(_WORKING_ROWS // 4, len(values))
    return np.argpartition(values, count - 1)[:count]
