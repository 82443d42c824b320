"""Files that describe samples: tables, GEO series matrices and CLS files."""

import re
from collections.abc import Collection
from dataclasses import dataclass, replace
from pathlib import Path

import pandas as pd

from genesift.errors import InputError, listing
from genesift.io.expression.geo import is_series_matrix, series_samples
from genesift.io.expression.samples import count_named, match_samples
from genesift.io.names import ID_NAME, snake_case
from genesift.io.streams import blaming, inner_suffix, read_utf8
from genesift.io.tables.cells import typed_frame
from genesift.io.tables.frames import Reading, find_column, read_page
from genesift.options.reading import Layout


@dataclass(frozen=True)
class SampleTable:
    """A description of samples. Its cells stay text until they have been matched to the names."""

    path: Path
    cells: pd.DataFrame
    decimal: str = "."
    labels: Collection[str] = ()
    """Columns of classes."""
    is_positional: bool = False
    """Whether it has no names, and lists the samples in the matrix's order."""

    def count_named(self, names: pd.Index) -> int:
        """How many of these names it has."""
        return 0 if self.is_positional else count_named(self.cells, names.unique())

    def describe(self, names: pd.Index) -> pd.DataFrame:
        """A row for each of the samples that it picks, indexed by name."""
        with blaming(self.path):
            if not self.is_positional:
                rows = match_samples(self.cells, names, picks=True)
            elif len(names) == len(self.cells):
                rows = self.cells.set_axis(names)
            else:
                raise InputError(f"lists {len(self.cells):,} samples, not {len(names):,}")
        return with_numbers(rows, self.decimal, self.labels)

    def without(self, names: Collection[str]) -> SampleTable:
        """The table without these columns."""
        return replace(self, cells=self.cells.drop(columns=[*map(self.column, names)]))

    def column(self, name: str) -> str | None:
        """Its own spelling of a column's name, if it has that column."""
        return find_column(self.cells, name)


def with_numbers(rows: pd.DataFrame, decimal: str, labels: Collection[str]) -> pd.DataFrame:
    """Descriptions of samples, with numbers in the columns of text that hold nothing else."""
    wanted = set(map(snake_case, labels))
    names = [n for n in rows if rows[n].dtype == "str" and not ID_NAME.fullmatch(n)]
    if not names:
        return rows
    numbers = typed_frame(rows[names], decimal, [n for n in names if snake_case(n) in wanted])
    return pd.concat([rows.drop(columns=names), numbers], axis=1)[rows.columns]


def read_samples(path: Path, encoding: str = "utf-8", labels: Collection[str] = ()) -> SampleTable:
    """Read a table with a row for each sample, a GEO series matrix or a CLS file."""
    with blaming(path):
        if inner_suffix(path) == ".cls":
            classes = pd.DataFrame({"class": _read_cls(read_utf8(path, encoding).decode())})
            return SampleTable(path, classes, labels=["class"], is_positional=True)
        if is_series_matrix(path, encoding):
            return SampleTable(path, series_samples(read_utf8(path, encoding)), labels=labels)
    page = read_page(path, Layout(encoding=encoding), Reading(is_text=True))
    cells = page.frame
    if page.head is not None and cells.columns[0] not in page.head.top:
        cells = cells.set_index(cells.columns[0], drop=False).rename_axis(None)
        # Under the name `id`, row numbers would pass for the samples' own.
        if cells.index.str.isdigit().all() and cells.shape[1] > 1:
            cells = cells.iloc[:, 1:]
    return SampleTable(path, cells, page.decimal, labels)


def _read_cls(text: str) -> list[str]:
    """The class of each sample: line 2 names the classes, and line 3 gives names or numbers."""
    lines = [re.findall(r'[^\s,;"]+', line.replace("#", " ", 1)) for line in text.split("\n")]
    lines = list(filter(None, lines))
    if len(lines) < 3 or not all(map(str.isdigit, lines[0])):
        raise InputError(
            "is no CLS file of classes, whose three lines are like '4 2 1', '# A B' and 'A A B B'"
        )
    names, codes = lines[1], [code for line in lines[2:] for code in line]
    seen = list(dict.fromkeys(codes))
    if len(codes) != int(lines[0][0]) or len(seen) != len(names):
        raise InputError(
            f"announces {lines[0][0]} samples in the classes {listing(names)}, "
            f"but lists {len(codes)} in {listing(seen)}"
        )
    if set(seen) == set(names):
        return codes
    # GSEA pairs codes with names as they first appear; GenePattern takes numbers for positions.
    if all(map(str.isdigit, seen)) and seen != sorted(seen, key=int):
        raise InputError(
            f"code {seen[0]} comes first, so programs differ on whether it means {names[0]!r}; "
            "write the classes' names in place of the numbers"
        )
    return [names[seen.index(code)] for code in codes]
