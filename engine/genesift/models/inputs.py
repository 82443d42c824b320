"""A fold's ranked columns, scaled and laid out for models that take them a stretch at a time."""

import numpy as np

from genesift.arrays import Matrix, is_sparse
from genesift.data.scaling import Scaling
from genesift.models.base import Split
from genesift_kernels.columns.gather import gather_columns


def ranked_block(split: Split, rows: np.ndarray, size: int) -> Matrix:
    """`Split.block`, but as CSC where the matrix is sparse, so that prefixes are cheap."""
    if is_sparse(split.X):
        return gather_columns(split.X, rows, split.order[:size])
    return split.block(rows, size)


def scaled_blocks(split: Split, size: int) -> tuple[Matrix, Matrix]:
    """The training and test rows of the first `size` ranked columns: float32, dense or CSC."""
    train = ranked_block(split, split.train, size)
    scaling = Scaling.fit(train, split.repair)
    return scaling.apply(train), scaling.apply(ranked_block(split, split.test, size))


def block_bytes(split: Split, size: int) -> int:
    """The bytes of the first `size` ranked columns, over all rows."""
    if not is_sparse(split.X):
        return split.X.shape[0] * size * split.X.dtype.itemsize
    chosen = np.zeros(split.X.shape[1], bool)
    chosen[split.order[:size]] = True
    cell = split.X.dtype.itemsize + split.X.indices.itemsize
    return cell * int(np.count_nonzero(chosen[split.X.indices]))
