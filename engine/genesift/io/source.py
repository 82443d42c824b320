"""The one way in: any file or folder of samples, read with no decision about what it means."""

import re
from collections.abc import Callable, Collection
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from genesift.errors import InputError
from genesift.imports import importing
from genesift.io.content import Source, beside
from genesift.io.expression import counts, gdc, geo, tenx
from genesift.io.expression.descriptions import read_samples, with_numbers
from genesift.io.expression.matrices import read_matrix
from genesift.io.request import Request, from_page, joined
from genesift.io.streams import blaming, inner_suffix, is_text, read_start, read_utf8
from genesift.io.tables.arff import read_arff
from genesift.io.tables.columns import LABEL_NAMES
from genesift.io.tables.frames import Reading, read_page, require_column
from genesift.options.reading import AUTOMATIC, Layout

__all__ = ["Source", "read_source"]

_OTHER_FORMATS = {
    r"\.soft|\^(DATABASE|SERIES|PLATFORM|SAMPLE|DATASET) ?=.*": (
        "a GEO SOFT file; download the series matrix from the same page of GEO"
    ),
    r"\.vcf|\.pgen|\.ped|##fileformat=VCF.*": "a file of genotypes; run `plink2 --export A` on it",
    r"\.h5|\.loom": "HDF5, but not AnnData; read it with scanpy, and save it as .h5ad",
    r"\.rds|\.rdata|\.rda": "a file of R's; save its table with write.csv",
    r"\.cls": "a CLS file of classes; pass it as --samples, after its GCT file",
}
"""What to do with a file that has this suffix or first line."""


def read_source(
    path: Path,
    *,
    samples: Path | None = None,
    clinical: Path | None = None,
    layer: str | None = None,
    layout: Layout = AUTOMATIC,
    keep_rows: Callable[[pd.DataFrame], np.ndarray] | None = None,
    labels: Collection[str] = (),
) -> Source:
    """Read a table, a matrix with its samples, an `.h5ad` file or a folder.

    Parameters
    ----------
    path : Path
        The data. A table has features in its rows if its format or `layout` says so, or if
        `samples` names its columns.
    samples : Path, optional
        A description of the samples: a table, a GEO series matrix, a GDC sample sheet or a CLS
        file. It picks the samples if all its rows are found.
    clinical : Path, optional
        GDC's or cBioPortal's table of the patients.
    layer : str, optional
        The layer of an `.h5ad` file to read in place of `X`; "raw" is its `.raw`.
    layout : Layout
        How the data is laid out. Its `encoding` and `ignore` also apply to `samples`.
    keep_rows : callable, optional
        From the samples' description to a mask. Only those rows of an `.h5ad` file are loaded.
    labels : collection of str
        Columns of classes or groups besides `label` and `class`. They are text unless they hold
        whole numbers, and in a table with features in rows they are rows.

    Returns
    -------
    Source
    """
    path, labels = Path(path), [*labels, *LABEL_NAMES]
    table = None if samples is None else read_samples(Path(samples), layout.encoding, labels)
    if table is not None:
        own = list(filter(table.column, layout.ignore))
        table = table.without(own)
        layout = replace(layout, ignore=tuple(name for name in layout.ignore if name not in own))
    request = Request(path, layout, table, labels)
    with blaming(path):
        if path.suffix.lower() == ".h5ad":
            with importing():
                from genesift.io.h5ad import read_h5ad

            source = read_h5ad(path, layer, layout, table.describe if table else None, keep_rows)
        elif layer is not None:
            raise InputError("has no layers; --layer applies to .h5ad files")
        elif path.is_dir():
            source = _read_folder(request, clinical)
            clinical = clinical or source.files.get("clinical")
        else:
            source = _read_file(request)
    if table is not None:
        label = "class" if table.is_positional else source.label
        source = replace(source, files=source.files | {"samples": table.path}, label=label)
    return source if clinical is None else gdc.with_clinical(source, Path(clinical))


def _read_folder(request: Request, clinical: Path | None) -> Source:
    folder, layout, table = request.path, request.layout, request.table
    if matrix := tenx.find_matrix(folder):
        with blaming(matrix):
            return tenx.read_tenx(matrix, request.describe_unignored, layout.encoding)
    is_sheet = table is not None and gdc.is_sample_sheet(table.cells)
    if files := gdc.count_files(folder, has_sheet=is_sheet):
        describe = (replace(request, table=None) if is_sheet else request).describe_unignored
        return gdc.read_download(folder, files, table if is_sheet else None, describe, clinical)
    tables = {Path(path).resolve() for path in (table and table.path, clinical) if path}
    each = replace(layout, ignore=())
    return counts.read_folder(folder, request.describe_unignored, each, tables)


def _read_file(request: Request) -> Source:
    path, layout = request.path, request.layout
    suffix = inner_suffix(path)
    _refuse_other_format(suffix)
    start = read_start(path, layout.encoding, 2**12).decode() if is_text(path) else ""
    _refuse_other_format(start.partition("\n")[0])
    if start.startswith("%%MatrixMarket"):
        return tenx.read_tenx(path, request.describe_unignored, layout.encoding)
    if suffix == ".arff" or re.match(r"(?i)(\s*%.*\n)*\s*@relation", start):
        source = read_arff(path, layout.encoding)
        ignored = [require_column(source.rows, name, path=path) for name in layout.ignore]
        return joined(replace(source, rows=source.rows.drop(columns=ignored)), request)
    if geo.is_series_matrix(path, layout.encoding):
        return _read_series(request)
    header = partial(counts.has_header, labels=request.labels)
    page = read_page(path, layout, Reading(header, request.labels))
    if page.head and request.table is None and "!Series_" in str(page.head.titles[:1]):
        raise InputError("is a GEO series matrix, which is read only as text; save it as .tsv")
    return from_page(page, request)


def _refuse_other_format(sign: str) -> None:
    for pattern, advice in _OTHER_FORMATS.items():
        if re.fullmatch(pattern, sign):
            raise InputError(f"is {advice}")


def _read_series(request: Request) -> Source:
    """A series matrix describes its own samples."""
    path, text = request.path, read_utf8(request.path, request.layout.encoding)
    own = geo.series_samples(text)
    page = geo.series_table(path, text, request.layout)
    ids, *names = page.frame.columns
    source = read_matrix(page, path, request.describe, id_column=ids, samples=names)
    described = own.drop_duplicates("geo_accession").set_index("geo_accession", drop=False)
    described = with_numbers(described.reindex(source.rows.index), page.decimal, request.labels)
    return replace(source, rows=beside(source.rows, described), format="GEO series matrix")
