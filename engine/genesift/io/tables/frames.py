"""The one reader for everyday tabular files, and the writer of tab-separated results."""

import logging
import re
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

import pandas as pd

from genesift.errors import InputError, listing, require_choice, unknown
from genesift.io.files import replacing
from genesift.io.streams import blaming, read_utf8, require_file
from genesift.io.tables.delimited import (
    FORMULA,
    as_line,
    as_text,
    decimal_mark,
    parse,
    parse_as_text,
    read_head,
)
from genesift.options.reading import AUTOMATIC, Layout

log = logging.getLogger(__name__)

ID_NAME = re.compile(
    r"""\#?(?:
        (?:.*[ _.-])?id | (?-i:.*[a-z]I[Dd]) | (?:uu?|[eps]|case|cell)id | \# | no\.
        | idx | index | __index_level_\d+__ | unnamed:[ ]0(?:\.\d+)? | \.\.\.1
        | name | feature | term | symbol | barcode | accession | identifier
        | ensembl | entrez(?:[ _.-]?gene)?(?:id)?
        | (?:row|sample|gene|patient|subject|participant|donor|specimen|probe|record)
          (?:[ _.-]?(?:id|names?|no\.?|nr|number|symbol))?
    )""",
    re.IGNORECASE | re.VERBOSE,
)
"""Column names that announce identifiers. Such a column is text, even if it holds numbers."""

_SPREADSHEETS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
_MONTH = "(?:feb|m[aä]r|mrz|apr|sept?|o[ck]t|nov|de[cz])"
_DATE = re.compile(
    rf"(?im)^(?:\d\d?[-. ]+{_MONTH}(?:-\d+)?|{_MONTH}[- ]\d\d|"
    r"\d{4}-\d\d-\d\d(?: 00:00:00)?|\d\d?[/.]\d\d?[/.]\d{4})$"
)


def read_frame(path: Path, layout: Layout = AUTOMATIC, *, header: bool = True) -> pd.DataFrame:
    """Read delimited text (maybe compressed), a spreadsheet or Parquet.

    Rows are numbered from 0 and every column stays a column; an unnamed first one is called `id`.
    A column is numeric if all its cells are numbers or missing, unless its name announces
    identifiers. In a column of text only empty cells are missing. Without `header`, columns are
    called "0", "1" and so on, and the first is text.
    """
    path = Path(path)
    require_file(path)
    with blaming(path):
        if path.suffix.lower() in (".parquet", ".pq"):
            frame = _read_parquet(path)
        elif path.suffix.lower() in _SPREADSHEETS:
            cells = as_text(_sheet_rows(path, layout.sheet))
            as_typed = replace(layout, separator="\t", decimal=layout.decimal or ".")
            frame = _read_text(cells, path, as_typed, header)
        else:
            frame = _read_text(read_utf8(path, layout.encoding), path, layout, header)
        frame = _without_ignored(frame, path, layout.ignore)
        return _turned(frame, path, layout) if layout.features_in_rows else frame


def _without_ignored(frame: pd.DataFrame, path: Path, ignore: tuple[str, ...]) -> pd.DataFrame:
    if ignore:
        frame = frame.drop(columns=[require_column(frame, name, path=path) for name in ignore])
        if frame.columns.empty:
            raise InputError("has no columns besides those that --ignore drops")
    if frame.columns.has_duplicates:
        repeated = frame.columns[frame.columns.duplicated()].unique()
        raise InputError(f"repeated column names: {listing(repeated)}")
    return frame


def _turned(frame: pd.DataFrame, path: Path, layout: Layout) -> pd.DataFrame:
    """Swap rows and columns. The cells are parsed afresh, since a type now belongs to a row."""
    names = frame.pop(require_column(frame, layout.id_column or frame.columns[0], path=path))
    columns = [(layout.id_column or "id", names), *frame.items()]
    text = b"".join(as_line(name, cells) for name, cells in columns)
    plain = replace(layout, separator="\t", skip_rows=0, features_in_rows=False)
    return _without_ignored(_read_text(text, path, plain), path, ())


def _read_parquet(path: Path) -> pd.DataFrame:
    frame = pd.read_parquet(path).rename(columns=str)
    if frame.index.names != [None]:
        return frame.reset_index(allow_duplicates=True)
    if not frame.index.equals(pd.RangeIndex(len(frame))):
        return frame.reset_index(names="index", allow_duplicates=True)
    return frame


def _sheet_rows(path: Path, sheet: str | None) -> Iterable[list[object]]:
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        with CalamineWorkbook.from_path(path) as book:
            if sheet is None:
                sheet = book.sheet_names[0]
                if len(book.sheet_names) > 1:
                    log.info("%s: reading sheet %r; choose another with --sheet", path, sheet)
            require_choice("sheet", sheet, book.sheet_names)
            # Calamine knows no merged cells in OpenDocument files.
            tells_merges = path.suffix.lower() != ".ods"
            page = book.get_sheet_by_name(sheet, load_merged_cells=tells_merges)
            rows = page.to_python(skip_empty_area=False)
    except CalamineError as error:
        raise InputError(f"is not a readable spreadsheet ({error})") from None
    # A cell that is merged down several rows, such as their class, counts for each of them.
    for (top, column), (bottom, _) in page.merged_cell_ranges if tells_merges else ():
        for row in rows[top + 1 : bottom + 1]:
            if column < len(row) and row.count("") < len(row):
                row[column] = rows[top][column]
    return (
        [int(cell) if isinstance(cell, float) and cell.is_integer() else cell for cell in row]
        for row in rows
    )


def _read_text(data: bytes, path: Path, layout: Layout, header: bool = True) -> pd.DataFrame:
    head = read_head(data, layout.separator, layout.skip_rows)
    if head.skipped and layout.skip_rows is None:
        log.info("%s: the table starts on line %d", path, head.skipped + 1)
    if not (first := head.rows[0]):
        raise InputError(f"line {head.skipped + 1} is blank, not a header; check --skip-rows")
    names = [name.strip() for name in first] if header else list(map(str, range(len(first))))
    names[0] = names[0].removeprefix("# ")
    lengths = [len(row) for row in head.rows[1:] if len(row) > 1]
    if header and lengths and min(lengths) == len(names) + 1:
        row_ends = [row[-1].strip() for row in head.rows[1:] if row]
        names.insert(0 if any(row_ends) else len(names), "")
    lines = head.skipped + (1 + "".join(first).count("\n") if header else 0)

    if layout.features_in_rows:
        cells = parse_as_text(data, lines, head, len(names))
    else:
        chosen = (layout.id_column or "").casefold()
        text = [
            column
            for column, name in enumerate(names)
            if ID_NAME.fullmatch(name) or name.casefold() == chosen or not (header or column)
        ]
        cells = parse(data, lines, head, len(names), layout.decimal or decimal_mark(head), text)
    frame = _named(cells, names, path)
    return _without_total(frame, path) if header and len(names) > 1 else frame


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


def report_dates(names: Iterable[str], path: Path) -> None:
    """Warn of gene symbols, such as SEPT2 and MARCH1, that a spreadsheet turned into dates."""
    text = "\n".join(names)
    dates = _DATE.findall(text)
    if 0 < len(dates) <= (text.count("\n") + 1) / 2:
        log.warning(
            "%s: %s may be gene symbols that a spreadsheet turned into dates", path, listing(dates)
        )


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


def require_column(frame: pd.DataFrame, *names: str, path: Path) -> str:
    """As `find_column`, but it is an error if the frame, read from `path`, has none of them."""
    if (column := find_column(frame, *names)) is not None:
        return column
    if len(names) == 1:
        raise InputError(f"{path}: {unknown('column', names[0], frame.columns)}")
    wanted = " or ".join(map(repr, names))
    raise InputError(f"{path}: no column {wanted} among {listing(frame.columns, most=10)}")


def write_tsv(frame: pd.DataFrame, path: Path) -> None:
    """Write the columns (not the index) at full precision, whole or not at all.

    Text that a spreadsheet would run as a formula gets a leading apostrophe, which `read_frame`
    takes off again.
    """
    safe = frame.rename(columns=_defused)
    for column, kind in safe.dtypes.items():
        if not pd.api.types.is_numeric_dtype(kind):
            safe[column] = safe[column].map(_defused)
    with replacing(Path(path)) as partial:
        safe.to_csv(partial, sep="\t", index=False, lineterminator="\n")


_NEEDS_APOSTROPHE = re.compile(rf"(?!-\d+(?:\.\d+)?\Z)\s*{FORMULA}")


def _defused(cell: object) -> object:
    return f"'{cell}" if isinstance(cell, str) and _NEEDS_APOSTROPHE.match(cell) else cell
