"""Parsing the rows of delimited text, with Arrow."""

import csv
import io
import re
from collections.abc import Iterable
from contextlib import suppress
from itertools import islice

import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow import compute as pc
from pyarrow import csv as arrow_csv

from genesift.errors import InputError, listing
from genesift.io.names import MISSING
from genesift.io.tables.cells import NO_VALUE, ZERO_LED, as_frame, tidy, typed
from genesift.io.tables.head import NUMBER, Head, count_filled
from genesift.io.tables.wide import read_run


def parse(
    data: bytes, head: Head, skip: int, width: int, decimal: str, ids: set[int], labels: set[int]
) -> pd.DataFrame:
    """The rows of a table.

    Parameters
    ----------
    data : bytes
        The whole text, which starts as `head` says.
    skip : int
        The number of lines above the first row of values.
    width : int
        The number of cells in each row.
    decimal : str
        The decimal mark.
    ids, labels : set of int
        Columns that stay text, and those that do unless they hold whole numbers.

    Returns
    -------
    DataFrame
        Text is trimmed, and missing where it is empty. The columns' names mean nothing.
    """
    rows = [row for row in head.rows[1:] if len(row) == width]
    offset = sum(map(len, islice(io.BytesIO(data), skip)))
    run = read_run(data, offset, head.separator, decimal, rows[0], ids | labels) if rows else None
    try:
        if run is None:
            return _to_frame(data[offset:], head.separator, width, decimal, ids, labels, rows)
        lost = run.values.shape[1] - 1
        ids, labels = ({n if n < run.start else n - lost for n in old} for old in (ids, labels))
        rest = _to_frame(run.rest, head.separator, width - lost, decimal, ids, labels, [])
    except pa.ArrowInvalid as error:
        cause = _misfit(data, skip, head.separator, width) or f"cannot be parsed ({error})"
        raise InputError(
            f"{cause}; the file may be cut short, or need --separator or --skip-rows"
        ) from None
    before, after = rest.iloc[:, : run.start], rest.iloc[:, run.start + 1 :]
    return pd.concat([before, pd.DataFrame(run.values, copy=False), after], axis=1)


def _misfit(data: bytes, skip: int, separator: str, width: int) -> str | None:
    """Name the first line with too few or too many cells. Arrow's threads count no lines."""
    lines = map(bytes.decode, islice(io.BytesIO(data), skip, None))
    reader = csv.reader(lines, delimiter=separator)
    with suppress(csv.Error):
        for row in reader:
            if len(row) != width and count_filled(row):
                return (
                    f"line {skip + reader.line_num:,} ({listing(row[:3])}) does not fit the "
                    f"header: {width:,} cells are expected, but it has {len(row):,}"
                )
    return None


def _to_frame(
    body: bytes,
    separator: str,
    width: int,
    decimal: str,
    ids: set[int],
    labels: set[int],
    rows: list[list[str]],
) -> pd.DataFrame:
    mark = separator.encode()
    if body.startswith((mark, b" ")) or re.search(rb"\n[ %b]" % re.escape(mark), body):
        body = re.sub(rb"(?m)^[ \t%b]+$" % re.escape(mark), b"", body)
    if not body or body.isspace():
        raise InputError("has a header but no rows")
    if re.match(rb'[\n%b]"[^"]*\n.' % re.escape(mark), _last_quote(body)):
        raise InputError("has a quotation mark that is never closed")

    def read(text: Iterable[int], fractional: Iterable[int] = ()) -> list[pa.ChunkedArray]:
        types = dict.fromkeys(fractional, pa.float64()) | dict.fromkeys(text, pa.string())
        return _read_csv(body, separator, width, decimal, types).columns

    try:
        # Arrow tries eight types before float64 on each column, which is slow if there are many.
        columns = read(ids | labels, _fractional(rows, decimal))
    except pa.ArrowInvalid:
        columns = read(ids | labels)
    whole = [n for n, cells in enumerate(columns) if cells.type == pa.int64()]
    if whole and _has_zero_led(body, mark):
        as_written = read(range(width))
        for n in whole:
            if pc.any(pc.match_substring_regex(text := tidy(as_written[n]), ZERO_LED)).as_py():
                columns[n] = text
    plain = {pa.int64().id, pa.float64().id, pa.bool_().id}
    for n, cells in enumerate(columns):
        if n in labels and n not in ids:
            columns[n] = typed(tidy(cells), decimal, is_label=True)
        elif n not in ids and cells.type == pa.string() and _may_be_numbers(cells):
            numbers = typed(text := tidy(cells), decimal)
            columns[n] = numbers if numbers.null_count < len(numbers) else text
        elif cells.type.id not in plain:
            columns[n] = cells.cast(pa.float64()) if cells.type == pa.null() else tidy(cells)
    return as_frame(columns)


def _may_be_numbers(cells: pa.ChunkedArray) -> bool:
    """Whether a column of text may be one of numbers: to Arrow, " NA" is a word."""
    first = cells[0].as_py().strip()
    return first in MISSING or NUMBER.fullmatch(first) is not None


def _has_zero_led(body: bytes, mark: bytes) -> bool:
    """Whether a cell is like 0101. A regular expression alone would take as long as parsing."""
    is_digits = re.compile(rb'0\d+(?:[\s"%b]|$)' % re.escape(mark)).match
    codes, step = np.frombuffer(body, np.uint8), 2**17
    for start in range(0, len(body), step):
        piece = codes[start : start + step + 2]
        follows_mark = (piece[:-2] <= ord('"')) | (piece[:-2] == mark[0])
        found = follows_mark & (piece[1:-1] == ord("0")) & (piece[2:] - ord("0") < 10)
        if any(is_digits(body, start + 1 + place) for place in np.flatnonzero(found).tolist()):
            return True
    return is_digits(body) is not None


def _fractional(rows: list[list[str]], decimal: str) -> list[int]:
    """The columns whose first cells include a number with a fraction."""
    is_fraction = re.compile(rf"-?\d+{re.escape(decimal)}\d+(?:[eE][-+]?\d+)?").fullmatch
    columns = zip(*rows, strict=True)
    return [column for column, cells in enumerate(columns) if any(map(is_fraction, cells))]


def _read_csv(
    body: bytes, separator: str, width: int, decimal: str, types: dict[int, pa.DataType]
) -> pa.Table:
    return arrow_csv.read_csv(
        pa.BufferReader(body),
        # Arrow pays for each column of each block, so a block must hold many rows.
        arrow_csv.ReadOptions(
            column_names=list(map(str, range(width))),
            block_size=min(max(2**22, 4096 * width), 2**30),
        ),
        arrow_csv.ParseOptions(delimiter=separator, newlines_in_values=b'"' in body),
        arrow_csv.ConvertOptions(
            column_types={str(column): kind for column, kind in types.items()},
            null_values=[*MISSING, *NO_VALUE],
            true_values=["true", "True", "TRUE"],
            false_values=["false", "False", "FALSE"],
            decimal_point=decimal,
        ),
    )


def _last_quote(body: bytes) -> bytes:
    """The text from just before the last quotation mark, if that mark has no partner."""
    last = body.rfind(b'"')
    return body[last - 1 :] if last > 0 and body.count(b'"') % 2 else b""
