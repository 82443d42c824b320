"""An expression matrix with the description of its samples, from a file or a folder."""

import logging
import re
from collections import Counter
from dataclasses import dataclass, replace
from pathlib import Path

import pandas as pd

from genesift.errors import InputError, listing
from genesift.io.expression import gdc
from genesift.io.expression.counts import read_count_files, read_counts, short_name
from genesift.io.expression.geo import is_series_matrix
from genesift.io.expression.samples import match_samples, patients, read_samples
from genesift.io.streams import blaming
from genesift.io.tables.frames import require_column
from genesift.options.reading import AUTOMATIC, Layout

log = logging.getLogger(__name__)

_UUID = re.compile(r"[0-9a-f]{8}(-[0-9a-f]{4}){4}")
_COUNT_FILE = re.compile(r"(?i)[^.].*\.(txt|tsv|csv|tab|counts?|htseq)(\.gz)?")


@dataclass(frozen=True)
class Expression:
    values: pd.DataFrame
    """Genes × samples, with every row that was read."""
    samples: pd.DataFrame
    """A row for each column of `values`; it has no columns if nothing describes the samples."""
    files: dict[str, Path]
    """Every file that was read, by its role."""


def read_expression(
    path: Path,
    samples: Path | None = None,
    *,
    clinical: Path | None = None,
    layout: Layout = AUTOMATIC,
) -> Expression:
    """Read a matrix, a GEO series matrix, a GDC download, or a folder with a file per sample.

    `samples` is a table, a series matrix or a GDC sample sheet, and `clinical` GDC's clinical
    table. A series matrix describes itself, and a GDC folder may hold its own two tables.
    """
    if samples is None and not path.is_dir() and is_series_matrix(path):
        samples = path
    table = None if samples is None else read_samples(samples, Layout(encoding=layout.encoding))
    rows = None
    if not path.is_dir():
        values, files = read_counts(path, layout), {"expression": path}
    elif downloads := _gdc_files(path, table):
        files = {file.name: file for file in downloads}
        if table is not None and gdc.is_sample_sheet(table):
            sheet, table = table, None
        else:
            files["sample sheet"] = _sample_sheet(path)
            sheet = read_samples(files["sample sheet"])
        values, rows = gdc.merge_download(downloads, sheet)
        clinical = clinical or _only(path, gdc.CLINICAL_TABLE, "--clinical")
    else:
        files = _file_per_sample(path, [samples, clinical])
        values = read_count_files(files, replace(layout, ignore=()))

    if path.is_dir() or is_series_matrix(path):
        values = values.drop(columns=[require_column(values, n, path=path) for n in layout.ignore])
    names = values.columns.rename("sample")
    rows = pd.DataFrame(index=names) if rows is None else rows.loc[names]
    if table is not None and samples is not None:
        with blaming(samples):
            rows = _beside(match_samples(table, values.columns), rows)
    if clinical is not None:
        rows = _beside(rows, _clinical_rows(clinical, rows))
    tables = {"samples": samples, "clinical": clinical}
    return Expression(values, rows, files | {role: file for role, file in tables.items() if file})


def _find(folder: Path, name: re.Pattern[str]) -> list[Path]:
    visible = (path for path in folder.rglob("[!.]*") if path.is_file())
    return sorted(path for path in visible if name.fullmatch(path.name))


def _gdc_files(folder: Path, table: pd.DataFrame | None) -> list[Path]:
    """Anyone may call a file `.htseq.counts`; GDC's come with a sheet, and have UUIDs as names."""
    files = _find(folder, gdc.COUNT_FILE)
    has_sheet = _find(folder, gdc.SAMPLE_SHEET) or (
        table is not None and gdc.is_sample_sheet(table)
    )
    return files if has_sheet or any(_UUID.match(file.name) for file in files) else []


def _only(folder: Path, name: re.Pattern[str], option: str) -> Path | None:
    found = _find(folder, name)
    if len(found) > 1:
        raise InputError(f"{folder}: holds {listing(found)}; choose one with {option}")
    return found[0] if found else None


def _sample_sheet(folder: Path) -> Path:
    if (sheet := _only(folder, gdc.SAMPLE_SHEET, "--samples")) is None:
        raise InputError(
            f"{folder}: holds GDC files but no gdc_sample_sheet; download it from the portal's "
            "cart, and put it there or pass it as --samples"
        )
    return sheet


def _file_per_sample(folder: Path, tables: list[Path | None]) -> dict[str, Path]:
    others = {table.resolve() for table in tables if table}
    paths = [path for path in _find(folder, _COUNT_FILE) if path.resolve() not in others]
    if not paths:
        raise InputError(f"{folder}: holds no count files (.txt, .tsv, .csv, .tab or .counts)")
    names = [short_name(path.name) for path in paths]
    if repeated := [name for name, count in Counter(names).items() if count > 1]:
        raise InputError(f"{folder}: holds several files for sample {listing(repeated)}")
    return dict(zip(names, paths, strict=True))


def _clinical_rows(path: Path, samples: pd.DataFrame) -> pd.DataFrame:
    records = gdc.read_clinical(path)
    owners = patients(samples, "case_id" if "case_id" in samples else None)
    if owners is None or not owners.isin(records.index).any():
        raise InputError(
            f"{path}: none of its patients ({listing(records.index, most=3)}) is found in a "
            "patient or case column of the samples, or in their barcodes"
        )
    if len(lacking := owners[~owners.isin(records.index)].unique()):
        log.warning(f"{path}: has no row for patient {listing(lacking)}")
    return records.reindex(owners).set_axis(samples.index)


def _beside(first: pd.DataFrame, second: pd.DataFrame) -> pd.DataFrame:
    """The columns of both; where they share a name, those of `first`."""
    return pd.concat([first, second.drop(columns=first.columns, errors="ignore")], axis=1)
