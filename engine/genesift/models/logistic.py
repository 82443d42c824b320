"""L2 logistic regression, the baseline of every study."""

from collections.abc import Iterator
from contextlib import nullcontext
from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from scipy import sparse

from genesift.arrays import Matrix, is_sparse
from genesift.data.scaling import Scaling
from genesift.device import Device
from genesift.host import shared_pools
from genesift.models.base import Model, Split, State
from genesift.models.checks import require_strength
from genesift.models.inputs import block_bytes, fold_scaling, gathered, scaled_blocks
from genesift.models.probabilities import over_all_classes
from genesift_kernels.device import Array, array_module, on_gpu, to_host
from genesift_kernels.linear.multinomial import Path
from genesift_kernels.linear.narrow import is_narrow
from genesift_kernels.linear.newton import Objective, log_probabilities
from genesift_kernels.linear.products import LANES

_FILLED = 0.25
"""From this share of non-zero cells, dense products with several classes are the faster."""


@dataclass(frozen=True)
class Logistic(Model):
    """Starts each subset from a smaller one, on either device; with two classes, 16 at a time."""

    name: ClassVar[str] = "logistic"
    version: ClassVar[int] = 2
    uses_gpu: ClassVar[bool] = True

    penalty: float = 2.0
    """Scikit-learn's C is 1 / (penalty × √rows), so that one value suits small and large tables."""

    def __post_init__(self) -> None:
        require_strength(penalty=self.penalty)

    def scores(self, split: Split, sizes: np.ndarray) -> np.ndarray:
        train, test = scaled_blocks(split, sizes[-1])
        present = np.unique(split.labels)
        batches = [
            _probabilities(coefficients, test, present, split.n_classes)
            for coefficients in self._path(split, train, sizes)
        ]
        return np.concatenate(batches)

    def fit(self, split: Split, size: int) -> State:
        train = gathered(split, split.train, split.order[:size])
        scaling = fold_scaling(split, size, train)
        (coefficients,) = self._path(split, scaling.apply(train), np.array([size]))
        return {
            **scaling.state(),
            "coefficients": to_host(coefficients[:, 0]),
            "present": np.unique(split.labels),
            "n_classes": np.array(split.n_classes),
        }

    def predict(self, state: State, X: Matrix, device: Device) -> np.ndarray:
        scaled = Scaling.from_state(state).apply(X)
        coefficients = state["coefficients"][:, None]
        return _probabilities(coefficients, scaled, state["present"], int(state["n_classes"]))[0]

    def memory(self, split: Split, size: int) -> int:
        vectors = (2048 + 64 * LANES * split.n_classes) * (len(split.train) + size)
        return 4 * block_bytes(split, size) + vectors

    def _path(self, split: Split, train: Matrix, sizes: np.ndarray) -> Iterator[Array]:
        """Coefficients, logits × sizes × (1 + columns), for one batch of sizes after another."""
        present, labels = np.unique(split.labels, return_inverse=True)
        weights = split.class_weights()[split.labels] / (self.penalty * np.sqrt(len(labels)))
        if len(present) > 2 and is_sparse(train) and train.nnz > _FILLED * np.prod(train.shape):
            train = train.toarray()
        xp, design = array_module(train), _after_ones(train)
        labels, weights = xp.asarray(labels), xp.asarray(weights.astype(np.float32))
        last = xp.zeros((1, 1), np.float32)
        path = Path(labels, weights) if len(present) > 2 else None
        for widths in _near_each_other(1 + sizes) if path else _in_lanes(1 + sizes):
            block = design if widths[-1] == design.shape[1] else design[:, : widths[-1]]
            if on_gpu(block):  # CuPy would copy a slice for every product.
                block = xp.ascontiguousarray(block)
            by_row = block.tocsr() if is_sparse(block) else block
            # Idle BLAS threads spin, which would slow the threads of our own products.
            is_own = is_sparse(block) or (path and is_narrow(block, len(present)))
            with shared_pools(1) if is_own else nullcontext():
                if path:
                    coefficients = xp.stack(list(path.solve(by_row, block.T, widths)), axis=1)
                else:
                    last = xp.pad(last, [(0, 0), (0, int(widths[-1]) - last.shape[1])])
                    coefficients = Objective(by_row, block.T, labels, weights, widths).solve(last)
            last = coefficients[:, -1]
            yield coefficients


def _in_lanes(widths: np.ndarray) -> list[np.ndarray]:
    """A batch costs as much as its largest size, so the short batch comes first."""
    return np.split(widths, range(len(widths) % LANES or LANES, len(widths), LANES))


def _near_each_other(widths: np.ndarray) -> Iterator[np.ndarray]:
    """Batches that lose little by sharing the columns of their widest subset."""
    while len(widths):
        count = min(LANES, int(widths.searchsorted(1.2 * widths[0], "right")))
        yield widths[:count]
        widths = widths[count:]


def _after_ones(block: Matrix) -> Matrix:
    xp = array_module(block)
    ones = xp.ones((block.shape[0], 1), np.float32)
    if is_sparse(block):
        return sparse.hstack([sparse.csc_array(ones), block], format="csc")
    return xp.hstack([ones, block])


def _probabilities(
    coefficients: Array, scaled: Matrix, present: np.ndarray, n_classes: int
) -> np.ndarray:
    n_logits, n_sizes, width = coefficients.shape
    flat = coefficients.reshape(-1, width)
    logits = flat[:, :1] + flat[:, 1:] @ scaled[:, : width - 1].T
    logs = log_probabilities(to_host(logits).reshape(n_logits, n_sizes, -1).astype(np.float64))
    probabilities = np.exp(np.moveaxis(logs, 0, -1))
    if len(present) == 1:
        probabilities = np.ones_like(probabilities[..., :1])
    return over_all_classes(probabilities, present, n_classes)
