"""A ranking that users bring: a table of features, or a plain list."""

import re
from pathlib import Path

import numpy as np
import pandas as pd

from genesift.errors import InputError, listing
from genesift.io.names import ID_NAME
from genesift.io.streams import blaming
from genesift.io.tables.frames import find_column, read_frame, require_column
from genesift.options.reading import Layout


def read_ranking(path: Path, names: pd.Index) -> np.ndarray:
    """Positions in `names`, best first, from a table with a `feature` column or a plain list."""
    known = pd.Index(names).astype(str)
    with blaming(path):
        listed = _listed_features(path, known)
        if listed.empty or listed.hasnans:
            raise InputError("lists no features" if listed.empty else "a row names no feature")
        if listed.has_duplicates:
            raise InputError(f"repeated features: {listing(listed[listed.duplicated()].unique())}")
        order = known.get_indexer(listed)
        if (order < 0).any():
            raise InputError(
                f"features that the table lacks: {listing(listed[order < 0])}; "
                f"the table has {listing(known)}"
            )
    return order.astype(np.int64)


def _listed_features(path: Path, known: pd.Index) -> pd.Index:
    # In a plain list, commas and spaces belong to the names.
    cells = read_frame(path, Layout(separator="tab", decimal="."), header=False)
    first = "\t".join(map(str, cells.iloc[0]))
    if first not in known and "feature" in re.split(r"\W+", first.casefold()):
        return _feature_column(path)
    if cells.shape[1] > 1:
        raise InputError("a column called 'feature' is needed, or one feature on each line")
    listed = pd.Index(cells.iloc[:, 0].dropna().astype(str))
    return listed[1:] if first not in known and ID_NAME.fullmatch(first) else listed


def _feature_column(path: Path) -> pd.Index:
    frame = read_frame(path)
    # A spreadsheet may have sorted the rows by another column.
    if (rank := find_column(frame, "rank")) is not None:
        if frame[rank].dtype.kind not in "iuf" or frame[rank].hasnans:
            raise InputError(f"column {rank!r} must hold a number in every row")
        frame = frame.sort_values(rank, kind="stable")
    return pd.Index(frame[require_column(frame, "feature", path=path)].map(str, na_action="ignore"))
