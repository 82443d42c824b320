"""Tables with features in rows: which columns name or describe them, and which are samples."""

import re
from collections.abc import Collection
from pathlib import Path

import numpy as np
import pandas as pd

from genesift.errors import InputError, listing
from genesift.io.content import Describe, Source, beside
from genesift.io.genes.labels import counts_rows, likeliest_gene_column, may_be_values
from genesift.io.names import ID_NAME, report_dates, trimmed
from genesift.io.tables.cells import as_numbers, as_text, typed_frame
from genesift.io.tables.columns import number_like
from genesift.io.tables.frames import RawTable, require_column
from genesift.notices import Notices

log = Notices(__name__)

GENE_DETAILS = re.compile(
    r"(?i)(?:(?:gene|transcript|eff|effective)[ _.]?)?"
    r"(?:chr|chrom|chromosome|start|end|strand|length)(?:[ _.]?(?:position|name))?"
)
"""Columns of numbers that describe a gene."""

_SAMPLED_ROWS = 200


def read_matrix(
    page: RawTable,
    path: Path,
    describe: Describe,
    *,
    id_column: str | None = None,
    labels: Collection[str] = (),
    samples: list[str] | None = None,
) -> Source:
    """Turn a table with a row for each feature into samples × features.

    Parameters
    ----------
    page : RawTable
        The table, as read from `path`.
    describe : callable
        Picks and describes the samples.
    id_column : str, optional
        The column that names the features, if the user or the format says.
    labels : collection of str
        Rows that describe the samples even if they hold numbers. Rows of text always do.
    samples : list of str, optional
        The columns that are samples, if the format says; otherwise those that hold numbers.
    """
    frame = page.frame
    if samples is None:
        samples = [name for name, kind in frame.dtypes.items() if _is_sample(frame, name, kind)]
    if id_column is None:
        key = _id_column(frame, set(samples))
    else:
        key = require_column(frame, id_column, path=path)
    samples = [name for name in samples if name != key]
    if not samples:
        raise InputError(f"has no column of numbers among [{listing(frame.columns)}]")
    features = frame.drop(columns=[key, *samples])
    ids = trimmed(frame[key])
    report_dates(ids, path)
    # cBioPortal leaves out the symbol of some genes that have an Entrez id.
    for name in filter(ID_NAME.fullmatch, features.columns) if (ids == "").any() else ():
        ids = ids.where(ids != "", trimmed(features[name]))
    rows = describe(pd.Index(samples, name="sample"))
    cells = frame[rows.index].set_axis(ids)

    values, is_word = _numbers(cells, page.decimal)
    is_note = ids.str.lower().isin([name.lower() for name in labels])
    is_note |= ids.isin([name for name in ids[:20] if _names_samples(name)])
    if is_word is not None:
        wordy = np.flatnonzero(is_word.sum(axis=0) > np.maximum(np.isfinite(values).sum(axis=0), 1))
        # 1,234,567 and 12% are faults in numbers, not descriptions.
        is_note[wordy] |= ~number_like(cells.iloc[wordy, 0]).to_numpy(bool)
        _require_numbers(cells, is_word & ~is_note)
    if is_note.any():
        log.info(f"{path}: the rows {listing(ids[is_note])} describe the samples")
        notes = cells[is_note].map(as_text).T
        notes = notes.loc[:, ~notes.columns.duplicated()].astype(str)
        rows = beside(rows, typed_frame(notes, page.decimal, notes.columns.tolist()))
        values, features, ids = values[:, ~is_note], features[~is_note], ids[~is_note]
    values = np.require(values, requirements=["C", "W"])
    return Source(values, features.set_axis(ids.rename("feature")), rows, {"data": path}, "matrix")


def _names_samples(row: str) -> bool:
    """A row such as `patient_id` describes the samples, but PID and SID may be genes."""
    return bool(ID_NAME.fullmatch(row)) and not (row.isupper() and row.isalpha())


def _is_sample(frame: pd.DataFrame, name: str, kind: np.dtype) -> bool:
    if GENE_DETAILS.fullmatch(name) or ID_NAME.fullmatch(name):
        return False
    if kind.kind != "O":
        return kind.kind in "iuf"
    cells = frame[name].dropna()
    return number_like(cells[:: 1 + len(cells) // _SAMPLED_ROWS]).mean() >= 0.5


def _id_column(frame: pd.DataFrame, samples: set[str]) -> str:
    """The first column, unless it numbers or describes the rows and another one names them."""
    first = frame.iloc[:, 0]
    others = [name for name in frame.columns[1:] if name not in samples]
    others = [n for n in others if frame[n].dtype.kind == "O" and not GENE_DETAILS.fullmatch(n)]
    if frame.columns[1:2].isin(others).any() and counts_rows(first):
        return _id_column(frame.iloc[:, 1:], samples)
    if may_be_values(first):
        return likeliest_gene_column(frame)
    if not others or (own := _distinct_words(first)) >= 0.9 * first.count():
        return frame.columns[0]
    counts = {name: _distinct_words(frame[name]) for name in others}
    if own >= 0.9 * max(counts.values()):
        return frame.columns[0]
    chosen = next(name for name, n in counts.items() if n >= 0.9 * max(counts.values()))
    log.info(f"column {chosen!r} names the features; choose another with --id-column")
    return chosen


def _distinct_words(column: pd.Series) -> int:
    """Ids are distinct, and unlike descriptions they hold no spaces."""
    distinct = trimmed(column.dropna().unique())
    return int((~distinct.str.contains(" ", regex=False)).sum())


def _numbers(cells: pd.DataFrame, decimal: str) -> tuple[np.ndarray, np.ndarray | None]:
    """Samples × features, and where words stand in place of numbers if any column is text."""
    kinds = cells.dtypes.tolist()
    if all(kind.kind in "biuf" for kind in kinds):
        is_single = all(kind == np.float32 for kind in kinds)
        return cells.to_numpy(np.float32 if is_single else np.float64).T, None
    values, is_word = np.empty(cells.shape[::-1]), np.zeros(cells.shape[::-1], bool)
    for sample, (_, column) in enumerate(cells.items()):
        if column.dtype.kind in "biuf":
            values[sample] = column.to_numpy(np.float64)
        else:
            values[sample], is_word[sample] = as_numbers(column, decimal)
    return values, is_word


def _require_numbers(cells: pd.DataFrame, is_word: np.ndarray) -> None:
    faults = [
        f"row {cells.index[row]}, column {cells.columns[sample]!r} holds the text "
        f"{cells.iat[row, sample]!r}"
        for sample in np.flatnonzero(is_word.any(axis=1))[:5]
        for row in [is_word[sample].argmax()]
    ]
    if faults:
        rest = is_word.sum() - len(faults)
        more = f", as do {rest:,} more cells" if rest else ""
        raise InputError(
            f"{'; '.join(faults)}{more}, but a plain number is needed; "
            "correct it, check --decimal, or drop the column with --ignore"
        )
