"""From a table to a ranking file, and from a ranking file back to column positions."""

import logging
import re
from pathlib import Path

import numpy as np
import pandas as pd

from genesift.arrays import as_labels
from genesift.device import DeviceChoice, resolve_device
from genesift.errors import InputError, listing, require_at_least
from genesift.io.files import require_writable
from genesift.io.frames import (
    AUTOMATIC,
    ID_NAME,
    Layout,
    find_column,
    read_frame,
    require_column,
    write_tsv,
)
from genesift.io.streams import blaming, require_distinct
from genesift.io.tables import read_table
from genesift.progress import Progress, silent
from genesift.ranking.mrmr import Mrmr
from genesift.ranking.result import Ranking

log = logging.getLogger(__name__)


def rank_table(
    path: Path,
    out: Path,
    ranker: Mrmr,
    *,
    top: int | None = None,
    label: str | None = None,
    layout: Layout = AUTOMATIC,
    device: DeviceChoice = "auto",
    progress: Progress = silent,
) -> Ranking:
    """Rank the features of the table at `path` on all its rows, and write them to `out`."""
    require_at_least(1, top=top)
    require_writable(out)
    require_distinct(out, [path])
    where = resolve_device(device)
    table = read_table(path, label=label, layout=layout)
    n_rows, names = len(table.rows), table.features.index
    with blaming(path):
        labels = as_labels(table.rows[table.label], n_rows)
        ranking = ranker.rank(
            table.values, labels.codes, top=top, device=where, progress=progress, names=names
        )
        ranking.review(top)
    write_tsv(ranking.to_frame(), out)
    log.info(
        f"{out}: ranked {len(ranking.order):,} of {len(names):,} features on the {where.upper()}, "
        f"from {n_rows:,} rows in {len(labels.classes):,} classes"
    )
    return ranking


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
