"""The work behind each stage's floor."""

import numpy as np
import pandas as pd

from bench.harness import Work
from genesift.arrays import Matrix, is_sparse
from genesift.device import Device
from genesift.models.base import Model, Split
from genesift.ranking.binning import Binning


def matrix_bytes(X: Matrix) -> int:
    return X.data.nbytes + X.indices.nbytes if is_sparse(X) else X.nbytes


def ranking(X: Matrix, order: np.ndarray, device: Device) -> list[Work]:
    """Read the matrix; then count each pick's planes against the non-empty words of the rest."""
    planes = Binning().planes(X, np.arange(X.shape[0]), pd.RangeIndex(X.shape[1]))
    words = np.add.reduceat(np.count_nonzero(planes.bits, axis=1), planes.offsets[:-1])
    unranked_words = words.sum() - np.cumsum(words[order], dtype=float)
    popcounts = float(np.diff(planes.offsets)[order] @ unranked_words)
    return [Work(bytes=matrix_bytes(X)), Work(popcounts=popcounts, device=device)]


def scoring(model: Model, split: Split, sizes: np.ndarray) -> Work:
    """Read the columns once and write the scores; and the matrix products, if the model has any."""
    block = split.block(np.arange(len(split.y)), sizes[-1])
    cells_per_row = (block.nnz if is_sparse(block) else block.size) / block.shape[0]
    n_train, n_test, flops = len(split.train), len(split.test), 0.0
    if model.name in ("knn", "svm"):
        pairs = n_train * (n_test + (n_train / 2 if model.name == "svm" else 0))
        flops = 2 * pairs * cells_per_row
    elif model.name in ("lstm", "mlp"):
        # The first layer's product and its gradient. An LSTM of one step has three gates.
        outputs = model.units * (3 if model.name == "lstm" else 1)
        cells = np.cumsum((block != 0).sum(axis=0))[sizes - 1].sum() * n_train / len(split.y)
        flops = 4 * model.training(split).epochs_for(n_train) * outputs * cells
    moved = matrix_bytes(block) + 4 * len(sizes) * n_test * split.n_classes
    return Work(moved, flops, device=split.device if model.uses_gpu else "cpu")


def pca(shape: tuple[int, int], device: Device) -> Work:
    """Half a Gram matrix, the loadings and the scores."""
    n_samples, n_genes = shape
    flops = n_samples * n_genes * (n_samples + 4 * min(n_samples, 320))
    return Work(4 * n_samples * n_genes, flops, device=device)


def degnet(rows_seen: int, n_samples: int, width: int, device: Device) -> Work:
    """Each weight takes part in three products: forwards, and in two gradients."""
    return Work(flops=6 * rows_seen * width * (n_samples + 9 * width), device=device)


def cnn(images_seen: int, device: Device) -> Work:
    """The plain network's products, but for the first layer's, which mostly repeat."""
    products = 32 * 40 * 9 * 8 * 16 + 16 * 20 * 9 * 16 * 32 + 8 * 10 * 32 * 64
    return Work(flops=6 * images_seen * products, device=device)
