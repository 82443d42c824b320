"""GEO series matrix files: the description of the samples, and the table where there is one."""

import csv
import re
from collections import Counter, defaultdict
from dataclasses import replace
from pathlib import Path

import pandas as pd

from genesift.errors import InputError, listing
from genesift.io.streams import is_text, read_start
from genesift.io.tables.frames import RawTable, Reading, read_page
from genesift.notices import Notices
from genesift.options.reading import Layout

log = Notices(__name__)

_BEGIN, _END = b"!series_matrix_table_begin", b"!series_matrix_table_end"


def is_series_matrix(path: Path, encoding: str = "utf-8") -> bool:
    """Whether a file starts as a series matrix does."""
    start = read_start(path, encoding, 2**10) if is_text(path) else b""
    return re.search(rb'(?m)^[" ]*!S(eries|ample)_', start) is not None


def _separator(text: bytes) -> str:
    """A tab, unless a spreadsheet has saved the file again."""
    if not (found := re.search(rb'(?m)^[" ]*!Sample_geo_accession[" ]*([\t,;|])', text)):
        raise InputError("has no line !Sample_geo_accession; is it a series matrix?")
    return found[1].decode()


def series_samples(text: bytes) -> pd.DataFrame:
    """A row for each sample, as text: its accession, title and so on, and each characteristic.

    A key that a sample has again, in the same channel or another, becomes KEY_2.
    """
    fields: dict[str, dict[int, str]] = defaultdict(dict)
    seen: Counter[tuple[str, int]] = Counter()
    separator, again = _separator(text), set()
    # Descriptions hold stray carriage returns, which end no line.
    for line in re.split(r'\n(?=[" ]*!)', text.partition(_BEGIN)[0].decode().removesuffix('"')):
        if not line.lstrip('" ').startswith("!Sample_"):
            continue
        try:
            name, *cells = next(
                csv.reader([line.replace("\n", "")], delimiter=separator, skipinitialspace=True)
            )
        except csv.Error as error:
            raise InputError(f"cannot be split into cells at {line[:30]!r} ({error})") from None
        name = name.strip('" ').removeprefix("!Sample_")
        for sample, cell in enumerate(cells):
            key, value = name, cell
            # One line can mix keys, so each cell is split on its own.
            if is_pair := name.startswith("characteristics") and ":" in cell:
                key, _, value = (part.strip() for part in cell.partition(":"))
            seen[key, sample] += 1
            if seen[key, sample] > 1:
                key = f"{key}_{seen[key, sample]}"
                again |= {key} if is_pair else set()
            if value.strip():
                fields[key][sample] = value.strip()
    if "geo_accession" not in fields:
        raise InputError("names no sample in its line !Sample_geo_accession")
    if again:
        log.info(f"characteristics that a sample has again are called {listing(sorted(again))}")
    return pd.DataFrame(fields).sort_index()


def series_table(path: Path, text: bytes, layout: Layout) -> RawTable:
    """The probes' ids, then a column for each sample."""
    start, end = text.find(_BEGIN), text.rfind(_END)
    if not 0 <= start < end:
        raise InputError(f"has no line {_END.decode()}; is it cut short?")
    end = text.rfind(b"\n", 0, end)
    if len(text[start : min(end, start + 2**24)].strip().split(b"\n", 2)) < 3:
        raise InputError(
            "holds no expression values, as is usual for RNA-seq; take the counts from the "
            "series' supplementary files, and pass this file as --samples"
        )
    above = text.count(b"\n", 0, start) + 1
    layout = replace(layout, separator=_separator(text), skip_rows=above)
    return read_page(path, layout, Reading(), text[:end])
