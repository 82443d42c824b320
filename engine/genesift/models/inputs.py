"""A fold's ranked columns, scaled on its device, for models that take them a stretch at a time."""

import numpy as np

from genesift.arrays import Matrix, is_sparse
from genesift.data.repairs import Repairs
from genesift.data.scaling import Scaling
from genesift.models.base import Split
from genesift_kernels.columns.gather import gather_columns
from genesift_kernels.columns.resident import gather_dense
from genesift_kernels.memo import remembered


def gathered(split: Split, rows: np.ndarray, columns: np.ndarray) -> Matrix:
    """These cells of the matrix: dense on a card; on the host dense or, if it is sparse, CSC."""
    if split.device == "gpu":
        return gather_dense(split.X, rows, columns)
    if is_sparse(split.X):
        return gather_columns(split.X, rows, columns)
    return split.X[np.ix_(rows, columns)]


def fold_scaling(split: Split, size: int, train: Matrix = None) -> Scaling:
    """The scaling of the first `size` ranked columns. A sweep fits each once for each fold.

    Parameters
    ----------
    split : Split
    size : int
    train : matrix, optional
        Those columns' training rows, if the caller has gathered them already.
    """
    tables = remembered(_no_tables, split.X, split.train)
    if (kind := (split.device, split.repair)) not in tables:
        tables[kind] = _ScalingTable(split.X.shape[1])
    table, columns = tables[kind], split.order[:size]
    if len(new := np.flatnonzero(~table.is_fitted[columns])):
        if train is None:
            train = gathered(split, split.train, columns[new])
        elif len(new) < len(columns):
            train = train[:, new]
        table.put(columns[new], Scaling.fit(train, split.repair))
    return table.get(columns)


def scaled_blocks(split: Split, size: int) -> tuple[Matrix, Matrix]:
    """The training and test rows of the first `size` ranked columns: float32, as `gathered`."""
    columns = split.order[:size]
    train = gathered(split, split.train, columns)
    scaling = fold_scaling(split, size, train)
    return scaling.apply(train), scaling.apply(gathered(split, split.test, columns))


def block_bytes(split: Split, size: int) -> int:
    """The host's bytes for the first `size` ranked columns, over all rows."""
    if split.device == "gpu":
        return 0
    if not is_sparse(split.X):
        return split.X.shape[0] * size * split.X.dtype.itemsize
    chosen = np.zeros(split.X.shape[1], bool)
    chosen[split.order[:size]] = True
    cell = split.X.dtype.itemsize + split.X.indices.itemsize
    return cell * int(np.count_nonzero(chosen[split.X.indices]))


class _ScalingTable:
    """One fold's scaling, by column of the matrix, filled in as columns are first used."""

    def __init__(self, n_columns: int) -> None:
        self.is_fitted, self._is_repaired = np.zeros((2, n_columns), bool)
        self._shift, self._scale, *self._repairs = np.empty((1 + len(Repairs._fields), n_columns))

    def put(self, columns: np.ndarray, scaling: Scaling) -> None:
        self._shift[columns], self._scale[columns] = scaling.shift, scaling.scale
        positions, *repairs = scaling.repairs
        for stored, values in zip(self._repairs, repairs, strict=True):
            stored[columns[positions]] = values
        self._is_repaired[columns[positions]] = self.is_fitted[columns] = True

    def get(self, columns: np.ndarray) -> Scaling:
        positions = np.flatnonzero(self._is_repaired[columns])
        repairs = Repairs(positions, *(stored[columns[positions]] for stored in self._repairs))
        return Scaling(self._shift[columns], self._scale[columns], repairs)


def _no_tables(X: Matrix, train: np.ndarray) -> dict[tuple[str, bool], _ScalingTable]:
    return {}
