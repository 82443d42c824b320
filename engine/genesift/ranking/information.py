"""Mutual information between all pairs of features."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict
from itertools import combinations_with_replacement
from pathlib import Path
from typing import Any

import h5py
import numpy as np
import pandas as pd

from genesift.arrays import as_matrix
from genesift.data.dataset import Dataset
from genesift.device import DeviceChoice, namespace, resolve_device
from genesift.errors import InputError
from genesift.host import entry_point
from genesift.io.files import replacing, require_writable
from genesift.progress import Progress, silent
from genesift.ranking.binning import Binning
from genesift_kernels.device import free_memory, to_host
from genesift_kernels.mutual_info.greedy import information
from genesift_kernels.mutual_info.planes import FixedPoint

FORMAT_VERSION = 1
_TILE = {"cpu": 512, "gpu": 2048}


@entry_point
def mutual_information(
    X: Any,
    *,
    out: Path | str | None = None,
    device: DeviceChoice = "auto",
    threads: int | None = None,
    progress: Progress = silent,
    **binning: Any,
) -> np.ndarray | None:
    """The mutual information of every pair of features, in bits, after binning.

    Parameters
    ----------
    X : Dataset, data frame, array or sparse matrix of shape (n_rows, n_features)
        The values are taken as they are, and must have no gaps.
    out : str or Path, optional
        An HDF5 file that gets the matrix one tile at a time, as the dataset `information`, beside
        the names in `features`.
    device : {"auto", "cpu", "gpu"}
    threads : int, optional
        The most cores to use.
    progress : callable, optional
        As for `ifs`.
    **binning
        `binning`, `width` and `bins`, as for `mrmr`.

    Returns
    -------
    ndarray of shape (n_features, n_features), or None with `out`
        The diagonal holds entropies.
    """
    settings = Binning.of(binning)
    where = resolve_device(device)
    xp = namespace(where)
    matrix, names = (as_matrix(X.values)[0], X.names) if isinstance(X, Dataset) else as_matrix(X)
    n, side = len(names), _TILE[where]
    path = None if out is None else Path(out).expanduser()
    with _in_memory(n) if path is None else _on_disk(path, names, settings) as result:
        planes = settings.planes(matrix, np.arange(matrix.shape[0]), names, xp)
        fixed, columns = FixedPoint.fitting(planes, xp), xp.arange(n, dtype=xp.int64)
        spans = [slice(start, start + side) for start in range(0, n, side)]
        tiles = list(combinations_with_replacement(spans, 2))
        for done, (i, j) in enumerate(tiles, start=1):
            tile = to_host(information(planes, columns[i], planes, columns[j], fixed) / fixed.bit)
            result[i, j], result[j, i] = tile, tile.T
            progress("Mutual information", done, len(tiles))
    return result if out is None else None


def _require_room(n: int, free: int, place: str, remedy: str) -> None:
    if 8 * n * n > free:
        raise InputError(
            f"all pairs of {n:,} features need {8 * n * n / 1e9:,.1f} GB, but {place} has "
            f"{free / 1e9:,.1f} GB free; {remedy}"
        )


@contextmanager
def _in_memory(n: int) -> Iterator[np.ndarray]:
    _require_room(n, free_memory(np), "memory", "pass out= to write them to a file")
    yield np.empty((n, n))


@contextmanager
def _on_disk(path: Path, names: pd.Index, settings: Binning) -> Iterator[h5py.Dataset]:
    require_writable(path)
    n = len(names)
    with replacing(path) as partial:
        free = shutil.disk_usage(partial.parent).free
        _require_room(n, free, f"the disk of {path}", "choose another place")
        with h5py.File(partial, "w") as file:
            file.attrs.update(
                format="genesift mutual information", version=FORMAT_VERSION, **asdict(settings)
            )
            file.create_dataset("features", data=list(map(str, names)), dtype=h5py.string_dtype())
            chunks = (min(n, _TILE["cpu"]),) * 2
            yield file.create_dataset("information", (n, n), np.float64, chunks=chunks)
