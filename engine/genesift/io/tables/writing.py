"""Writing a table in the format that its name promises."""

import io
import re
import zipfile
from pathlib import Path
from typing import Any

import pandas as pd

from genesift.errors import InputError
from genesift.io.files import replacing, require_writable
from genesift.io.streams import CODECS, inner_suffix
from genesift.io.tables.cells import FORMULA

_BINARY = (".xlsx", ".parquet", ".pq")
_NOT_WRITTEN = (".xls", ".xlsm", ".xlsb", ".ods", ".h5ad", ".h5", ".feather", ".rds", ".json")
_SHEET_ROWS, _SHEET_COLUMNS = 2**20, 2**14
_NEEDS_APOSTROPHE = re.compile(rf"(?!-\d+(?:\.\d+)?\Z)\s*{FORMULA}")


def require_table_name(path: Path) -> None:
    """Fail now, not after the work, if `write_table` could not write to `path`."""
    require_writable(path)
    kind = inner_suffix(path)
    if kind in _NOT_WRITTEN or (kind in _BINARY and kind != path.suffix.lower()):
        raise InputError(
            f"{path}: tables are written as .tsv or .csv (compressed or not), .xlsx or .parquet"
        )


def write_table(frame: pd.DataFrame, path: Path) -> None:
    """Write a table whole or not at all.

    Parameters
    ----------
    frame : DataFrame
        Its columns are written, but not its index.
    path : Path
        `.csv`, `.xlsx` and `.parquet` give those formats, and any other name tab-separated text.
        Text is compressed if the name says so. There, a cell that a spreadsheet would run as a
        formula gets a leading apostrophe, which `read_frame` takes off again.
    """
    path = Path(path)
    require_table_name(path)
    kind, packing = inner_suffix(path), path.suffix.lower()
    separator = "," if kind == ".csv" else "\t"
    with replacing(path) as partial:
        if kind == ".xlsx":
            partial.write_bytes(_as_workbook(frame, path))
        elif kind in _BINARY:
            frame.rename(columns=str).to_parquet(partial, index=False)
        elif packing == ".zip":
            with zipfile.ZipFile(partial, "w", zipfile.ZIP_DEFLATED) as archive:
                archive.writestr(path.stem, _as_text(frame, separator))
        else:
            text = _as_text(frame, separator)
            partial.write_bytes(CODECS[packing].compress(text) if packing in CODECS else text)


def _as_workbook(frame: pd.DataFrame, path: Path) -> bytes:
    if len(frame) >= _SHEET_ROWS or frame.shape[1] > _SHEET_COLUMNS:
        raise InputError(f"{path}: {frame.shape} cells do not fit a sheet; use .tsv or .parquet")
    saved = io.BytesIO()
    with pd.ExcelWriter(saved, engine="xlsxwriter") as book:
        sheet = book.book.add_worksheet("Sheet1")
        # Left alone, the library makes formulas and links of text that looks like them.
        sheet.add_write_handler(str, _write_text)
        frame.to_excel(book, index=False)
    return saved.getvalue()


def _write_text(sheet: Any, row: int, column: int, text: str, *style: object) -> int | None:
    return sheet.write_string(row, column, text, *style) if text else None


def _as_text(frame: pd.DataFrame, separator: str) -> bytes:
    safe = frame.rename(columns=_defused)
    for column, kind in safe.dtypes.items():
        if not pd.api.types.is_numeric_dtype(kind):
            safe[column] = safe[column].map(_defused)
    return safe.to_csv(sep=separator, index=False, lineterminator="\n").encode()


def _defused(cell: object) -> object:
    return f"'{cell}" if isinstance(cell, str) and _NEEDS_APOSTROPHE.match(cell) else cell
