"""Turning what callers pass (arrays, sparse matrices, data frames) into checked host arrays."""

import sys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from os import PathLike
from typing import Any

import numpy as np
import pandas as pd

from genesift.errors import InputError, listing, unknown

type Matrix = Any
"""Rows × features on the host: a float32 or float64 NumPy array, or a SciPy CSR array."""

_BLOCK_CELLS = 2**21


@dataclass(frozen=True)
class Labels:
    """The rows' classes."""

    codes: np.ndarray
    """Each row's index into `classes`."""
    classes: np.ndarray
    """The distinct labels, sorted."""

    def positive(self, choice: object = None) -> int | None:
        """The positive one of two classes: `choice`, else 1 or true, else the rarer."""
        names = [str(name) for name in self.classes]
        if len(names) > 2:
            if choice is not None:
                raise InputError(f"a positive class needs two classes, but there are {len(names)}")
            return None
        if choice is not None:
            matches = [i for i, name in enumerate(self.classes) if choice in (name, names[i])]
            if not matches:
                raise InputError(unknown("positive class", choice, names))
            return matches[0]
        for code, name in enumerate(names):
            if name.lower() in ("1", "1.0", "true"):
                return code
        first, second = np.bincount(self.codes)
        return int(second <= first)


def is_sparse(values: object) -> bool:
    """Whether this is one of SciPy's sparse matrices."""
    # Importing scipy.sparse would add a tenth to the time that a small table takes to rank.
    return "scipy.sparse" in sys.modules and sys.modules["scipy.sparse"].issparse(values)


def dense(values: Matrix) -> np.ndarray:
    """The values as a NumPy array."""
    return values.toarray() if is_sparse(values) else values


def stored(values: Matrix) -> np.ndarray:
    """The cells that a matrix holds in memory: all of a dense one, and the data of a sparse one."""
    return values.data if is_sparse(values) else values


def has_gaps(values: Matrix) -> bool:
    """Whether any cell is NaN."""
    return bool(np.isnan(stored(values).min(initial=0)))


def spaced(length: int, most: int) -> np.ndarray:
    """Up to `most` evenly spaced positions below `length`."""
    return np.linspace(0, length - 1, min(length, most)).round().astype(np.intp)


def cells_at(values: Matrix, rows: np.ndarray, columns: np.ndarray) -> Matrix:
    """A copy of these rows and columns."""
    return values[rows][:, columns] if is_sparse(values) else values[np.ix_(rows, columns)]


def column_blocks(values: Matrix) -> Iterator[tuple[slice, np.ndarray]]:
    """A matrix as dense blocks of whole columns, each with its span."""
    step = max(1, _BLOCK_CELLS // max(values.shape[0], 1))
    values = values.tocsc() if is_sparse(values) else values
    for start in range(0, values.shape[1], step):
        span = slice(start, start + step)
        yield span, dense(values[:, span])


def quantiles(cells: np.ndarray, shares: Sequence[float]) -> np.ndarray:
    """Shares × columns: the lower quantiles of what is not NaN, far sooner than `nanquantile`."""
    last = np.maximum(np.count_nonzero(~np.isnan(cells), axis=0) - 1, 0)
    return np.take_along_axis(np.sort(cells, axis=0), np.outer(shares, last).astype(np.intp), 0)


def from_device(values: Any) -> Any:
    """The pandas, SciPy or NumPy twin of another library's frame or array; else `values` itself.

    That covers cuDF, CuPy, polars and Arrow, and the `X` of an `.h5ad` file that is kept on disk.
    """
    library = type(values).__module__.partition(".")[0]
    if library in ("cupy", "cupyx"):
        return values.get()
    if library == "anndata" and not hasattr(values, "obs"):
        return values.to_memory() if hasattr(values, "to_memory") else values
    if library == "polars" and hasattr(values, "collect"):
        values = values.collect()
    return values.to_pandas() if hasattr(values, "to_pandas") else values


def as_matrix(X: Any, *, gaps: bool = False) -> tuple[Matrix, pd.Index]:
    """Check a numeric table.

    Parameters
    ----------
    X : array, sparse matrix or data frame of shape (n_samples, n_features)
    gaps : bool
        Whether values that are not finite are let through.

    Returns
    -------
    matrix : Matrix
    names : Index
        The columns' names, or their positions where they have none.
    """
    if isinstance(X, str | PathLike):
        raise InputError(f"expected data, not a path; pass genesift.read({str(X)!r})")
    X = from_device(X)
    if is_sparse(X):
        matrix = sys.modules["scipy.sparse"].csr_array(X)
        if not matrix.has_canonical_format:
            matrix = matrix.copy()
            matrix.sum_duplicates()
    else:
        matrix = _dense_numbers(X)
    if matrix.ndim != 2 or 0 in matrix.shape:
        raise InputError(f"expected rows × features, but the shape is {matrix.shape}")
    if matrix.dtype not in (np.float32, np.float64):
        matrix = matrix.astype(np.result_type(matrix.dtype, np.float32))
    is_frame = isinstance(X, pd.DataFrame)
    names = X.columns if is_frame else pd.RangeIndex(matrix.shape[1])
    if names.has_duplicates:
        raise InputError(f"repeated feature names: {listing(names[names.duplicated()].unique())}")
    if not gaps:
        require_finite(matrix, X.index if is_frame else pd.RangeIndex(matrix.shape[0]), names)
    return matrix, names


def _dense_numbers(X: Any) -> np.ndarray:
    values = np.asarray(X)
    if values.dtype.kind in "biuf":
        return values
    try:
        return np.where(pd.isna(values), np.nan, values).astype(np.float64, casting="unsafe")
    except (TypeError, ValueError) as error:
        text = X.select_dtypes(exclude=["number", "bool"]) if isinstance(X, pd.DataFrame) else []
        place = f" (see column {listing(text)})" if len(text) else ""
        raise InputError(f"features must be numbers{place}: {error}") from None


def require_finite(matrix: Matrix, rows: pd.Index, columns: pd.Index) -> None:
    """Name the first NaN or infinity by row and column."""
    cells = stored(matrix)
    if cells.size == 0 or np.isfinite([cells.min(), cells.max()]).all():
        return
    first = int(np.argmin(np.isfinite(cells)))
    if is_sparse(matrix):
        row, column = np.searchsorted(matrix.indptr, first, "right") - 1, matrix.indices[first]
    else:
        row, column = divmod(first, matrix.shape[1])
    raise InputError(
        f"row {rows[row]}, column {str(columns[column])!r} holds {cells.flat[first]}; "
        "NaN and infinite values must be filled in or removed"
    )


def as_codes(values: Any, n_rows: int, kind: str) -> tuple[np.ndarray, np.ndarray]:
    """Number the distinct values of a per-row column, such as labels or groups."""
    column = np.asarray(from_device(values))
    if column.shape not in ((n_rows,), (n_rows, 1)):
        raise InputError(f"expected one {kind} for each of {n_rows} rows, not shape {column.shape}")
    codes, distinct = pd.factorize(column.ravel(), sort=True)
    if (codes < 0).any():
        raise InputError(f"row {int(np.argmin(codes))} has no {kind}")
    return codes.astype(np.int32), np.asarray(distinct)


def as_labels(y: Any, n_rows: int) -> Labels:
    """Number the classes of `y`, refusing a single class, measurements and ids."""
    codes, classes = as_codes(y, n_rows, "label")
    if len(classes) < 2:
        raise InputError(f"the labels hold only one class, {listing(classes)}; two are needed")
    if classes.dtype.kind == "f" and len(classes) > 2 and (classes % 1).any():
        raise InputError(f"the labels are continuous ({listing(classes)}); classes are needed")
    n_lone = np.count_nonzero(np.bincount(codes) == 1)
    is_scattered = n_lone >= max(20, len(classes) / 3) and len(classes) > n_rows / 4
    if is_scattered or (len(classes) >= 10 and len(classes) > 0.6 * n_rows):
        raise InputError(
            f"the labels take {len(classes):,} values in {n_rows:,} rows ({listing(classes, 3)}), "
            "as ids or measurements do; classes are needed"
        )
    return Labels(codes, classes)
