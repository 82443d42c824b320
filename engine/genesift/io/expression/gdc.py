"""A download from the Genomic Data Commons: count files, sample sheet and clinical table."""

import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from genesift.errors import InputError, listing
from genesift.io.content import Describe, Source, beside
from genesift.io.expression.counts import find_files, read_count_files
from genesift.io.expression.descriptions import SampleTable, read_samples, with_numbers
from genesift.io.names import SUMMARY_ROW, snake_case, trimmed
from genesift.io.tables.frames import read_frame, require_column
from genesift.notices import Notices
from genesift.options.reading import Layout

log = Notices(__name__)

_COUNT_FILE = r".*\.(htseq\.counts|rna_seq\.augmented_star_gene_counts\.tsv)"
_SAMPLE_SHEET = r".*sample_sheet.*\.tsv"
_CLINICAL_TABLE = r"clinical(\..*)?\.tsv"
_UUID = re.compile(r"[0-9a-f]{8}(-[0-9a-f]{4}){4}")
_TCGA_PATIENT = r"^(TCGA)[-.](\w{2})[-.](\w{4})\b.*"
_TUMOUR_TYPES = {"Primary": "Primary Tumor", "Recurrence": "Recurrent Tumor"}
_PATIENT_KEYS = (
    *("cases.submitter_id", "case_submitter_id", "submitter_id"),
    *("PATIENT_ID", "bcr_patient_barcode"),
)


def is_sample_sheet(table: pd.DataFrame) -> bool:
    """Whether a table has the columns of GDC's sample sheet."""
    return {"file_name", "case_id", "sample_id"} <= set(map(snake_case, table.columns))


def count_files(folder: Path, *, has_sheet: bool) -> list[Path]:
    """Anyone may call a file `.htseq.counts`; GDC's come with a sheet, or have UUIDs as names."""
    files = find_files(folder, _COUNT_FILE)
    has_sheet = has_sheet or bool(files and find_files(folder, _SAMPLE_SHEET))
    return files if has_sheet or any(_UUID.match(file.name) for file in files) else []


def read_download(
    folder: Path,
    files: list[Path],
    table: SampleTable | None,
    describe: Describe,
    clinical: Path | None,
) -> Source:
    """The count files of a folder, described by a sample sheet: `table`, or the folder's own.

    Of several files for one sample, the one with the most reads in genes is kept. Unless
    `clinical` is given, the folder's own clinical table is named among the result's files.
    """
    found = {} if clinical else {"clinical": _only(folder, _CLINICAL_TABLE, "--clinical")}
    if table is None:
        if (own := _only(folder, _SAMPLE_SHEET, "--samples")) is None:
            raise InputError(
                "holds GDC files but no gdc_sample_sheet; download it from the portal's "
                "cart, and put it there or pass it as --samples"
            )
        table, found["sample sheet"] = read_samples(own), own
    if not is_sample_sheet(table.cells):
        raise InputError("a GDC sample sheet needs the columns File Name, Case ID and Sample ID")
    paths = {path.name.removesuffix(".gz"): path for path in files}
    sheet = _tidy_sheet(table.cells)
    sheet.index = sheet["file_name"].str.removesuffix(".gz").rename(None)
    sheet = sheet[~sheet.index.duplicated()]
    if unlisted := [path.name for name, path in paths.items() if name not in sheet.index]:
        raise InputError(f"the sample sheet does not list {listing(unlisted)}")
    if n_absent := sheet.index.drop(list(paths)).str.fullmatch(_COUNT_FILE).sum():
        log.warning(f"{n_absent:,} count files of the sample sheet are not in the folder")

    source = read_count_files(paths)
    values, in_genes = np.asarray(source.values), ~source.features.index.str.fullmatch(SUMMARY_ROW)
    rows = sheet.loc[list(paths)].iloc[np.argsort(-(values @ in_genes), kind="stable")]
    if (is_spare := rows["sample_id"].duplicated()).any():
        repeated = listing(rows["sample_id"][is_spare].unique())
        log.info(f"sample {repeated}: several count files; kept the one with the most reads")
    rows = rows[~is_spare].sort_values("sample_id")
    described = describe(pd.Index(rows["sample_id"], name="sample"))
    rows = rows[rows["sample_id"].isin(described.index)]
    return Source(
        values[source.rows.index.get_indexer(rows.index)],
        source.features,
        beside(described, rows.set_axis(described.index)),
        {file.name: file for file in files} | {role: file for role, file in found.items() if file},
        "GDC",
        scale="counts",
    )


def _only(folder: Path, name: str, option: str) -> Path | None:
    found = find_files(folder, name)
    if len(found) > 1:
        raise InputError(f"holds {listing(found)}; choose one with {option}")
    return found[0] if found else None


def _tidy_sheet(sheet: pd.DataFrame) -> pd.DataFrame:
    """Columns in snake case, with `sample_type` and `tissue_type` in either layout."""
    sheet = sheet.rename(columns=snake_case).map(_once, na_action="ignore")
    if {"tissue_type", "tumor_descriptor", "specimen_type"} <= set(sheet.columns):
        is_solid = sheet["specimen_type"] == "Solid Tissue"
        normal = np.where(is_solid, "Solid Tissue Normal", "Normal")
        tumour = sheet["tumor_descriptor"].replace(_TUMOUR_TYPES)
        return sheet.assign(sample_type=tumour.mask(sheet["tissue_type"] == "Normal", normal))
    if "sample_type" in sheet:
        is_normal = sheet["sample_type"].str.contains("Normal")
        return sheet.assign(tissue_type=is_normal.map({True: "Normal", False: "Tumor"}))
    return sheet


def _once(cell: object) -> str:
    """A file that pools samples lists a value for each; most are the same."""
    return ", ".join(sorted({part.strip() for part in str(cell).split(",")}))


def read_clinical(path: Path) -> pd.DataFrame:
    """One row for each patient, from the primary diagnosis, under the columns' short names."""
    table = read_frame(path, Layout(decimal="."), is_text=True).replace("--", None)
    key = require_column(table, *_PATIENT_KEYS, path=path)
    table = table.set_index(key).rename_axis("patient")
    # A patient has several treatments, so none of them describes the patient.
    table = table.loc[:, ~table.columns.str.match(r"treatments\.|treatment_")]
    table.columns = table.columns.str.rpartition(".").get_level_values(-1)
    table = table.loc[:, ~table.columns.duplicated()]
    marks = table.filter(["diagnosis_is_primary_disease", "classification_of_tumor"])
    is_other = [~marks[name].astype(str).str.casefold().isin(["true", "primary"]) for name in marks]
    if is_other:
        table = table.iloc[np.lexsort(is_other[::-1])]
    return with_numbers(table[~table.index.duplicated()], ".", ())


def with_clinical(source: Source, path: Path) -> Source:
    """Add each sample's patient's row, found by a column of the samples or by their barcodes."""
    records, samples = read_clinical(path), source.rows
    named = [trimmed(cells) for _, cells in samples.select_dtypes(exclude="floating").items()]
    names = [*named, trimmed(samples.index)]
    barcodes = [ids.str.replace(_TCGA_PATIENT, r"\1-\2-\3", regex=True) for ids in names]
    owners = max([*names, *barcodes], key=lambda ids: ids.unique().isin(records.index).sum())
    if not owners.isin(records.index).any():
        raise InputError(
            f"{path}: none of its patients ({listing(records.index, most=3)}) is found in a "
            "column of the samples, or in their barcodes"
        )
    if len(lacking := owners[~owners.isin(records.index)].unique()):
        log.warning(f"{path}: has no row for patient {listing(lacking)}")
    rows = beside(samples, records.reindex(owners).set_axis(samples.index))
    added = rows.columns[samples.shape[1] :] if source.values is None else ()
    files = source.files | {"clinical": path}
    return replace(source, rows=rows, files=files, described=(*source.described, *added))
