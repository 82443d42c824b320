"""Tables that describe samples, and matching them by name to the columns of a matrix."""

import logging
import re
from pathlib import Path

import numpy as np
import pandas as pd

from genesift.errors import InputError, listing, unknown
from genesift.io.expression.counts import short_name
from genesift.io.expression.geo import is_series_matrix, read_series_samples
from genesift.io.tables.columns import as_classes, require_one_spelling
from genesift.io.tables.frames import read_frame
from genesift.options.reading import AUTOMATIC, Layout

log = logging.getLogger(__name__)

_NO_VALUE = ["--", "'--", "not reported", "unknown"]
_PATIENT_COLUMN = re.compile(r"(patient|case|donor|subject|participant)(_(submitter_)?id)?")
_TCGA_PATIENT = r"^(TCGA[-.]\w{2}[-.]\w{4})\b"


def read_samples(path: Path, layout: Layout = AUTOMATIC) -> pd.DataFrame:
    """A row for each sample, from a table or a GEO series matrix."""
    return read_series_samples(path) if is_series_matrix(path) else read_frame(path, layout)


def match_samples(table: pd.DataFrame, names: pd.Index) -> pd.DataFrame:
    """The rows of `table` for these samples, in their order and indexed by them.

    Names are sought in the index and in every column. Where they are not found as they are, paths
    and file endings are left out, and R's dots stand for any punctuation; failing that, letter
    case does not count.
    """
    names = names.astype(str)
    if names.has_duplicates:
        raise InputError(f"repeated sample names: {listing(names[names.duplicated()].unique())}")
    columns = sorted(table.columns, key=lambda name: not snake_case(name).startswith("sample"))
    candidates = [pd.Index(table[name]).astype(str) for name in columns]
    if not isinstance(table.index, pd.RangeIndex):
        candidates.insert(0, table.index.astype(str))
    attempts = [(ids, names) for ids in candidates]
    for simplified in (_loose, lambda name: _loose(name).casefold()):
        if (loose := names.map(simplified)).is_unique:
            attempts += [(ids.map(simplified), loose) for ids in candidates]
    ids, wanted = max(attempts, key=lambda attempt: attempt[1].isin(attempt[0]).sum())
    if (missing := ~wanted.isin(ids)).any():
        raise InputError(
            f"the sample table lacks {missing.sum():,} of {len(names):,} samples: "
            f"{listing(names[missing])}; it has {listing(ids, most=3)}. "
            "Add them, or drop the columns with --ignore"
        )
    rows = table.set_axis(ids)[ids.isin(wanted)]
    rows = rows[~(rows.duplicated() & rows.index.duplicated())]
    if rows.index.has_duplicates:
        repeated = rows.index[rows.index.duplicated()].unique()
        raise InputError(f"the sample table has differing rows for {listing(repeated)}")
    if n_unused := np.count_nonzero(~ids.isin(wanted)):
        log.info(f"{n_unused:,} rows of the sample table have no expression values")
    return rows.loc[wanted].set_axis(names.rename("sample"))


def _loose(name: object) -> str:
    return re.sub(r"\W", ".", re.sub(r"^X(?=\d)", "", short_name(str(name))))


def snake_case(name: object) -> str:
    return re.sub(r"[\W_]+", "_", str(name).strip().casefold())


def sample_column(samples: pd.DataFrame, name: str) -> pd.Series:
    """A column as text, missing where it says that nothing is known.

    Letter case, spaces and underscores in `name` do not count.
    """
    if samples.columns.empty:
        raise InputError(f"column {name!r} needs a table of the samples; pass it with --samples")
    alike = [column for column in samples if snake_case(column) == snake_case(name)]
    if not alike:
        raise InputError(unknown("sample column", name, samples.columns))
    values = samples[name if name in alike else alike[0]]
    values = as_classes(values.mask(values.astype(str).str.casefold().isin(_NO_VALUE))).dropna()
    return values.astype(str).reindex(samples.index)


def class_column(samples: pd.DataFrame, name: str) -> pd.Series:
    """As `sample_column`, but a class that is spelt in two ways is an error."""
    classes = sample_column(samples, name)
    require_one_spelling(classes.dropna())
    return classes


def patients(samples: pd.DataFrame, column: str | None = None) -> pd.Series | None:
    """Each sample's patient: from `column`, else a patient or case column, else TCGA barcodes."""
    if column is None:
        named = (name for name in samples if _PATIENT_COLUMN.fullmatch(snake_case(name)))
        # A column called `case` with two values tells cases from controls.
        column = next((name for name in named if samples[name].nunique() > 2), None)
    if column is not None:
        found = sample_column(samples, column)
        if found.hasnans:
            blank = listing(found.index[found.isna()])
            raise InputError(f"column {found.name!r} groups the samples, but is empty for {blank}")
        return found
    names = samples.index.to_series()
    barcodes = names.str.extract(_TCGA_PATIENT, expand=False)
    return barcodes.fillna(names).rename("TCGA barcode") if barcodes.notna().any() else None
