"""A host matrix's copy on the card, sparse if the matrix is, and dense blocks cut from it there."""

from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np

from genesift_kernels.cuda import launch
from genesift_kernels.device import Array, free_memory
from genesift_kernels.memo import forget, remembered

SOURCE = Path(__file__).with_name("columns.cu")
BLOCK = 256
_WARP = 32


def fits(X: Any, n_bytes: int) -> bool:
    """Whether the card has room for a copy of `X`, and `n_bytes` beside it."""
    stored = X.nbytes if isinstance(X, np.ndarray) else X.data.nbytes + 4 * X.nnz
    return stored + n_bytes < free_memory(import_module("cupy"))


def gather_dense(X: Any, rows: np.ndarray, columns: np.ndarray) -> Array:
    """`X[rows][:, columns]` as a dense array on the card. An open `Memo` keeps `X` there.

    Parameters
    ----------
    X : ndarray or csr_array
        On the host; float32 or float64, with no repeated cells.
    rows, columns : ndarray of int
        On the host. The columns are distinct.

    Returns
    -------
    cupy.ndarray of shape (len(rows), len(columns))
        C-contiguous, of the dtype of `X`.
    """
    xp = import_module("cupy")
    taken = xp.asarray(rows.astype(np.int32))
    if isinstance(X, np.ndarray):
        (values,) = remembered(_uploaded, X)
        return values.take(xp.asarray(columns.astype(np.int32)), axis=1).take(taken, axis=0)
    block = xp.zeros((len(rows), len(columns)), X.dtype)
    if block.size:
        places = np.full(X.shape[1], -1, np.int32)
        places[columns] = np.arange(len(columns))
        launch(
            SOURCE, f"spread_{X.dtype}", -(-len(rows) * _WARP // BLOCK), BLOCK,
            *remembered(_uploaded, X), taken, xp.asarray(places), *block.shape, block,
        )  # fmt: skip
    return block


def _uploaded(X: Any) -> list[Array]:
    xp = import_module("cupy")
    # Folds that are prepared apart each have a matrix, and the card may not hold them all.
    if 2 * free_memory(xp) < xp.cuda.runtime.memGetInfo()[1]:
        forget(_uploaded)
    if isinstance(X, np.ndarray):
        return [xp.asarray(X, order="C")]
    return [xp.asarray(X.data), xp.asarray(X.indices, np.int32), xp.asarray(X.indptr, np.int64)]
