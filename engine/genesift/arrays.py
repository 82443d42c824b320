"""Turning what callers pass (arrays, sparse matrices, data frames) into checked host arrays."""

import sys
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from genesift.errors import InputError, listing, unknown

type Matrix = Any
"""Rows × features on the host: a float32 or float64 NumPy array, or a SciPy CSR array."""


@dataclass(frozen=True)
class Labels:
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
    # Importing scipy.sparse would add a tenth to the time that a small table takes to rank.
    return "scipy.sparse" in sys.modules and sys.modules["scipy.sparse"].issparse(values)


def dense(values: Matrix) -> np.ndarray:
    return values.toarray() if is_sparse(values) else values


def from_device(values: Any) -> Any:
    """The pandas, SciPy or NumPy twin of a cuDF or CuPy object; anything else as it is."""
    library = type(values).__module__.partition(".")[0]
    if library == "cudf":
        return values.to_pandas()
    return values.get() if library in ("cupy", "cupyx") else values


def as_matrix(X: Any) -> tuple[Matrix, pd.Index]:
    """A finite numeric matrix and its column names (positions, where it has no names)."""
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
    stored = matrix.data if is_sparse(matrix) else matrix
    if stored.size == 0 or np.isfinite([stored.min(), stored.max()]).all():
        return
    first = int(np.argmin(np.isfinite(stored)))
    if is_sparse(matrix):
        row, column = np.searchsorted(matrix.indptr, first, "right") - 1, matrix.indices[first]
    else:
        row, column = divmod(first, matrix.shape[1])
    raise InputError(
        f"row {rows[row]}, column {str(columns[column])!r} holds {stored.flat[first]}; "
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
    codes, classes = as_codes(y, n_rows, "label")
    if len(classes) < 2:
        raise InputError(f"the labels hold only one class, {listing(classes)}; two are needed")
    if classes.dtype.kind == "f" and len(classes) > 2 and (classes % 1).any():
        raise InputError(f"the labels are continuous ({listing(classes)}); classes are needed")
    return Labels(codes, classes)
