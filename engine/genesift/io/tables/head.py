"""What a table's first lines say: its separator, its titles, its header and its decimal mark."""

import csv
import io
import re
from dataclasses import dataclass
from functools import cached_property
from itertools import islice, takewhile
from statistics import median_high
from typing import Any

from genesift.errors import InputError

MAX_COLUMNS = 500_000
HEAD_ROWS = 200
COMMENTS = ("# ", "##", "!", "```", "sep=")
"""How lines start that are no part of a table."""

NUMBER = re.compile(r"[-+]?[.,]?\d[\d.,]*(?:[eE][-+]?\d+)?")

_SEPARATORS = "\t;,| "
_NO_DIGITS = str.maketrans("", "", "0123456789")
_HEAD_BYTES = 2**17
_CBIOPORTAL_TYPES = {"#STRING", "#NUMBER", "#BOOLEAN"}


@dataclass(frozen=True)
class Head:
    """The start of a table, split into cells."""

    separator: str
    skipped: int
    """Lines above `rows`."""
    titles: list[list[str]]
    """Those of them that were passed over unasked: titles, comments and blank lines."""
    rows: list[list[str]]
    """The first rows, header included."""

    @cached_property
    def top(self) -> list[str]:
        """The trimmed cells of the first row."""
        return [cell.strip() for cell in self.rows[0]]

    def position(self, *names: str) -> int | None:
        """Where the first row has the first of `names`, whatever the letter case."""
        header = [cell.lstrip("# ").lower() for cell in self.top]
        return next((header.index(name) for name in names if name in header), None)


def read_head(
    data: bytes, separator: str | None = None, skip: int | None = None, *, is_quoted: bool = True
) -> Head:
    """Split the first lines of UTF-8 text.

    Parameters
    ----------
    data : bytes
        Whole lines.
    separator : str, optional
        Found from the lines if it is not given.
    skip : int, optional
        The number of lines above the header; by default, any titles.
    is_quoted : bool
        False if a quotation mark is an ordinary character.
    """
    lines: list[str] = []
    stream, cells = io.BytesIO(data), []
    for line in map(bytes.decode, islice(stream, skip, None)):
        if line.startswith(COMMENTS):
            line = line.replace('"', "")
        else:
            cells.append(line)
        lines.append(line)
        if len(cells) == HEAD_ROWS or (len(cells) >= 6 and stream.tell() > _HEAD_BYTES):
            break
    separator = separator or _sniff(cells)
    quoting: Any = csv.QUOTE_MINIMAL if is_quoted else csv.QUOTE_NONE
    reader = csv.reader(
        lines, delimiter=separator, skipinitialspace=separator != " ", quoting=quoting
    )
    try:
        return head_of(list(reader), separator, skip)
    except csv.Error as error:
        raise InputError(
            f"cannot be split into cells ({error}); check --separator and the quotation marks"
        ) from None


def require_width(start: bytes, separator: str | None) -> None:
    """Refuse a table whose first lines have too many cells, before the rest is read."""
    lines = [line for line in start.split(b"\n") if len(line) >= MAX_COLUMNS]
    marks = (separator or _SEPARATORS).encode()
    width = 1 + max((line.count(mark) for line in lines for mark in marks), default=0)
    if width > MAX_COLUMNS:
        raise InputError(f"has {width:,} columns, but the limit is {MAX_COLUMNS:,}; use .h5ad")


def head_of(rows: list[list[str]], separator: str, skip: int | None) -> Head:
    """The head of a table whose first rows, below any that `skip` counts, are these."""
    if not any(map(count_filled, rows)):
        raise InputError(
            f"has nothing below line {skip:,}; check --skip-rows" if skip else "is empty"
        )
    n_titles = _count_titles(rows, separator) if skip is None else 0
    if not any(map(count_filled, rows[n_titles:])):
        raise InputError("has no table below its first lines")
    return Head(separator, (skip or 0) + n_titles, rows[:n_titles], rows[n_titles:])


def _sniff(lines: list[str]) -> str:
    unquoted = re.sub(r'"[^"]*"|["\']', "x", "".join(lines))
    filled = [line for line in unquoted.split("\n") if line.strip(_SEPARATORS)]
    sniffer = csv.Sniffer()
    # Every row may hold a list such as 1;5, but only the separator is also in the header.
    sniffer.preferred = sorted(_SEPARATORS, key=lambda mark: -_count_alike(filled, mark))
    # Rows from the middle, since titles come above them and notes below.
    middle = filled[len(filled) // 2 :][: min(max(2, len(filled) // 4), 20)]
    # The sniffer passes over each line some 130 times, and digits tell it nothing.
    sample = "\n".join("x" + line.translate(_NO_DIGITS) for line in middle)
    try:
        return sniffer.sniff(sample, _SEPARATORS).delimiter
    except csv.Error:
        return "\t"


def _count_alike(lines: list[str], mark: str) -> int:
    """How many lines have `mark` as often as the middle one, or once less, as R's header has."""
    counts = [line.count(mark) for line in lines]
    return sum(count > 0 and 0 <= counts[len(counts) // 2] - count <= 1 for count in counts)


def count_filled(row: list[str]) -> int:
    """How many cells of a row are not blank."""
    return sum(map(bool, map(str.strip, row)))


def is_gct(rows: list[list[str]]) -> bool:
    """Whether the first row gives a version of the GCT format."""
    return bool(rows and rows[0]) and rows[0][0].strip() in ("#1.2", "#1.3")


def _count_titles(rows: list[list[str]], separator: str) -> int:
    if is_gct(rows):
        return 2
    corners = [row[0].strip() if row else "" for row in rows]
    marked = list(takewhile(lambda corner: corner[:1] in "#", corners))
    if _CBIOPORTAL_TYPES.intersection(marked):
        return len(marked)
    counts = [
        0 if separator.join(row[:2]).startswith(COMMENTS) else count_filled(row) for row in rows
    ]
    filled = list(filter(None, counts)) or [0]
    width = median_high(filled[len(filled) // 2 :])
    for number, (row, count) in enumerate(zip(rows, counts, strict=True)):
        if count == 0:
            continue
        below = rows[number + 1] if number + 1 < len(rows) else []
        # R and pandas leave the first cell of the header out, or empty.
        lacks_corner = len(row) == len(below) - 1 or not corners[number]
        if count + lacks_corner >= width or count > max(2, width // 2):
            return number - (number > 0 and _is_header(rows[number - 1], row))
    return 0


def _is_header(comment: list[str], below: list[str]) -> bool:
    """NumPy, among others, writes the header as a comment. Then numbers follow it directly."""
    if not (len(comment) == len(below) > 1 and comment[0].startswith("# ")):
        return False
    n_above, n_below = (sum(map(bool, map(NUMBER.fullmatch, row))) for row in (comment, below))
    return n_above == 0 and 2 * n_below >= len(below)


def column_names(head: Head, has_header: bool) -> list[str]:
    """A name for each cell of a row, maybe empty. Without a header they are "0", "1" and so on."""
    if not (names := head.top.copy()):
        raise InputError(f"line {head.skipped + 1} is blank, not a header; check --skip-rows")
    if not has_header:
        return list(map(str, range(len(names))))
    names[0] = names[0].removeprefix("# ")
    lengths = [len(row) for row in head.rows[1:] if len(row) > 1]
    if lengths and min(lengths) == len(names) + 1:
        row_ends = [row[-1].strip() for row in head.rows[1:] if row]
        names.insert(0 if any(row_ends) else len(names), "")
    return names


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
    if certain or not doubtful:
        return "," if certain == {","} else "."
    # Counts with points between thousands: 368 and 1.847 in one column.
    columns = map(" ".join, zip(*(row[:100] for row in head.rows[1:] if row), strict=False))
    is_mixed = any(
        re.search(r"(?<!\S)[1-9]\d\d(?!\S)", c) and re.search(r"\d\.\d{3}\b", c) for c in columns
    )
    for whole, mark, rest in doubtful:
        if mark == "," or head.separator == ";" or is_mixed:
            raise InputError(
                f"'{whole}{mark}{rest}' may be a fraction or a number in the thousands; "
                f"pass --decimal '{mark}', or save the file without thousands separators"
            )
    return "."
