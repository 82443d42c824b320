"""AnnData files: reading the rows that are needed without a second copy, and writing scores."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import pairwise
from pathlib import Path
from typing import Any

import h5py
import numpy as np
import pandas as pd
from anndata import AnnData
from anndata.io import read_elem
from scipy import sparse

from genesift.arrays import Matrix
from genesift.errors import InputError
from genesift.io.files import replacing
from genesift.io.streams import blaming, require_file

FORMAT = 1
_BLOCK_VALUES = 2**22


def write_h5ad(
    path: Path, values: Matrix, rows: pd.DataFrame, features: pd.DataFrame, record: dict[str, Any]
) -> None:
    """Store a matrix uncompressed, with `record` as JSON text in `uns["genesift"]`."""
    notes = {"genesift": json.dumps({"format": FORMAT, **record}, default=str)}
    with replacing(path) as partial:
        data = AnnData(values, obs=_storable(rows), var=_storable(features), uns=notes)
        data.write_h5ad(partial)


def _storable(frame: pd.DataFrame) -> pd.DataFrame:
    """Text in the forms that every release of anndata reads, whichever pandas wrote it."""
    stored = frame.set_axis(frame.index.astype(object))
    for name, column in stored.items():
        if column.dtype.kind == "O":
            codes, names = pd.factorize(column.to_numpy(object), sort=True)
            stored[name] = pd.Categorical.from_codes(codes, pd.Index(names, dtype=object))
    return stored


@contextmanager
def _opened(path: Path) -> Iterator[h5py.File]:
    require_file(path)
    with blaming(path), h5py.File(path) as file:
        if not all(isinstance(file.get(name), h5py.Group) for name in ("obs", "var")):
            raise InputError("has no obs and var tables; save it with anndata 0.8 or newer")
        yield file


def read_record(path: Path) -> dict[str, Any]:
    """What `encode` noted about a file: settings, inputs and losses. Empty for other files."""
    with _opened(path) as file:
        if "uns/genesift" not in file:
            return {}
        record = json.loads(str(read_elem(file["uns/genesift"])))
        if record["format"] > FORMAT:
            raise InputError(f"is in format {record['format']}, which needs a newer genesift")
        return record


def read_axes(path: Path) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The tables that describe the rows and the features."""
    read_record(path)
    with _opened(path) as file:
        return read_elem(file["obs"]), read_elem(file["var"])


def read_values(path: Path, kept: np.ndarray) -> Matrix:
    """The rows of `X` where `kept` is true. A sparse matrix stays sparse."""
    with _opened(path) as file:
        if "X" not in file:
            raise InputError("has no matrix X")
        stored = file["X"]
        if isinstance(stored, h5py.Dataset):
            starts = np.arange(len(kept) + 1)
            return _read_rows(stored, starts, kept, _float_type(stored))
        if stored.attrs["encoding-type"] == "csr_matrix":
            matrix = _read_csr(stored, kept)
        else:
            by_column = sparse.csc_array(read_elem(stored), dtype=_float_type(stored["data"]))
            by_column.check_format()
            matrix = (by_column if kept.all() else by_column[kept]).tocsr()
        # Compiled code trusts these indices.
        matrix.check_format()
        matrix.sum_duplicates()
        return matrix


def _float_type(stored: h5py.Dataset) -> type:
    return np.float64 if stored.dtype == np.float64 else np.float32


def _read_csr(stored: h5py.Group, kept: np.ndarray) -> sparse.csr_array:
    starts = stored["indptr"][:].astype(np.int64)
    indptr = np.concatenate([[0], np.diff(starts)[kept].cumsum()])
    index_type = np.int32 if indptr[-1] < 2**31 else np.int64
    data = _read_rows(stored["data"], starts, kept, _float_type(stored["data"]))
    indices = _read_rows(stored["indices"], starts, kept, index_type)
    shape = (len(indptr) - 1, stored.attrs["shape"][1])
    return sparse.csr_array((data, indices, indptr.astype(index_type)), shape=shape)


def _read_rows(
    stored: h5py.Dataset, starts: np.ndarray, kept: np.ndarray, dtype: type
) -> np.ndarray:
    """The entries from `starts[row]` to `starts[row + 1]` of each kept row, a block at a time."""
    lengths = np.diff(starts)
    result: np.ndarray = np.empty((lengths[kept].sum(), *stored.shape[1:]), dtype)
    if kept.all() and stored.dtype == dtype and result.size:
        stored.read_direct(result, np.s_[: len(result)])
        return result
    step = max(1, _BLOCK_VALUES * len(kept) // max(stored.size, 1))
    filled = 0
    for first, last in pairwise([*range(0, len(kept), step), len(kept)]):
        wanted = np.repeat(kept[first:last], lengths[first:last])
        block = stored[starts[first] : starts[last]][wanted]
        result[filled : filled + len(block)] = block
        filled += len(block)
    return result
