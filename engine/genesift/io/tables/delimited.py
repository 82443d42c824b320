"""Delimited text: finding the header and the decimal mark, and parsing with Arrow."""

import csv
import io
import re
import unicodedata
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from itertools import islice
from statistics import median_high

import pandas as pd
import pyarrow as pa
from pyarrow import compute as pc
from pyarrow import csv as arrow_csv

from genesift.errors import InputError, listing
from genesift.io.tables.wide import read_run

MAX_COLUMNS = 500_000
MISSING = ["", "NA", "NaN", "nan", "N/A", "n/a", "#N/A", "null", "NULL"]
"""Spellings of a missing number. In a column of text they are text: a gene can be called NA."""

COMMENTS = ("# ", "##", "!", "```", "sep=")
"""How lines start that are no part of a table."""

FORMULA = r"'*[=+\-@]"
"""How text starts that a spreadsheet would run. It is saved behind an apostrophe."""

_SEPARATORS = "\t;,| "
_NO_DIGITS = str.maketrans("", "", "0123456789")
_NUMBER = re.compile(r"[-+]?\d[\d.,]*(?:[eE][-+]?\d+)?")
_HEAD_LINES = 200
_HEAD_BYTES = 2**17
# pandas 3 shares the memory unasked, and has deprecated the keyword.
_NO_COPY = {"copy": False} if pd.__version__.startswith("2.") else {}


@dataclass(frozen=True)
class Head:
    """What the first lines say about a file."""

    separator: str
    skipped: int
    """Lines above `rows`: titles, comments and blank lines."""
    rows: list[list[str]]
    """The first rows, header included."""


def read_head(data: bytes, separator: str | None = None, skip: int | None = None) -> Head:
    """Split the first lines of `data`, and pass over `skip` lines or else any titles."""
    lines: list[str] = []
    stream = io.BytesIO(data)
    for line in islice(stream, skip, (skip or 0) + _HEAD_LINES):
        lines.append(line.decode(errors="replace"))
        if len(lines) >= 6 and stream.tell() > _HEAD_BYTES:
            break
    separator = separator or _sniff([line for line in lines if not line.startswith(COMMENTS)])
    try:
        rows = list(csv.reader(lines, delimiter=separator, skipinitialspace=separator != " "))
    except csv.Error as error:
        raise InputError(f"cannot be split into cells ({error}); check --separator") from None
    if not any(map(_filled, rows)):
        raise InputError("is empty")
    if (width := max(map(len, rows))) > MAX_COLUMNS:
        raise InputError(f"has {width:,} columns, but the limit is {MAX_COLUMNS:,}; use .h5ad")
    titles = _count_titles(rows, separator) if skip is None else 0
    return Head(separator, (skip or 0) + titles, rows[titles:])


def _sniff(lines: list[str]) -> str:
    unquoted = re.sub(r'"[^"]*"|["\']', "x", "".join(lines))
    filled = [line for line in unquoted.split("\n") if line.strip(_SEPARATORS)]
    sniffer = csv.Sniffer()
    sniffer.preferred = list(_SEPARATORS)
    # Rows from the middle, since titles come above them and notes below.
    middle = filled[len(filled) // 2 :][: max(2, len(filled) // 4)]
    # The sniffer passes over each line some 130 times, and digits tell it nothing.
    sample = "\n".join("x" + line.translate(_NO_DIGITS) for line in middle)
    try:
        return sniffer.sniff(sample, _SEPARATORS).delimiter
    except csv.Error:
        return "\t"


def _filled(row: list[str]) -> int:
    return sum(map(bool, map(str.strip, row)))


def _count_titles(rows: list[list[str]], separator: str) -> int:
    counts = [0 if separator.join(row[:2]).startswith(COMMENTS) else _filled(row) for row in rows]
    filled = list(filter(None, counts)) or [0]
    width = median_high(filled[len(filled) // 2 :])
    for number, (row, count) in enumerate(zip(rows, counts, strict=True)):
        if count == 0:
            continue
        below = rows[number + 1] if number + 1 < len(rows) else []
        # R and pandas leave the first cell of the header out, or empty.
        lacks_corner = len(row) == len(below) - 1 or not row[0].strip()
        if count + lacks_corner >= width or count > max(2, width // 2):
            return number - (number > 0 and _is_header(rows[number - 1], row))
    return 0


def _is_header(comment: list[str], below: list[str]) -> bool:
    """NumPy, among others, writes the header as a comment. Then numbers follow it directly."""
    if not (len(comment) == len(below) > 1 and comment[0].startswith("# ")):
        return False
    n_above, n_below = (sum(map(bool, map(_NUMBER.fullmatch, row))) for row in (comment, below))
    return n_above == 0 and 2 * n_below >= len(below)


def decimal_mark(head: Head) -> str:
    """The mark that the first rows use. A file with nothing but the likes of 1,234 is refused."""
    cells = "\n".join(cell for row in head.rows[1:] for cell in row[:100])
    fractions = re.findall(r"(?m)^[-+]?(\d*)([.,])(\d+(?:[eE][-+]?\d+)?) *$", cells)
    doubtful = []
    certain = set()
    for whole, mark, rest in fractions:
        if len(rest) == 3 and rest.isdigit() and 0 < len(whole) <= 3 and whole[0] != "0":
            doubtful.append((whole, mark, rest))
        else:
            certain.add(mark)
    if certain:
        return "." if "." in certain else ","
    for whole, mark, rest in doubtful:
        if mark == "," or head.separator == ";":
            raise InputError(
                f"'{whole}{mark}{rest}' may be a fraction or a number in the thousands; "
                f"pass --decimal '{mark}', or save the file without thousands separators"
            )
    return "."


def parse(
    data: bytes, skip: int, head: Head, width: int, decimal: str, text: list[int]
) -> pd.DataFrame:
    """The rows of `width` cells below the first `skip` lines. Columns in `text` are never numbers.

    Text is trimmed, and missing where it is empty. The columns' names mean nothing.
    """
    rows = [row for row in head.rows[1:] if len(row) == width]
    with _below(data, skip, head.separator, width) as offset:
        run = read_run(data, offset, head.separator, decimal, rows[0], text) if rows else None
        if run is None:
            return _to_table(data[offset:], head.separator, width, decimal, text, rows).to_pandas()
        lost = run.values.shape[1] - 1
        text = [column if column < run.start else column - lost for column in text]
        rest = _to_table(run.rest, head.separator, width - lost, decimal, text, []).to_pandas()
    before, after = rest.iloc[:, : run.start], rest.iloc[:, run.start + 1 :]
    return pd.concat([before, pd.DataFrame(run.values, copy=False), after], axis=1, **_NO_COPY)


def parse_as_text(data: bytes, skip: int, head: Head, width: int) -> pd.DataFrame:
    """As `parse`, but every cell is text, and stays in Arrow's memory."""
    with _below(data, skip, head.separator, width) as offset:
        table = _to_table(data[offset:], head.separator, width, ".", list(range(width)), [])
    return table.to_pandas(types_mapper=pd.ArrowDtype)


@contextmanager
def _below(data: bytes, skip: int, separator: str, width: int) -> Iterator[int]:
    """The offset of the line after the first `skip`. Arrow's errors there become messages."""
    try:
        yield sum(map(len, islice(io.BytesIO(data), skip)))
    except pa.ArrowInvalid as error:
        cause = _misfit(data, skip, separator, width) or f"cannot be parsed ({error})"
        raise InputError(
            f"{cause}; the file may be cut short, or need --separator or --skip-rows"
        ) from None


def _misfit(data: bytes, skip: int, separator: str, width: int) -> str | None:
    """Name the first line with too few or too many cells. Arrow's threads count no lines."""
    lines = (line.decode(errors="replace") for line in islice(io.BytesIO(data), skip, None))
    reader = csv.reader(lines, delimiter=separator)
    with suppress(csv.Error):
        for row in reader:
            if len(row) != width and _filled(row):
                return (
                    f"line {skip + reader.line_num:,} ({listing(row[:3])}) does not fit the "
                    f"header: {width:,} cells are expected, but it has {len(row):,}"
                )
    return None


def _to_table(
    body: bytes, separator: str, width: int, decimal: str, text: list[int], rows: list[list[str]]
) -> pa.Table:
    mark = separator.encode()
    if body.startswith((mark, b" ")) or re.search(rb"\n[ %b]" % re.escape(mark), body):
        body = re.sub(rb"(?m)^[ \t%b]+$" % re.escape(mark), b"", body)
    if not body or body.isspace():
        raise InputError("has a header but no rows")
    if re.match(rb'[\n%b]"[^"]*\n.' % re.escape(mark), _last_quote(body)):
        raise InputError("has a quotation mark that is never closed")
    types = dict.fromkeys(map(str, text), pa.string())
    # Arrow tries eight types before float64 on each column, which is slow if there are many.
    with suppress(pa.ArrowInvalid):
        fractions = dict.fromkeys(map(str, _fractional(rows, decimal)), pa.float64())
        return _read_csv(body, separator, width, decimal, fractions | types)
    return _read_csv(body, separator, width, decimal, types)


def _fractional(rows: list[list[str]], decimal: str) -> list[int]:
    """The columns whose first cells include a number with a fraction."""
    is_fraction = re.compile(rf"-?\d+{re.escape(decimal)}\d+(?:[eE][-+]?\d+)?").fullmatch
    columns = zip(*rows, strict=True)
    return [column for column, cells in enumerate(columns) if any(map(is_fraction, cells))]


def _read_csv(
    body: bytes, separator: str, width: int, decimal: str, types: dict[str, pa.DataType]
) -> pa.Table:
    table = arrow_csv.read_csv(
        pa.BufferReader(body),
        # Arrow pays for each column of each block, so a block must hold many rows.
        arrow_csv.ReadOptions(
            column_names=list(map(str, range(width))),
            block_size=min(max(2**22, 4096 * width), 2**30),
        ),
        arrow_csv.ParseOptions(delimiter=separator, newlines_in_values=b'"' in body),
        arrow_csv.ConvertOptions(
            column_types=types,
            null_values=MISSING,
            true_values=["true", "True", "TRUE"],
            false_values=["false", "False", "FALSE"],
            decimal_point=decimal,
        ),
    )
    plain = {pa.int64().id, pa.float64().id, pa.bool_().id}
    columns = [cells if cells.type.id in plain else _tidy(cells) for cells in table.columns]
    return pa.table(columns, names=table.column_names)


def _tidy(cells: pa.ChunkedArray) -> pa.ChunkedArray:
    if cells.type == pa.null():
        return cells.cast(pa.float64())
    cells = pc.utf8_trim_whitespace(cells.cast(pa.string()))
    if pc.any(pc.starts_with(cells, "'")).as_py():
        cells = pc.replace_substring_regex(cells, f"^'({FORMULA})", r"\1")
    return pc.if_else(pc.equal(cells, ""), None, cells)


def _last_quote(body: bytes) -> bytes:
    """The text from just before the last quotation mark, if that mark has no partner."""
    last = body.rfind(b'"')
    return body[last - 1 :] if last > 0 and body.count(b'"') % 2 else b""


def as_text(rows: Iterable[Iterable[object]]) -> bytes:
    """Cells as tab-separated text, so that sheets and turned tables take the same path."""
    text = io.StringIO()
    csv.writer(text, delimiter="\t", lineterminator="\n").writerows(rows)
    return unicodedata.normalize("NFC", text.getvalue()).encode()


def as_line(name: str, column: pd.Series) -> bytes:
    """As `as_text` for the one row that a column becomes, without a Python object for each cell."""
    cells = pa.table([column], names=["cells"])[0]
    if pa.types.is_nested(cells.type):
        raise InputError(f"column {name!r} holds lists; drop it with --ignore")
    cells = cells.cast(pa.string()).fill_null("")
    row = pa.concat_arrays([pa.array([name]), *cells.chunks])
    line = pc.binary_join(pa.ListArray.from_arrays([0, len(row)], row), "\t")[0].as_py()
    if line.count("\t") > len(cells) or any(mark in line for mark in '"\n\r'):
        return as_text([row.to_pylist()])
    return unicodedata.normalize("NFC", line).encode() + b"\n"
