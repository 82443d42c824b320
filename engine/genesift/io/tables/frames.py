"""The one reader for everyday tabular files."""

import re
from collections.abc import Callable, Collection
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from genesift.errors import InputError, listing, unknown
from genesift.io.names import ID_NAME, report_dates
from genesift.io.streams import (
    PARQUET,
    blaming,
    is_spreadsheet,
    read_start,
    read_utf8,
    require_file,
)
from genesift.io.tables.cells import FORMULA, as_frame, as_text, from_values
from genesift.io.tables.delimited import parse
from genesift.io.tables.head import (
    Head,
    column_names,
    decimal_mark,
    is_gct,
    read_head,
    require_width,
)
from genesift.io.tables.stored import read_parquet, sheet_head, sheet_rows
from genesift.notices import Notices
from genesift.options.reading import AUTOMATIC, Layout

log = Notices(__name__)


@dataclass(frozen=True)
class RawTable:
    """A table as it was saved, and what stood around its cells."""

    frame: pd.DataFrame
    decimal: str = "."
    """The mark of any numbers in columns of text."""
    head: Head | None = None
    """None for Parquet."""
    has_header: bool = True


@dataclass(frozen=True)
class Reading:
    """What a caller knows about a table before it is read."""

    header: bool | Callable[[Head], bool] = True
    """Whether the first row holds names, or a function that decides it. Without names, the
    columns are called "0", "1" and so on, and the first is text."""
    labels: Collection[str] = ()
    """Columns of classes, which are text unless they hold whole numbers."""
    is_text: bool = False
    """Whether no cell is a number."""


def read_frame(path: Path, layout: Layout = AUTOMATIC, **known: Any) -> pd.DataFrame:
    """Read delimited text (maybe compressed), a spreadsheet or Parquet.

    Parameters
    ----------
    path : Path
        The file.
    layout : Layout
        How it is laid out. With `features_in_rows`, rows and columns are swapped.
    **known
        The fields of `Reading`.

    Returns
    -------
    DataFrame
        Rows are numbered from 0 and every column stays a column; an unnamed first one is called
        `id`. A column is numeric if all its cells are numbers or missing, unless its name
        announces identifiers or it has leading zeros. In text only empty cells are missing.
    """
    path, reading = Path(path), Reading(**known)
    page = read_page(path, layout, reading)
    if not layout.features_in_rows:
        return page.frame
    frame, corner = page.frame, layout.id_column or page.frame.columns[0]
    names = [
        layout.id_column or "id",
        *map(as_text, frame.pop(require_column(frame, corner, path=path))),
    ]
    columns = [frame.columns.tolist(), *frame.to_numpy(object).tolist()]
    with blaming(path):
        turned = _from_columns(columns, page.decimal, *_kinds(names, layout, reading))
        return _without_ignored(_named(turned, names, path), path, ())


def read_page(path: Path, layout: Layout, reading: Reading, text: bytes | None = None) -> RawTable:
    """As `read_frame`, but never turned. `text` stands for the file's own, if it was read."""
    require_file(path)
    with blaming(path):
        if path.suffix.lower() in PARQUET:
            page = RawTable(read_parquet(path))
        elif is_spreadsheet(path):
            rows = sheet_rows(path, layout.sheet)
            head = sheet_head(rows, layout.skip_rows)
            page = _page(rows, head, path, replace(layout, decimal=layout.decimal or "."), reading)
        else:
            require_width(read_start(path, layout.encoding), layout.separator)
            text = read_utf8(path, layout.encoding) if text is None else text
            head = read_head(text, layout.separator, layout.skip_rows)
            page = _page(text, head, path, layout, reading)
        return replace(page, frame=_without_ignored(page.frame, path, layout.ignore))


def _page(
    cells: bytes | list[list[Any]], head: Head, path: Path, layout: Layout, reading: Reading
) -> RawTable:
    if not is_gct(head.titles) and any("".join(row)[:1] not in "#" for row in head.titles):
        log.info("%s: the table starts on line %d", path, head.skipped + 1)
    has_header = reading.header(head) if callable(reading.header) else reading.header
    names = column_names(head, has_header)
    decimal = layout.decimal or decimal_mark(head)
    ids, labels = _kinds(names, layout, reading)
    if not (has_header and names[0]):
        ids.add(0)
    if isinstance(cells, bytes):
        skip = head.skipped + (1 + "".join(head.rows[0]).count("\n") if has_header else 0)
        frame = parse(cells, head, skip, len(names), decimal, ids, labels)
    else:
        rows = [row for row in cells[head.skipped + has_header :] if row.count("") < len(row)]
        if not rows:
            raise InputError("has a header but no rows")
        frame = _from_columns(list(zip(*rows, strict=True)), decimal, ids, labels)
    while not has_header and len(names) > 1 and frame.iloc[:, -1].isna().all():
        frame, names = frame.iloc[:, :-1], names[:-1]
    frame = _named(frame, names, path)
    frame = _without_total(frame, path) if len(names) > 1 else frame
    return RawTable(frame, decimal, head, has_header)


def _kinds(names: list[str], layout: Layout, reading: Reading) -> tuple[set[int], set[int]]:
    """The positions of the columns of ids, and of labels."""
    if reading.is_text:
        return set(range(len(names))), set()
    ids = {n for n, name in enumerate(names) if ID_NAME.fullmatch(name)}
    folded = list(map(str.casefold, names))
    wanted = {name.casefold() for name in reading.labels}
    if (chosen := (layout.id_column or "").casefold()) and chosen in folded:
        ids.add(folded.index(chosen))
    return ids, {n for n, name in enumerate(folded) if name in wanted}


def _from_columns(
    columns: list[Any], decimal: str, ids: set[int], labels: set[int]
) -> pd.DataFrame:
    return as_frame(
        [
            from_values(cells, decimal, is_id=n in ids, is_label=n in labels)
            for n, cells in enumerate(columns)
        ]
    )


def _without_ignored(frame: pd.DataFrame, path: Path, ignore: tuple[str, ...]) -> pd.DataFrame:
    if ignore:
        frame = frame.drop(columns=[require_column(frame, name, path=path) for name in ignore])
        if frame.columns.empty:
            raise InputError("has no columns besides those that --ignore drops")
    if frame.columns.has_duplicates:
        repeated = frame.columns[frame.columns.duplicated()].unique()
        raise InputError(f"repeated column names: {listing(repeated)}")
    return frame


def _named(frame: pd.DataFrame, names: list[str], path: Path) -> pd.DataFrame:
    """Name the columns, and drop those with neither a name nor a value."""
    unnamed = [column for column, name in enumerate(names) if not name]
    empty = [column for column in unnamed if frame.iloc[:, column].isna().all()]
    for column in sorted(set(unnamed) - set(empty)):
        if not set(range(column)) <= set(empty):
            raise InputError(
                f"column {column + 1} has values but no name; "
                "name it, or pass --skip-rows if other lines stand above the header"
            )
        names[column] = "index" if "id" in map(str.lower, names) else "id"
    frame.columns = pd.Index(
        [name[1:] if name[:1] == "'" and re.match(FORMULA, name) else name for name in names]
    )
    report_dates(names, path)
    return frame.loc[:, frame.columns != ""] if empty else frame


def _without_total(frame: pd.DataFrame, path: Path) -> pd.DataFrame:
    last = frame.iat[-1, 0]
    is_total = str(last).lower().rstrip(":") in ("total", "totals", "grand total", "sum")
    # A word that other rows have too is a class, such as total against partial.
    if is_total and (frame.iloc[:, 0] == last).sum() == 1:
        log.warning("%s: left out the last row, %r", path, last)
        return frame.iloc[:-1]
    return frame


def find_column(frame: pd.DataFrame, *names: str) -> str | None:
    """The frame's own spelling of the first of `names` that it has, whatever the letter case."""
    for name in names:
        if name in frame.columns:
            return name
        folded = name.strip().casefold()
        for column in frame.columns.tolist():
            if str(column).casefold() == folded:
                return column
    return None


def respelt(
    frame: pd.DataFrame, *names: str, optional: Collection[str] = ()
) -> pd.DataFrame | None:
    """The frame with a format's columns spelt as given, or None if it lacks one of `names`.

    Letter case, spaces and punctuation do not count.
    """
    wanted = pd.Index([*names, *optional])
    own, keys = (
        each.str.lower().str.replace(r"[ _.#]", "", regex=True) for each in (frame.columns, wanted)
    )
    places = keys.get_indexer(own)
    if not np.isin(np.arange(len(names)), places).all():
        return None
    spelt = frame.columns.where(places < 0, wanted[places])
    return frame.set_axis(spelt, axis=1) if spelt.is_unique else None


def require_column(frame: pd.DataFrame, *names: str, path: Path) -> str:
    """As `find_column`, but it is an error if the frame, read from `path`, has none of them."""
    if (column := find_column(frame, *names)) is not None:
        return column
    if len(names) == 1:
        raise InputError(f"{path}: {unknown('column', names[0], frame.columns)}")
    wanted = " or ".join(map(repr, names))
    raise InputError(f"{path}: no column {wanted} among {listing(frame.columns, most=10)}")
