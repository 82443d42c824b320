"""Tables that say how genes are regulated: results from R, and genes that are known."""

import re
from collections.abc import Iterable
from pathlib import Path

import numpy as np
import pandas as pd

from genesift.errors import InputError, listing
from genesift.io.genes.identifiers import Identifiers
from genesift.io.genes.labels import gene_columns
from genesift.io.streams import blaming
from genesift.io.tables.frames import find_column, read_frame, require_column

TOOLS = ("deseq2", "edger", "voom")

_ADJUSTED_P = ("padj", "FDR", "adj.P.Val")
_DIRECTION_COLUMNS = ("direction", "regulation", "up", "label", "class")
_FOLD_CHANGE = re.compile(r"(?i)log2?[ _.]?(fc|fold)")
_WORDS = {
    1: r"up(?:[ _-]?regulat\w+)?|ur|true|\+",
    -1: r"down(?:[ _-]?regulat\w+)?|dr|false|-",
}


def _by_gene(table: pd.DataFrame, values: list[str], genes: pd.Index, path: Path) -> pd.DataFrame:
    """The columns `values` of the rows that name one of `genes`, indexed by it."""
    others = table.drop(columns=values)
    if others.columns.empty:
        raise InputError(f"{path}: has no column of genes")
    _, positions = Identifiers(genes).join(others[gene_columns(others)], path)
    return table.loc[positions >= 0, values].set_axis(genes[positions[positions >= 0]])


def read_results(paths: Iterable[Path], genes: pd.Index) -> pd.DataFrame:
    """For each of `genes`, a log2 fold change per tool, and `padj` if any table has one.

    A table is DESeq2's `results`, edgeR's `topTags` or limma's `topTable`, or has columns whose
    names start with those of `TOOLS`.
    """
    columns: dict[str, pd.Series] = {}
    adjusted: dict[str, pd.Series] = {}
    for path in paths:
        table = read_frame(path)
        with blaming(path):
            tools, padj = _tool_columns(table), find_column(table, *_ADJUSTED_P)
            if repeated := tools.keys() & columns.keys():
                raise InputError(f"is a second table of {listing(sorted(repeated))} results")
            found = _by_gene(table, [*tools.values(), *filter(None, [padj])], genes, path)
            found = found[~found.index.duplicated()].astype(np.float64).reindex(genes)
        columns |= {tool: found[column] for tool, column in tools.items()}
        if padj is not None:
            adjusted[min(tools)] = found[padj]
    results = pd.DataFrame({tool: columns[tool] for tool in TOOLS if tool in columns})
    return results.assign(padj=adjusted[min(adjusted)]) if adjusted else results


def _tool_columns(table: pd.DataFrame) -> dict[str, str]:
    if column := find_column(table, "log2FoldChange"):
        return {"deseq2": column}
    if column := find_column(table, "logFC"):
        return {"voom" if find_column(table, "AveExpr", "adj.P.Val") else "edger": column}
    named = {
        tool: column
        for tool in TOOLS
        for column in table
        if column.lower() == tool
        or (column.lower().startswith(tool) and _FOLD_CHANGE.search(column))
    }
    if not named:
        raise InputError(f"has no column log2FoldChange or logFC among {listing(table.columns)}")
    return named


def read_known(path: Path, genes: pd.Index, column: str | None = None) -> pd.Series:
    """The `directions` of those rows of the file that name one of `genes`."""
    table = read_frame(path)
    changes = filter(_FOLD_CHANGE.search, table.columns)
    names = [column] if column else [*_DIRECTION_COLUMNS, *changes]
    column = require_column(table, *names, path=path)
    with blaming(path):
        table[column] = directions(table[column])
        return _by_gene(table, [column], genes, path)[column]


def directions(values: pd.Series) -> pd.Series:
    """1 for up, −1 for down, else 0 or NaN, from words, 1 and 0, or log fold changes."""
    if values.dtype.kind in "biuf":
        numbers = values.astype(np.float64)
        return 2 * numbers - 1 if numbers.dropna().isin([0, 1]).all() else np.sign(numbers)
    words, signs = values.astype(str).str.lower(), pd.Series(np.nan, values.index)
    for sign, pattern in _WORDS.items():
        signs[words.str.fullmatch(pattern, na=False)] = sign
    if (unread := signs.isna() & values.notna()).any():
        raise InputError(
            f"column {values.name!r} holds {listing(values[unread].unique())}; "
            "expected up or down, 1 or 0, or a log fold change"
        )
    return signs
