"""Expression across tissues, in long or wide form, and the Human Protein Atlas's summary."""

from pathlib import Path

import numpy as np
import pandas as pd

from genesift.errors import InputError, listing
from genesift.io.expression.matrices import GENE_DETAILS
from genesift.io.genes.labels import likeliest_gene_column
from genesift.io.names import ID_NAME, report_dates
from genesift.io.tables.columns import holds_numbers, number_like
from genesift.io.tables.frames import find_column, require_column
from genesift.notices import Notices

log = Notices(__name__)

_SAMPLE_NAMES = ("tissue", "sample", "sample_id", "cancer", "cell line", "cell type", "condition")
_VALUE_NAMES = ("nTPM", "NX", "TPM", "FPKM", "RPKM", "value", "expression")


def atlas_column(frame: pd.DataFrame, categories: str) -> str | None:
    """The summary's column of "tissue" or "cancer" categories, under its new or its old name."""
    return find_column(frame, f"RNA {categories} distribution", f"RNA {categories} category")


def by_gene(frame: pd.DataFrame, path: Path, id_column: str | None) -> pd.DataFrame:
    """The other columns, indexed by the column that names the genes."""
    if id_column is None:
        sample = find_column(frame, *_SAMPLE_NAMES)
        id_column = likeliest_gene_column(frame.loc[:, frame.columns != sample])
        _require_header(frame, id_column)
    genes = frame[require_column(frame, id_column, path=path)]
    if genes.hasnans:
        raise InputError(f"row {genes.isna().argmax() + 1} names no gene in column {genes.name!r}")
    if genes.dtype.kind == "f":
        raise InputError(f"column {genes.name!r} holds fractions, not genes; check --id-column")
    report_dates(genes.drop_duplicates().astype(str), path)
    return frame.drop(columns=genes.name).set_axis(pd.Index(genes.astype(str), name="gene"))


def _require_header(frame: pd.DataFrame, id_column: str) -> None:
    """A first row of values would otherwise pass for the names of samples, and lose its gene."""
    others = frame.columns.drop(id_column).to_series()
    if len(others) and number_like(others).all() and not ID_NAME.fullmatch(id_column):
        raise InputError(
            f"its first row ({listing(frame.columns)}) looks like a gene, not a header; "
            "add a header, or if it is one, name the column of genes with --id-column"
        )


def expression_values(frame: pd.DataFrame, path: Path, value: str | None) -> pd.DataFrame:
    """The measured columns of a table indexed by gene: one in long form, many in wide form."""
    sample = find_column(frame, *_SAMPLE_NAMES)
    if value is not None:
        columns = [require_column(frame, value, path=path)]
    elif sample is not None and (known := find_column(frame, *_VALUE_NAMES)):
        columns = [known]
    else:
        columns = [name for name in frame if name != sample or frame.index.is_unique]
        columns = [n for n in columns if not (ID_NAME.fullmatch(n) or GENE_DETAILS.fullmatch(n))]
    numeric = [n for n in columns if frame[n].dtype.kind in "iuf" or holds_numbers(frame[n])]
    if not numeric:
        raise InputError(f"has no expression values in the columns [{listing(columns)}]")
    if sample is not None and sample not in numeric and len(numeric) > 1:
        raise InputError(f"choose the column of values with --value: {listing(numeric)}")
    values = frame[numeric].astype(np.float64)
    log.info("%s: expression is read from %s", path, listing(numeric))
    if np.isinf(values).any(axis=None):
        raise InputError(f"gene {np.isinf(values).any(axis=1).idxmax()} has an infinite value")

    n_missing = int(values.isna().sum().sum())
    if sample is not None and len(numeric) == 1:
        n_missing += max(0, frame.index.nunique() * frame[sample].nunique() - len(frame))
    if n_missing:
        log.warning(f"{path}: ignored {n_missing:,} missing values")
    if (values < 0).any(axis=None):
        log.warning("%s: has negative values; --threshold must be on the same scale", path)
    return values
