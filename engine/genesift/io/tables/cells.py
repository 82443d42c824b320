"""The rules for a cell, which are the same in every format: what is text, a number or missing."""

import math
import unicodedata
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow import compute as pc

from genesift.io.names import MISSING

FORMULA = r"'*[=+\-@]"
"""How text starts that a spreadsheet would run. It is saved behind an apostrophe."""

NO_VALUE = [
    *("", "[Not Available]", "[Not Applicable]", "[Not Evaluated]", "[Not Reported]"),
    *("[Unknown]", "[Pending]", "[Discrepancy]", "[Completed]"),
]
"""What is missing even in a column of text: an empty cell, and TCGA's and cBioPortal's codes."""

ZERO_LED = r"^0\d+$"
"""Digits that a number would not give back, as in the id 0101."""

_PLAIN_NUMBER = r"(?i)^[-+]?(?:(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?|inf|infinity)$"


def tidy(cells: Any) -> Any:
    """An Arrow column as trimmed text, null where it has no value."""
    cells = pc.utf8_trim_whitespace(cells.cast(pa.string()))
    if pc.any(pc.starts_with(cells, "'")).as_py():
        cells = pc.replace_substring_regex(cells, f"^'({FORMULA})", r"\1")
    return _without(cells, NO_VALUE)


def _without(cells: Any, spellings: list[str]) -> Any:
    return pc.if_else(pc.is_in(cells, pa.array(spellings)), None, cells)


def _pointed(cells: Any, decimal: str) -> Any:
    """With decimal points and with nulls. Among decimal commas, a point makes no number."""
    cells = _without(cells, MISSING)
    if decimal == ",":
        return pc.replace_substring(pc.replace_substring(cells, ".", "?"), ",", ".")
    return cells


def typed(cells: Any, decimal: str = ".", *, is_label: bool = False) -> Any:
    """An Arrow column of `tidy` text as numbers or truth values, if all its cells are such.

    Labels become only whole numbers, since the classes 1.1 and 1.10 differ.
    """
    plain = _pointed(cells, decimal)
    if plain.null_count == len(plain):
        return plain.cast(pa.float64())
    if is_label and pc.all(pc.match_substring_regex(plain, r"^-?\d{1,15}(\.0+)?$")).as_py():
        return typed(cells, decimal)
    if not (is_label or pc.any(pc.match_substring_regex(plain, ZERO_LED)).as_py()):
        for kind in (pa.int64(), pa.float64()):
            with suppress(pa.ArrowInvalid):
                return plain.cast(kind)
    if pc.all(pc.match_substring_regex(plain, "^(?i:true|false)$")).as_py():
        return plain.cast(pa.bool_())
    return cells


def typed_frame(frame: pd.DataFrame, decimal: str, labels: Sequence[str] = ()) -> pd.DataFrame:
    """A frame of text with each column `typed`."""
    columns = [
        typed(tidy(pa.array(cells, from_pandas=True)), decimal, is_label=name in labels)
        for name, cells in frame.items()
    ]
    return as_frame(columns).set_axis(frame.columns, axis=1).set_axis(frame.index)


def as_frame(columns: Sequence[Any]) -> pd.DataFrame:
    """Arrow columns as a frame, whose column names mean nothing."""
    return pa.table(columns, names=list(map(str, range(len(columns))))).to_pandas()


def as_text(cell: object) -> str:
    """A spreadsheet's cell as it is shown: 7157 is no 7157.0."""
    if isinstance(cell, float):
        return "" if math.isnan(cell) else str(int(cell) if cell.is_integer() else cell)
    return "" if cell is None else unicodedata.normalize("NFC", str(cell))


def from_values(cells: Sequence[Any], decimal: str, *, is_id: bool, is_label: bool = False) -> Any:
    """An Arrow column from Python's values. Numbers stay the numbers that they are."""
    filled = [math.nan if cell == "" else cell for cell in cells] if "" in cells else cells
    if not is_id and set(map(type, filled)) <= {int, float}:
        numbers = np.array(filled, np.float64)
        is_whole = (numbers == np.trunc(numbers.clip(-1e15, 1e15))).all()
        return pa.array(numbers.astype(np.int64) if is_whole else numbers)
    text = tidy(pa.array(list(map(as_text, cells)), pa.string()))
    # Only cells that were saved as text can have a decimal comma.
    mark = decimal if pc.any(pc.match_substring(text, ",")).as_py() else "."
    return text if is_id else typed(text, mark, is_label=is_label)


def tidy_column(column: pd.Series, *, is_id: bool = False) -> pd.Series:
    """A stored column whose text is trimmed and composed. Ids become text; other types stay."""
    kinds = column.cat.categories if column.dtype == "category" else column
    kind = pd.api.types.infer_dtype(kinds)
    if not (kind == "string" or (is_id and kind in ("integer", "floating"))):
        return column
    codes, distinct = pd.factorize(column)
    text = tidy(pa.array(list(map(as_text, distinct.tolist())), pa.string()))
    return text.take(pa.array(codes, mask=codes < 0)).to_pandas().set_axis(column.index)


def as_numbers(column: pd.Series, decimal: str) -> tuple[np.ndarray, np.ndarray]:
    """The numbers in a column of text, with NaN for the rest, and where it holds other words."""
    plain = _pointed(pa.array(column.astype(str), pa.string(), from_pandas=True), decimal)
    is_word = pc.invert(pc.match_substring_regex(plain, _PLAIN_NUMBER)).fill_null(False)
    return np.asarray(pc.if_else(is_word, None, plain).cast(pa.float64())), np.asarray(is_word)
