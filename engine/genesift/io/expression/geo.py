"""GEO series matrix files: the description of the samples, and the table where there is one."""

import csv
import io
import re
from collections import defaultdict
from pathlib import Path

import pandas as pd

from genesift.errors import InputError
from genesift.io.streams import blaming, unpacked

_BEGIN, _END = b"!series_matrix_table_begin", b"!series_matrix_table_end"


def is_series_matrix(path: Path) -> bool:
    with unpacked(path) as stream:
        return re.search(b"!S(eries|ample)_", stream.read(16)) is not None


def _content(path: Path) -> bytes:
    with unpacked(path) as stream:
        # Descriptions hold stray carriage returns, which end no line.
        return stream.read().replace(b"\r", b"")


def read_series_samples(path: Path) -> pd.DataFrame:
    """A row for each sample: its accession, title and so on, and a column per characteristic."""
    lines = _content(path).partition(_BEGIN)[0].decode(errors="replace").split("\n")
    fields: dict[str, dict[int, str]] = defaultdict(dict)
    described = (line.removeprefix("!Sample_") for line in lines if line.startswith("!Sample_"))
    for name, *cells in csv.reader(described, delimiter="\t"):
        for sample, cell in enumerate(cells):
            key, value = name, cell
            # One line can mix keys, so each cell is split on its own.
            if name.startswith("characteristics") and ":" in cell:
                key, _, value = cell.partition(":")
            if value.strip():
                fields[key.strip()].setdefault(sample, value.strip())
    if "geo_accession" not in fields:
        raise InputError(f"{path}: has no line !Sample_geo_accession; is it a series matrix?")
    return pd.DataFrame(fields).sort_index()


def read_series_table(path: Path) -> pd.DataFrame:
    """The probes' ids, then a column for each sample."""
    table, end, _ = _content(path).partition(_BEGIN)[2].partition(_END)
    with blaming(path):
        if not end:
            raise InputError(f"has no line {_END.decode()}; is it cut short?")
        frame = pd.read_csv(io.BytesIO(table), sep="\t", dtype={"ID_REF": str}, na_values="Null")
        if frame.empty:
            raise InputError(
                "holds no expression values, as is usual for RNA-seq; take the counts from the "
                "series' supplementary files, and pass this file as --samples"
            )
    return frame
