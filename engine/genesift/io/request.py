"""Which way round a table is, and how it meets the description of its samples."""

import re
from collections.abc import Collection
from dataclasses import dataclass, replace
from pathlib import Path

import pandas as pd

from genesift.errors import InputError, listing
from genesift.io.content import Source, beside
from genesift.io.expression import counts, layouts
from genesift.io.expression.descriptions import SampleTable
from genesift.io.expression.matrices import read_matrix
from genesift.io.names import ID_NAME, SUMMARY_ROW, trimmed
from genesift.io.tables.frames import RawTable, find_column, require_column, respelt
from genesift.io.tables.head import is_gct
from genesift.options.reading import Layout

_MATRIX_HEADERS = {
    "featureCounts": ["Geneid", "Chr", "Start", "End", "Strand", "Length"],
    "cBioPortal": ["Hugo_Symbol", "Entrez_Gene_Id"],
}


@dataclass(frozen=True)
class Request:
    """What the user asked to be read."""

    path: Path
    layout: Layout
    table: SampleTable | None
    labels: Collection[str]

    def describe(self, names: pd.Index) -> pd.DataFrame:
        """A row for each of these samples that the sample table picks, if there is one."""
        return pd.DataFrame(index=names) if self.table is None else self.table.describe(names)

    def describe_unignored(self, names: pd.Index) -> pd.DataFrame:
        """For samples that are not columns of a table, which `read_page` would have dropped."""
        known = pd.DataFrame(columns=names if self.layout.ignore else None)
        ignored = [require_column(known, name, path=self.path) for name in self.layout.ignore]
        return self.describe(names.drop(ignored))


def from_page(page: RawTable, request: Request) -> Source:
    """A table in a program's own layout, else a matrix if anything says so, else a plain table."""
    path, frame, describe = request.path, page.frame, request.describe
    id_column, labels = request.layout.id_column, request.labels
    if page.head is not None and is_gct(page.head.titles):
        return layouts.read_gct(page, path, describe, labels)
    has_label = find_column(frame, *labels) is not None
    source = layouts.read_plink(frame, path, describe)
    if not has_label:
        source = source or counts.read_counted(page, path, describe, id_column)
        source = source or layouts.read_maxquant(page, path, describe, request.table, id_column)
    if source := source or layouts.read_long(frame, path, describe, labels):
        return source

    first, names = frame.iloc[:0, :6], frame.columns[:6].tolist()
    known = [
        kind for kind, header in _MATRIX_HEADERS.items() if respelt(first, *header) is not None
    ]
    if any(SUMMARY_ROW.fullmatch(str(frame.iat[row, 0])) for row in (0, -1)):
        known.append("counts")
        if all(map(str.isdigit, names[1:])) and re.search(r"\d", names[0]):
            raise InputError(
                "its columns have no names, and samples are never matched by position; "
                "add a header line, or run htseq-count with --with-header"
            )
    if request.layout.features_in_rows or (known and not has_label) or _has_columns(request, frame):
        source = read_matrix(page, path, describe, id_column=id_column, labels=labels)
        scale = "counts" if known[:1] == ["featureCounts"] else None
        return replace(source, format=known[0], scale=scale) if known else source
    return joined(Source(None, pd.DataFrame(), frame, {"data": path}, "table"), request)


def _has_columns(request: Request, frame: pd.DataFrame) -> bool:
    """Whether the sample table describes the frame's columns rather than its rows."""
    if (table := request.table) is None:
        return False
    n_columns = table.count_named(frame.columns[1:])
    are_words = not frame.columns[1:].str.isdigit().any()
    if table.is_positional or (are_words and 2 * n_columns > frame.shape[1]):
        return True
    ids = _row_names(request, frame)
    n_rows = 0 if ids is None else table.count_named(ids)
    if ids is None or n_rows != n_columns:
        return n_rows <= n_columns
    # Entrez ids may equal numbered samples by chance.
    return n_rows == 0 or bool(ids.str.isdigit().all())


def _row_names(request: Request, frame: pd.DataFrame) -> pd.Index | None:
    """The column of distinct ids of which the sample table has most."""
    assert request.table is not None
    chosen = request.layout.id_column and find_column(frame, request.layout.id_column)
    names = [chosen] if chosen else [*filter(ID_NAME.fullmatch, frame.columns), frame.columns[0]]
    distinct = [ids for name in names if (ids := trimmed(frame[name])).is_unique]
    return max(distinct, key=request.table.count_named, default=None)


def joined(source: Source, request: Request) -> Source:
    """A plain table with the sample table's columns beside its own."""
    if request.table is None:
        return source
    if (ids := _row_names(request, source.rows)) is None:
        raise InputError(f"no column names its rows among {listing(source.rows.columns)}")
    described = request.describe(ids)
    own = source.rows.set_axis(ids).loc[described.index]
    added = described.columns.difference(own.columns, sort=False)
    return replace(source, rows=beside(own, described).reset_index(drop=True), described=(*added,))
