"""The one way in: any file or folder of samples, read with no decision about what it means."""

from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from genesift.arrays import Matrix
from genesift.errors import InputError
from genesift.io.expression.geo import is_series_matrix
from genesift.io.expression.matrices import read_expression
from genesift.io.streams import blaming
from genesift.io.tables.frames import read_frame
from genesift.options.reading import AUTOMATIC, Layout


@dataclass(frozen=True)
class Source:
    """What a file holds, and what its format's specification says about it."""

    values: Matrix | None
    """Samples × features, dense or CSR, with NaN for gaps. None for a plain table."""
    features: pd.DataFrame
    """A row for each column of `values`, indexed by id as text; ids may repeat."""
    rows: pd.DataFrame
    """A row for each sample, indexed by its name; of a plain table, every column as read."""
    files: dict[str, Path]
    """Every file that was read, by its role."""
    format: str
    """The format's name, for users."""
    record: dict[str, Any] = field(default_factory=dict)
    """What `encode` noted about the file."""
    label: str | None = None
    """The column of `rows` that holds the classes, if the format says."""
    positive: str | None = None
    """The class of the cases, if the format says."""
    groups: str | None = None
    """The column of `rows` that joins related samples, if the format says."""
    scale: str | None = None
    """What the values are, if the format says: "counts" (maybe estimated), "linear" or "none"."""


def read_source(
    path: Path,
    *,
    samples: Path | None = None,
    clinical: Path | None = None,
    layer: str | None = None,
    layout: Layout = AUTOMATIC,
    keep_rows: Callable[[pd.DataFrame], np.ndarray] | None = None,
) -> Source:
    """Read a table, a matrix with its samples, an `.h5ad` file or a folder."""
    path = Path(path)
    if path.suffix.lower() == ".h5ad":
        from genesift.io.h5ad import read_axes, read_record, read_values

        rows, features = read_axes(path)
        kept = np.ones(len(rows), bool) if keep_rows is None else np.asarray(keep_rows(rows))
        values = read_values(path, kept)
        return Source(values, features, rows[kept], {"data": path}, "AnnData", read_record(path))
    if layer is not None:
        raise InputError(f"{path}: has no layers; --layer applies to .h5ad files")
    if samples is not None or path.is_dir() or is_series_matrix(path):
        read = read_expression(path, samples, clinical=clinical, layout=layout)
        values = np.array(read.values.to_numpy().T, order="C")
        return Source(values, read.values.iloc[:, :0], read.samples, read.files, "matrix")
    with blaming(path):
        rows = read_frame(path, layout)
    return Source(None, pd.DataFrame(), rows, {"data": path}, "table")
