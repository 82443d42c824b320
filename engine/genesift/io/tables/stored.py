"""Formats whose cells have types of their own: spreadsheets and Parquet."""

from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa

from genesift.errors import require_choice
from genesift.io.names import ID_NAME
from genesift.io.streams import parsing
from genesift.io.tables.cells import as_text, tidy_column
from genesift.io.tables.head import HEAD_ROWS, Head, head_of
from genesift.notices import Notices

log = Notices(__name__)


def read_parquet(path: Path) -> pd.DataFrame:
    """The table of a Parquet file, with a stored index as its first columns."""
    with parsing(path, pa.ArrowException, OSError):
        frame = pd.read_parquet(path)
    if frame.index.names != [None]:
        frame = frame.reset_index(allow_duplicates=True)
    elif not frame.index.equals(pd.RangeIndex(len(frame))):
        frame = frame.reset_index(names="index", allow_duplicates=True)
    return tidy_frame(frame)


def tidy_frame(frame: pd.DataFrame) -> pd.DataFrame:
    """A stored frame whose names and text are trimmed and composed, and whose ids are text."""
    frame = frame.set_axis(tidy_names(frame.columns), axis=1)
    for position, (name, kind) in enumerate(frame.dtypes.items()):
        if (is_id := bool(ID_NAME.fullmatch(name))) or kind.kind == "O":
            frame.isetitem(position, tidy_column(frame.iloc[:, position], is_id=is_id))
    return frame


def tidy_names(names: pd.Index) -> pd.Index:
    """Stored names as trimmed, composed text."""
    return names.to_flat_index().astype(str).fillna("").str.strip().str.normalize("NFC")


def sheet_rows(path: Path, sheet: str | None = None) -> list[list[Any]]:
    """The cells of a sheet (by default the first) as Python's values; an empty one is ""."""
    from python_calamine import CalamineError, CalamineWorkbook

    with parsing(path, CalamineError, OSError), CalamineWorkbook.from_path(path) as book:
        if sheet is None:
            sheet = book.sheet_names[0]
            if len(book.sheet_names) > 1:
                log.info("%s: reading sheet %r; choose another with --sheet", path, sheet)
        require_choice("sheet", sheet, book.sheet_names)
        # Calamine knows no merged cells in OpenDocument files.
        tells_merges = path.suffix.lower() != ".ods"
        page = book.get_sheet_by_name(sheet, load_merged_cells=tells_merges)
        rows = page.to_python(skip_empty_area=False)
    # A cell that is merged down several rows, such as their class, counts for each of them.
    for (top, column), (bottom, _) in page.merged_cell_ranges if tells_merges else ():
        for row in rows[top + 1 : bottom + 1]:
            if column < len(row) and row.count("") < len(row):
                row[column] = rows[top][column]
    return rows


def sheet_head(rows: list[list[Any]], skip: int | None = None) -> Head:
    """The head of a sheet with these cells."""
    first = rows[skip:][:HEAD_ROWS]
    # Whether a cell is filled, or a number, shows in the first of a wide sheet's rows.
    first = first[: max(6, 2**13 // max(map(len, first), default=1))]
    return head_of([list(map(as_text, row)) for row in first], "\t", skip)
