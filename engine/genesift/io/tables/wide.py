"""Text with thousands of numbers on each line, as expression tables have.

A CSV parser pays for every column, and again to put the columns together. Here the longest run of
numeric columns is parsed a line at a time, straight into one matrix.
"""

import re
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
from pyarrow import compute as pc

SHORTEST_RUN = 1000
"""Below this, a CSV parser is as fast."""
_END_COLUMNS = 10


@dataclass(frozen=True)
class Run:
    """Neighbouring columns that hold nothing but numbers."""

    start: int
    values: np.ndarray
    rest: bytes
    """The same lines, with a single cell in place of the run."""


def read_run(
    data: bytes, offset: int, separator: str, decimal: str, first: list[str], text: set[int]
) -> Run | None:
    """The longest run that the row `first` suggests, in the lines from `offset` on.

    None if it is short, or if any line has a gap, a word or a quotation mark in it.
    """
    start, stop = _longest_run(first, decimal, text)
    if stop - start < SHORTEST_RUN:
        return None
    mark = separator.encode()
    spans = _filled_lines(data, offset, mark)
    values = np.empty((len(spans), stop - start))

    def read_line(row: int) -> bytes:
        *before, numbers = data[spans[row]].split(mark, start)
        numbers, *after = numbers.rsplit(mark, len(first) - stop)
        rest = mark.join([*before, b"0", *after])
        if decimal == ",":
            numbers = numbers.translate(bytes.maketrans(b",.", b".,"))
        cells = pc.split_pattern(pa.array([numbers]), mark).values
        if len(cells) != stop - start or rest.count(b'"') % 2:
            raise ValueError("not a plain row")
        values[row] = cells.view(pa.string()).cast(pa.float64()).to_numpy()
        return rest

    try:
        with ThreadPoolExecutor(pa.cpu_count()) as pool:
            return Run(start, values, b"\n".join(pool.map(read_line, range(len(spans)))))
    except ValueError:
        return None


def _longest_run(cells: list[str], decimal: str, text: set[int]) -> tuple[int, int]:
    if len(cells) < SHORTEST_RUN:
        return 0, 0
    is_number = re.compile(rf"[-+\d{decimal}][-+\deE{decimal}]*").fullmatch
    words = [column for column, cell in enumerate(cells) if not is_number(cell)]
    # Whole numbers at either end may be ids, whose leading zeros a run would lose.
    ends = [*range(_END_COLUMNS), *range(len(cells) - _END_COLUMNS, len(cells))]
    words += [0, *(n for n in ends if len(cells[n]) > 1 and cells[n].isdigit())]
    breaks = np.unique([*words, *text, len(cells)])
    longest = np.diff(breaks).argmax()
    return int(breaks[longest]) + 1, int(breaks[longest + 1])


def _filled_lines(data: bytes, offset: int, mark: bytes) -> list[slice]:
    """Where the lines lie that have any content, without their ends."""
    is_blank = re.compile(rb"[ \t%b]*" % re.escape(mark)).fullmatch
    spans = []
    while offset < len(data):
        end = data.find(b"\n", offset)
        end = len(data) if end < 0 else end
        if not is_blank(data, offset, end):
            spans.append(slice(offset, end))
        offset = end + 1
    return spans
