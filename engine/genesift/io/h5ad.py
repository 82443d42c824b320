"""AnnData files: reading the rows that are needed without a second copy, and writing scores."""

import json
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import pairwise
from pathlib import Path
from typing import Any

import anndata
import h5py
import numpy as np
import pandas as pd
from anndata.io import read_elem
from scipy import sparse

from genesift.arrays import Matrix
from genesift.errors import InputError, listing
from genesift.host import ignoring
from genesift.io.content import Describe, Source, beside
from genesift.io.files import replacing
from genesift.io.names import is_among, trimmed
from genesift.io.streams import parsing
from genesift.io.tables.frames import require_column
from genesift.io.tables.stored import tidy_frame, tidy_names
from genesift.options.reading import AUTOMATIC, Layout

FORMAT = 1
_BLOCK_VALUES = 2**22


def write_h5ad(
    path: Path,
    values: Matrix,
    rows: pd.DataFrame,
    features: pd.DataFrame,
    record: dict[str, Any],
    network: Matrix | None = None,
) -> None:
    """Store a matrix uncompressed, with `record` as JSON text in `uns["genesift"]`.

    A `network`, rows × rows, goes into `obsp["network"]`.
    """
    notes = {"genesift": json.dumps({"format": FORMAT, **record}, default=str)}
    with replacing(path) as partial:
        data = anndata.AnnData(values, obs=_storable(rows), var=_storable(features), uns=notes)
        if network is not None:
            data.obsp["network"] = network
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
    with parsing(path, OSError), h5py.File(path) as file:
        if not ("obs" in file and "var" in file):
            raise InputError("has no obs and var tables, so it is no AnnData file")
        yield file


def read_record(path: Path) -> dict[str, Any]:
    """What `encode` noted about a file: settings, inputs and losses. Empty for other files."""
    with _opened(Path(path)) as file, parsing(Path(path), ValueError, KeyError, TypeError):
        if "uns/genesift" not in file:
            return {}
        record = json.loads(str(read_elem(file["uns/genesift"])))
        if record["format"] > FORMAT:
            raise InputError(f"is in format {record['format']}, which needs a newer genesift")
        return record


def read_h5ad(
    path: Path,
    layer: str | None = None,
    layout: Layout = AUTOMATIC,
    describe: Describe | None = None,
    keep_rows: Callable[[pd.DataFrame], np.ndarray] | None = None,
) -> Source:
    """Read one matrix of an AnnData file. A sparse one stays sparse.

    Parameters
    ----------
    path : Path
        The file.
    layer : str, optional
        A layer to read in place of `X`; "raw" is `.raw`, unless a layer is called so.
    layout : Layout
        `id_column` is a column of `obs`, and `ignore` names such columns, features or samples.
    describe : callable, optional
        Picks the samples, and describes them further.
    keep_rows : callable, optional
        From the samples' description to a mask of those to load.
    """
    record = read_record(path)
    with _opened(path) as file:
        with parsing(path, ValueError, KeyError, TypeError):
            *axes, stored = _parts(file, path, layer)
        rows, features = (tidy_frame(axis.set_axis(tidy_names(axis.index))) for axis in axes)
        if layout.id_column is not None:
            rows.index = trimmed(rows[require_column(rows, layout.id_column, path=path)])
        names = [features.index, rows.index] if layout.ignore else []
        known = pd.DataFrame(columns=rows.columns.append(names))
        ignored = [require_column(known, name, path=path) for name in layout.ignore]
        is_wanted = ~features.index.isin(ignored)
        kept = ~rows.index.isin(set(ignored) - {*features.index, *rows.columns} if ignored else [])
        rows = rows[kept].drop(columns=ignored, errors="ignore")
        if describe is not None:
            described = describe(rows.index)
            kept[kept] = is_among(rows.index, described.index)
            rows = beside(described, rows.loc[described.index])
        if keep_rows is not None:
            kept[kept] = chosen = np.asarray(keep_rows(rows))
            rows = rows[chosen]
        with parsing(path, ValueError, KeyError, TypeError, IndexError):
            values = _read_values(stored, kept)
            has_network = "positives" in record and "obsp/network" in file
            network = _read_values(file["obsp/network"], kept)[:, kept] if has_network else None
        if values.shape != (len(rows), len(features)):
            raise InputError(f"its matrix, of shape {values.shape}, does not fit obs and var")
    if not is_wanted.all():
        features, values = features[is_wanted], values[:, is_wanted]
    return Source(values, features, rows, {"data": path}, "AnnData", record, network=network)


def _parts(file: h5py.File, path: Path, layer: str | None) -> tuple[Any, Any, Any]:
    """The tables of the rows and the features, and the matrix: still in the file, if it can be."""
    if file.attrs.get("encoding-type") != "anndata":
        # The layouts from before anndata 0.8 are read only by its reader of whole files.
        with ignoring():
            data: Any = anndata.read_h5ad(path)
        matrices: dict[Any, Any] = {
            None: data.X,
            **({"raw": data.raw.X} if data.raw else {}),
            **data.layers,
        }
        _require_layer(layer, matrices)
        is_raw = layer == "raw" and layer not in data.layers
        return data.obs, (data.raw if is_raw else data).var, matrices[layer]
    layers = dict(file.get("layers", {}))
    matrices = {None: file.get("X"), "raw": file.get("raw/X"), **layers}
    _require_layer(layer, matrices)
    is_raw = layer == "raw" and layer not in layers
    return read_elem(file["obs"]), read_elem(file["raw/var" if is_raw else "var"]), matrices[layer]


def _require_layer(layer: str | None, matrices: dict[str | None, Any]) -> None:
    names = [name for name, matrix in matrices.items() if name and matrix is not None]
    if matrices.get(layer) is None:
        cause = "has no matrix X" if layer is None else f"has no layer {layer!r}"
        raise InputError(f"{cause}; --layer can be {listing(names)}" if names else cause)


def _read_values(stored: Any, kept: np.ndarray) -> Matrix:
    if isinstance(stored, h5py.Dataset):
        return _read_rows(stored, np.arange(len(kept) + 1), kept, _float_type(stored))
    if isinstance(stored, np.ndarray):
        return np.array(stored[kept], _float_type(stored), order="C")
    if isinstance(stored, h5py.Group) and stored.attrs["encoding-type"] == "csr_matrix":
        matrix = _read_csr(stored, kept)
    else:
        whole: Any = read_elem(stored) if isinstance(stored, h5py.Group) else stored
        whole.check_format()
        matrix = sparse.csr_array(whole if kept.all() else whole[kept], dtype=_float_type(whole))
    # Compiled code trusts these indices.
    matrix.check_format()
    matrix.sum_duplicates()
    return matrix


def _float_type(stored: Any) -> type:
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
