"""Streaming a few columns out of the long files that databases publish."""

from codecs import BOM_UTF8
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pyarrow as pa
from pyarrow import csv as arrow_csv

from genesift.errors import InputError
from genesift.io.delimited import COMMENTS, Head, read_head
from genesift.io.streams import plain_line_ends, unpacked

CODED = pa.dictionary(pa.int32(), pa.string())
"""Text with few distinct values, which pandas receives as a categorical column."""

_PEEK_BYTES = 2**17
_BLOCK_BYTES = 2**23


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

    def read(self) -> pa.Table:
        with unpacked(self.path) as stream:
            return arrow_csv.read_csv(stream, **self._options())

    def batches(self) -> Iterator[pa.RecordBatch]:
        with unpacked(self.path) as stream:
            yield from arrow_csv.open_csv(stream, **self._options())

    def _options(self) -> dict[str, Any]:
        # In these databases' tab-separated files, a quotation mark is an ordinary character.
        with unpacked(self.path) as stream:
            start = stream.read(_PEEK_BYTES).removeprefix(BOM_UTF8)
        is_quoted = self.head.separator != "\t" or b'\n"' in b"\n" + start
        return {
            "read_options": arrow_csv.ReadOptions(
                column_names=self.names, skip_rows=self.skipped, block_size=_BLOCK_BYTES
            ),
            "parse_options": arrow_csv.ParseOptions(
                delimiter=self.head.separator,
                quote_char='"' if is_quoted else False,
                invalid_row_handler=_skip_comment,
            ),
            "convert_options": arrow_csv.ConvertOptions(
                include_columns=list(self.columns),
                column_types={name: kind for name, (_, kind) in self.columns.items()},
            ),
        }


def _skip_comment(row: arrow_csv.InvalidRow) -> str:
    return "skip" if row.text.startswith(("#", *COMMENTS)) or not row.text.strip() else "error"
