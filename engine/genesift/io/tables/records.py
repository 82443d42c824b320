"""Streaming a few columns out of the long files that databases publish."""

import csv
import re
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cached_property
from itertools import count, islice
from pathlib import Path

import pyarrow as pa
from pyarrow import csv as arrow_csv

from genesift.errors import InputError, listing
from genesift.io.streams import (
    UNCOUNTED_BYTES,
    blaming,
    is_spreadsheet,
    read_start,
    require_within_limit,
    text_blocks,
)
from genesift.io.tables.cells import from_values
from genesift.io.tables.head import (
    COMMENTS,
    Head,
    count_filled,
    decimal_mark,
    read_head,
    require_width,
)
from genesift.io.tables.stored import sheet_head, sheet_rows

CODED = pa.dictionary(pa.int32(), pa.string())
"""Text with few distinct values, which pandas receives as a categorical column."""

_BAD_CELL = re.compile(r"column #(\d+): Row #(\d+): CSV conversion error to .+?: (invalid .*)")


def peek(path: Path, separator: str | None = None, encoding: str = "utf-8") -> Head:
    """The head of a file, without reading the rest."""
    with blaming(path):
        if is_spreadsheet(path):
            return sheet_head(sheet_rows(path))
        start = read_start(path, encoding)
        if start.lstrip().lower().startswith((b"<!doctype", b"<html", b"<?xml")):
            raise InputError("is a web page or XML, not a table; download it as plain text")
        require_width(start, separator)
        return read_head(start, separator, is_quoted=_is_quoted(start))


def _is_quoted(start: bytes) -> bool:
    """In these databases' tab-separated files, a quotation mark is an ordinary character."""
    return b"\t" not in start or b'\n"' in b"\n" + start


@dataclass(frozen=True)
class Records:
    """The wanted columns of a file that has one record on each line."""

    path: Path
    head: Head
    has_header: bool
    columns: dict[str, tuple[int, pa.DataType]]
    """Each one's position and type, under the name that it gets."""
    fewest: int | None = None
    """The fewest cells that a row may have, where the format lets the last ones be left out."""
    encoding: str = "utf-8"

    @cached_property
    def names(self) -> list[str]:
        """A name for each cell of a row."""
        wanted = {position: name for name, (position, _) in self.columns.items()}
        width = max(map(len, self.head.rows[: None if self.fewest else 1]))
        if max(wanted) >= width:
            raise InputError(f"has {width} columns, but {max(wanted) + 1} are needed")
        return [wanted.get(position, str(position)) for position in range(width)]

    @cached_property
    def decimal(self) -> str:
        """The decimal mark. In doubt it is a point, so that 1,000 is refused as a number."""
        if all(kind != pa.float64() for _, kind in self.columns.values()):
            return "."
        try:
            return decimal_mark(self.head)
        except InputError:
            return "."

    @cached_property
    def is_quoted(self) -> bool:
        """Whether quotation marks enclose cells."""
        return _is_quoted(read_start(self.path, self.encoding))

    def read(self) -> pa.Table:
        """All rows. More than `MAX_TEXT_BYTES` of text is refused."""
        batches, held, size = [], 0, self.path.stat().st_size
        # Checking unpacks the file again, which STRING's usual files are spared.
        most = UNCOUNTED_BYTES if size > 2 * UNCOUNTED_BYTES else max(UNCOUNTED_BYTES, 4 * size)
        for batch in self.batches():
            batches.append(batch)
            if held <= most < (held := held + batch.nbytes):
                require_within_limit(self.path)
        return pa.concat_tables(batches)

    def blocks(self) -> Iterator[bytes]:
        """The text below the header."""
        blocks, skip = text_blocks(self.path, self.encoding), self.head.skipped + self.has_header
        yield b"".join(next(blocks).split(b"\n", skip)[skip:])
        yield from blocks

    def batches(self) -> Iterator[pa.Table]:
        """The rows, a few megabytes at a time. One thread unpacks, while others parse."""
        with blaming(self.path), ThreadPoolExecutor(n_threads := pa.cpu_count()) as pool:
            if is_spreadsheet(self.path):
                yield self._from_sheet()
            else:
                yield from pool.map(self._parsed, count(), self.blocks(), buffersize=n_threads + 1)

    def _from_sheet(self) -> pa.Table:
        rows = sheet_rows(self.path)[self.head.skipped + self.has_header :]
        rows, columns = [row for row in rows if row.count("") < len(row)], {}
        for name in filter(self.columns.get, self.names):
            place, kind = self.columns[name]
            is_id = kind in (CODED, pa.string())
            cells = from_values([row[place] for row in rows], self.decimal, is_id=is_id)
            if not is_id and cells.type == pa.string():
                raise InputError(f"column {place + 1} holds text, but plain numbers are needed")
            columns[name] = (cells.fill_null("") if is_id else cells).cast(kind)
        return pa.table(columns)

    def _parsed(self, number: int, block: bytes) -> pa.Table:
        try:
            return self._parse(block)
        except pa.ArrowInvalid:
            lines = block.decode().split("\n")
        rows = {n: row for n, line in enumerate(lines) if (row := self._evened(line, number, n))}
        try:
            return self._parse("\n".join(rows.values()).encode())
        except pa.ArrowInvalid as error:
            if not (found := _BAD_CELL.search(str(error))):
                raise InputError(f"cannot be parsed ({error})") from None
            line = self._line_number(number, list(rows)[int(found[2]) - 1])
            raise InputError(
                f"line {line:,}, column {int(found[1]) + 1}: {found[3]}; a plain number is needed"
            ) from None

    def _evened(self, line: str, block: int, position: int) -> str | None:
        """The line with as many cells as a row has, or None if it is blank or a comment."""
        separator, width = self.head.separator, len(self.names)
        is_quoted = self.is_quoted and '"' in line
        try:
            cells = next(csv.reader([line], delimiter=separator)) if is_quoted else None
        except csv.Error:
            cells = None
        cells = cells or line.split(separator)
        is_comment = line.startswith(COMMENTS) or (line[:1] == "#" and len(cells) != width)
        if is_comment or not count_filled(cells):
            return None
        if len(cells) < (self.fewest or width) or (not self.fewest and count_filled(cells[width:])):
            raise InputError(
                f"line {self._line_number(block, position):,} ({listing(cells[:3])}) has "
                f"{len(cells):,} cells, but {width} are expected; is the file cut short?"
            )
        if len(cells) > width:
            return line.rsplit(separator, len(cells) - width)[0]
        return line + separator * (width - len(cells))

    def _line_number(self, block: int, position: int) -> int:
        """Lines are counted only for a message, since that would slow down every sound file."""
        above = sum(text.count(b"\n") for text in islice(self.blocks(), block))
        return self.head.skipped + self.has_header + above + position + 1

    def _parse(self, block: bytes) -> pa.Table:
        return arrow_csv.read_csv(
            pa.BufferReader(block or b"\n"),
            arrow_csv.ReadOptions(
                column_names=self.names, block_size=len(block) + 2, use_threads=False
            ),
            arrow_csv.ParseOptions(
                delimiter=self.head.separator, quote_char=self.is_quoted and '"'
            ),
            arrow_csv.ConvertOptions(
                check_utf8=False,
                include_columns=list(self.columns),
                column_types={name: kind for name, (_, kind) in self.columns.items()},
                decimal_point=self.decimal,
            ),
        )
