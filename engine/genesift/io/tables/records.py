"""Streaming a few columns out of the long files that databases publish."""

import re
from codecs import BOM_UTF8
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

import pyarrow as pa
from pyarrow import csv as arrow_csv

from genesift.errors import InputError
from genesift.io.streams import plain_line_ends, unpacked
from genesift.io.tables.delimited import COMMENTS, Head, decimal_mark, read_head

CODED = pa.dictionary(pa.int32(), pa.string())
"""Text with few distinct values, which pandas receives as a categorical column."""

_PEEK_BYTES = 2**17
_BLOCK_BYTES = 2**23
_BAD_CELL = re.compile(r"column #(\d+): Row #(\d+): CSV conversion error to (.+?): (invalid .*)")


def peek(path: Path, separator: str | None = None) -> Head:
    with unpacked(path) as stream:
        start = stream.read(_PEEK_BYTES)
        if b"\0" in start:
            raise InputError("is not plain text; save it as tab-separated UTF-8")
        if start.lstrip().lower().startswith((b"<!doctype", b"<html", b"<?xml")):
            raise InputError("is a web page, not data; download it again")
        return read_head(plain_line_ends(start.removeprefix(BOM_UTF8)), separator)


def header_position(head: Head, *names: str) -> int | None:
    """Where the first row has the first of `names`, whatever the letter case."""
    header = [cell.strip().lstrip("#").lower() for cell in head.rows[0]]
    return next((header.index(name) for name in names if name in header), None)


@dataclass(frozen=True)
class Records:
    """The wanted columns of a file."""

    path: Path
    head: Head
    has_header: bool
    columns: dict[str, tuple[int, pa.DataType]]
    """Each one's position and type, under the name that it gets."""

    @property
    def skipped(self) -> int:
        return self.head.skipped + self.has_header

    @property
    def names(self) -> list[str]:
        wanted = {position: name for name, (position, _) in self.columns.items()}
        width = len(self.head.rows[0])
        if max(wanted) >= width:
            raise InputError(f"has {width} columns, but {max(wanted) + 1} are needed")
        return [wanted.get(position, str(position)) for position in range(width)]

    @property
    def decimal(self) -> str:
        """The decimal mark. In doubt it is a point, so that 1,000 is refused as a number."""
        if all(kind != pa.float64() for _, kind in self.columns.values()):
            return "."
        try:
            return decimal_mark(self.head)
        except InputError:
            return "."

    def read(self) -> pa.Table:
        with self._opened() as stream:
            return arrow_csv.read_csv(stream, **self._options())

    def batches(self) -> Iterator[pa.RecordBatch]:
        with self._opened() as stream:
            yield from arrow_csv.open_csv(stream, **self._options())

    @contextmanager
    def _opened(self) -> Iterator[IO[bytes]]:
        with unpacked(self.path) as stream:
            try:
                yield stream
            except pa.ArrowInvalid as error:
                raise InputError(self._fault(error)) from None

    def _fault(self, error: pa.ArrowInvalid) -> str:
        """Read again on one thread, since only then does Arrow say in which row the fault lies."""
        try:
            with unpacked(self.path) as stream:
                for _ in arrow_csv.open_csv(stream, **self._options(use_threads=False)):
                    pass
        except InputError as located:
            if found := _BAD_CELL.search(str(located)):
                column, row, kind, cause = found.groups()
                needed = "a plain number" if kind in ("double", "int64") else "UTF-8 text"
                return f"row {int(row):,}, column {int(column) + 1}: {cause}; {needed} is needed"
            return str(located)
        return str(error)

    def _options(self, use_threads: bool = True) -> dict[str, Any]:
        # In these databases' tab-separated files, a quotation mark is an ordinary character.
        with unpacked(self.path) as stream:
            start = stream.read(_PEEK_BYTES).removeprefix(BOM_UTF8)
        is_quoted = self.head.separator != "\t" or b'\n"' in b"\n" + start
        return {
            "read_options": arrow_csv.ReadOptions(
                column_names=self.names,
                skip_rows=self.skipped,
                block_size=_BLOCK_BYTES,
                use_threads=use_threads,
            ),
            "parse_options": arrow_csv.ParseOptions(
                delimiter=self.head.separator,
                quote_char='"' if is_quoted else False,
                invalid_row_handler=_skip_comment,
            ),
            "convert_options": arrow_csv.ConvertOptions(
                include_columns=list(self.columns),
                column_types={name: kind for name, (_, kind) in self.columns.items()},
                decimal_point=self.decimal,
            ),
        }


def _skip_comment(row: arrow_csv.InvalidRow) -> str:
    return "skip" if row.text.startswith(("#", *COMMENTS)) or not row.text.strip() else "error"
