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

_ADJUSTED_P = re.compile(
    r"(?i)fdr|q[ _.-]?val(ue)?s?|p[ _.]?(val(ue)?s?)?[ _.]?adj\w*|adj\w*[ _.]?p([ _.-]?val(ue)?s?)?"
)
_DIRECTION_COLUMNS = ("direction", "regulation", "up", "label", "class")
_FOLD_CHANGE = re.compile(r"(?i)log2?[ _.]?(fc|fold)")
_WORDS = {
    1: r"up(?:[ _-]?regulat\w+)?|ur|true|\+",
    -1: r"down(?:[ _-]?regulat\w+)?|dr|false|-",
}


def _by_gene(
    table: pd.DataFrame, values: pd.DataFrame, genes: pd.Index, path: Path
) -> pd.DataFrame:
    """The rows of `values` where `table` names one of `genes`, indexed by it."""
    if table.columns.empty:
        raise InputError(f"{path}: has no column of genes")
    _, positions = Identifiers(genes).join(table[gene_columns(table)], path)
    return values[positions >= 0].set_axis(genes[positions[positions >= 0]])


def read_results(paths: Iterable[Path], genes: pd.Index) -> pd.DataFrame:
    """For each of `genes`, a log2 fold change per tool, and `padj` if any table has one."""
    columns: dict[str, pd.Series] = {}
    adjusted: dict[str, pd.Series] = {}
    for path in paths:
        table = read_frame(path)
        if (results := as_results(table, path)) is None:
            raise InputError(
                f"{path}: has no column log2FoldChange or logFC among {listing(table.columns)}"
            )
        tools = results.filter(TOOLS).columns
        if repeated := tools.intersection(list(columns)).tolist():
            raise InputError(f"{path}: is a second table of {listing(repeated)} results")
        found = _by_gene(table, results, genes, path)
        found = found[~found.index.duplicated()].reindex(genes)
        columns |= {tool: found[tool] for tool in tools}
        if "padj" in found:
            adjusted[min(tools)] = found["padj"]
    results = pd.DataFrame({tool: columns[tool] for tool in TOOLS if tool in columns})
    return results.assign(padj=adjusted[min(adjusted)]) if adjusted else results


def as_results(table: pd.DataFrame, source: Path) -> pd.DataFrame | None:
    """The numbers of a table of differential expression, or None if it has no fold changes.

    Parameters
    ----------
    table : DataFrame
        DESeq2's `results`, edgeR's `topTags`, limma's `topTable`, the markers of Seurat or scanpy,
        or a table with columns whose names start with those of `TOOLS`.
    source : Path
        What messages call it.

    Returns
    -------
    DataFrame or None
        Log2 fold changes under the names of `TOOLS`, then any `padj`, and DEGnet's `call`.
    """
    if not (columns := _tool_columns(table)):
        return None
    columns["padj"] = next(filter(_ADJUSTED_P.fullmatch, table.columns), "")
    columns["call"] = "call" if "consensus" in table else ""
    numbers = {}
    for name, column in columns.items():
        if column in table and column:
            numbers[name] = pd.to_numeric(table[column], errors="coerce").astype(np.float64)
            if (is_text := numbers[name].isna() & table[column].notna()).any():
                row = int(is_text.to_numpy().argmax())
                raise InputError(
                    f"{source}: row {row + 1:,}, column {column!r} holds "
                    f"{table[column].iloc[row]!r}, but a plain number is needed; check --decimal"
                )
    return pd.DataFrame(numbers)


def _tool_columns(table: pd.DataFrame) -> dict[str, str]:
    named = {
        tool: column
        for tool in TOOLS
        for column in table
        if column.lower() == tool
        or (column.lower().startswith(tool) and _FOLD_CHANGE.search(column))
    }
    if column := find_column(table, "log2FoldChange"):
        return {"deseq2": column}
    if column := find_column(table, "logFC"):
        return {"voom" if find_column(table, "AveExpr", "adj.P.Val") else "edger": column}
    others = list(filter(_FOLD_CHANGE.search, table.columns))
    return named or ({"deseq2": others[0]} if len(others) == 1 else {})


def read_known(path: Path, genes: pd.Index, column: str | None = None) -> pd.Series:
    """The `directions` of those rows of the file that name one of `genes`."""
    table = read_frame(path)
    changes = filter(_FOLD_CHANGE.search, table.columns)
    names = [column] if column else [*_DIRECTION_COLUMNS, *changes]
    column = require_column(table, *names, path=path)
    with blaming(path):
        signs = directions(table.pop(column))
        return _by_gene(table, signs.to_frame(column), genes, path)[column]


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
