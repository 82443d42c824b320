"""A download from the Genomic Data Commons: count files, sample sheet and clinical table."""

import logging
import re
from collections.abc import Iterable
from pathlib import Path

import numpy as np
import pandas as pd

from genesift.errors import InputError, listing
from genesift.io.expression.counts import SUMMARY_ROW, read_count_files
from genesift.io.expression.samples import snake_case
from genesift.io.tables.frames import read_frame, require_column
from genesift.options.reading import Layout

log = logging.getLogger(__name__)

COUNT_FILE = re.compile(r".*\.(htseq\.counts|rna_seq\.augmented_star_gene_counts\.tsv)(\.gz)?")
SAMPLE_SHEET = re.compile(r".*sample_sheet.*\.tsv(\.gz)?")
CLINICAL_TABLE = re.compile(r"clinical(\..*)?\.tsv(\.gz)?")

_TABS = Layout(separator="\t", decimal=".")
_TUMOUR_TYPES = {"Primary": "Primary Tumor", "Recurrence": "Recurrent Tumor"}


def is_sample_sheet(table: pd.DataFrame) -> bool:
    return {"file_name", "case_id", "sample_id"} <= set(map(snake_case, table.columns))


def merge_download(files: Iterable[Path], sheet: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Genes × samples, and the sheet's row for each sample.

    Of several files for one sample, the one with the most reads in genes is kept.
    """
    if not is_sample_sheet(sheet):
        raise InputError("a GDC sample sheet needs the columns File Name, Case ID and Sample ID")
    paths = {path.name.removesuffix(".gz"): path for path in files}
    sheet = _tidy_sheet(sheet)
    sheet.index = sheet["file_name"].str.removesuffix(".gz").rename(None)
    sheet = sheet[~sheet.index.duplicated()]
    if unlisted := [path.name for name, path in paths.items() if name not in sheet.index]:
        raise InputError(f"the sample sheet does not list {listing(unlisted)}")
    if n_absent := sum(map(bool, map(COUNT_FILE.fullmatch, sheet.index.drop(list(paths))))):
        log.warning(f"{n_absent:,} count files of the sample sheet are not in the folder")

    counts = read_count_files(paths)
    in_genes = ~counts.index.str.fullmatch(SUMMARY_ROW.pattern)
    reads = pd.Series(in_genes @ counts.to_numpy(), counts.columns)
    rows = sheet.loc[reads.sort_values(ascending=False, kind="stable").index]
    if (is_spare := rows["sample_id"].duplicated()).any():
        repeated = listing(rows["sample_id"][is_spare].unique())
        log.info(f"sample {repeated}: several count files; kept the one with the most reads")
    rows = rows[~is_spare].sort_values("sample_id")
    names = pd.Index(rows["sample_id"], name="sample")
    return counts[rows.index].set_axis(names, axis=1), rows.set_axis(names)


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
    table = read_frame(path, _TABS)
    key = require_column(
        table, "cases.submitter_id", "case_submitter_id", "submitter_id", path=path
    )
    table = table.set_index(key).rename_axis("patient")
    # A patient has several treatments, so none of them describes the patient.
    table = table.loc[:, ~table.columns.str.match(r"treatments\.|treatment_")]
    table.columns = table.columns.str.rpartition(".").get_level_values(-1)
    table = table.loc[:, ~table.columns.duplicated()]
    marks = table.filter(["diagnosis_is_primary_disease", "classification_of_tumor"])
    is_other = [~marks[name].astype(str).str.casefold().isin(["true", "primary"]) for name in marks]
    if is_other:
        table = table.iloc[np.lexsort(is_other[::-1])]
    return table[~table.index.duplicated()]
