"""What every model offers: scores for nested subsets of the ranked columns."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np
from scipy import sparse

from genesift.arrays import Matrix, dense, is_sparse
from genesift.device import Device
from genesift_kernels.columns.resident import fits

State = dict[str, np.ndarray]
"""A fitted model: plain numeric arrays, so that loading one runs no code."""


@dataclass(frozen=True)
class Split:
    """One fold. It refers to the whole matrix, which folds share, and copies nothing."""

    X: Matrix
    y: np.ndarray
    """Class codes for all rows of `X`. Models read only those of the training rows."""
    train: np.ndarray
    test: np.ndarray
    order: np.ndarray
    """Columns of `X`, best first. The subset of size k is `order[:k]`."""
    n_classes: int
    """A rare class may be absent from the training rows; its probability is then zero."""
    balanced: bool = True
    """Whether the model must make the classes count equally, by exactly one correction."""
    seed: int = 0
    device: Device = "cpu"
    repair: bool = True
    """Whether scaling mends columns first. A model that refits on use keeps its own answer."""
    n_synthetic: int = 0
    """How many of the last training rows SMOTE made up."""

    @property
    def labels(self) -> np.ndarray:
        """The class codes of the training rows."""
        return self.y[self.train]

    def block(self, rows: np.ndarray, stop: int, start: int = 0) -> Matrix:
        """Ranked columns `start` to `stop` of these rows, sparse if `X` is."""
        columns = self.order[start:stop]
        if is_sparse(self.X):
            return self.X[:, columns][rows]
        return self.X[np.ix_(rows, columns)]

    def class_weights(self) -> np.ndarray:
        """A weight per class, averaging one over the training rows; all ones unless balanced."""
        if not self.balanced:
            return np.ones(self.n_classes)
        counts = np.bincount(self.labels, minlength=self.n_classes)
        return len(self.train) / (np.count_nonzero(counts) * np.maximum(counts, 1))


@dataclass(frozen=True)
class Model(ABC):
    """A classifier. A subclass's fields are its settings: numbers, text and booleans."""

    name: ClassVar[str]
    version: ClassVar[int] = 1
    """Rises whenever the same input may get other scores, so that checkpoints are never mixed."""
    all_sizes: ClassVar[bool] = False
    """Whether one pass gives every size, so that a dense grid of sizes is nearly free."""
    uses_gpu: ClassVar[bool] = False
    """Whether it computes on the card when a split's device is "gpu"."""
    batches_folds: ClassVar[bool] = False
    """Whether `scores_together` gains from having all folds in one task."""
    sizes_together: ClassVar[int] = 32
    """Tasks hold a multiple of this many sizes, so that those can share their work."""

    @abstractmethod
    def scores(self, split: Split, sizes: np.ndarray) -> np.ndarray:
        """Train on each subset, and score the test rows.

        A size's scores must not depend on which other sizes are asked for, beyond rounding or a
        solver's tolerance.

        Parameters
        ----------
        split : Split
        sizes : ndarray of int
            Ascending numbers of ranked columns.

        Returns
        -------
        ndarray of float32, shape (n_sizes, n_test_rows, n_classes)
            Class probabilities; the largest decides.
        """

    def scores_together(self, splits: Sequence[Split], sizes: np.ndarray) -> list[np.ndarray]:
        """`scores` for several folds. Models that can batch folds override this."""
        return [self.scores(split, sizes) for split in splits]

    def shape_of(self, size: int) -> int:
        """Sizes with the same value share compiled code, so they belong on one worker."""
        return 0

    def fit(self, split: Split, size: int) -> State:
        """Train on one subset. By default the training columns are kept, to refit on use.

        Parameters
        ----------
        split : Split
            Its test rows are not used.
        size : int
            The number of ranked columns.

        Returns
        -------
        dict of str to ndarray
            What `predict` needs, on the host.
        """
        block = split.block(split.train, size)
        parts = ("data", "indices", "indptr") if is_sparse(block) else ()
        return {
            **({part: getattr(block, part) for part in parts} or {"columns": block}),
            "labels": split.labels,
            "n_classes": np.array(split.n_classes),
            "balanced": np.array(split.balanced),
            "seed": np.array(split.seed),
            "repair": np.array(split.repair),
        }

    def predict(self, state: State, X: Matrix, device: Device) -> np.ndarray:
        """Score new rows.

        Parameters
        ----------
        state : dict of str to ndarray
            From `fit`.
        X : matrix of shape (n_rows, size)
            The fitted columns, in rank order, on the host.
        device : {"cpu", "gpu"}

        Returns
        -------
        ndarray of shape (n_rows, n_classes)
            Class probabilities.
        """
        n_train, size = len(state["labels"]), X.shape[1]
        if "columns" in state:
            both = np.vstack([state["columns"], dense(X)])
        else:
            kept = sparse.csr_array(
                (state["data"], state["indices"], state["indptr"]), (n_train, size)
            )
            kept.check_format()
            both = sparse.vstack([kept, sparse.csr_array(X)], format="csr")
        rows = np.arange(n_train + X.shape[0])
        split = Split(
            X=both,
            y=np.pad(state["labels"], (0, X.shape[0])),
            train=rows[:n_train],
            test=rows[n_train:],
            order=np.arange(size),
            n_classes=int(state["n_classes"]),
            balanced=bool(state["balanced"]),
            seed=int(state["seed"]),
            device=device,
            repair=bool(state.get("repair")),
        )
        if device == "gpu" and self.gpu_obstacle(split, size):
            split = replace(split, device="cpu")
        return self.scores(split, np.array([size]))[0]

    def memory(self, split: Split, size: int) -> int:
        """Roughly the host's bytes that scoring up to `size` needs, beyond the matrix itself."""
        return 4 * split.X.shape[0] * size

    def card_memory(self, split: Split, size: int) -> int:
        """The same on a card, where columns are dense: they, and the copies that scaling makes."""
        return (16 + split.X.dtype.itemsize) * split.X.shape[0] * size

    def gpu_obstacle(self, split: Split, size: int) -> str | None:
        """Why a model that `uses_gpu` cannot do so on this input, if it cannot."""
        if fits(split.X, needed := self.card_memory(split, size)):
            return None
        return f"the GPU has no room for the matrix and another {needed / 1e9:,.1f} GB"

    def check(self, split: Split, size: int) -> None:  # noqa: B027
        """Raise `InputError`, before any work, if the model cannot run on this input."""
