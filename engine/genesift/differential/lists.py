"""From a list, a table of results or a study to the genes that are listed, among those tested."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from genesift.differential.fold_changes import regulated, with_consensus
from genesift.errors import InputError, listing
from genesift.io.genes.identifiers import Identifiers
from genesift.io.genes.labels import gene_columns
from genesift.io.genes.regulation import as_results
from genesift.io.names import SUMMARY_ROW, plain_ids, trimmed
from genesift.notices import Notices
from genesift.options.differential import Cutoffs

log = Notices(__name__)

_OWN_LIST = "genes"


def as_lists(
    genes: Any, tested: Any, cutoffs: Cutoffs, known: set[str], source: Path = Path("genes")
) -> pd.Series:
    """By tested gene, the name of its list: `up`, `down`, `genes`, or nothing.

    Parameters
    ----------
    genes, tested
        As in `enrich`.
    cutoffs : Cutoffs
    known : set of str
        The annotations' ids. Of several columns of ids, one that has them names the genes.
    source : Path
        What messages call `genes`.
    """
    if hasattr(genes, "ranking") and hasattr(genes, "features"):
        tested = _chosen_from(genes) if tested is None else tested
        genes = genes.features
    table = _as_table(genes.genes if hasattr(genes, "held_out") else genes)
    results = as_results(table, source)
    if results is None or (tested is not None and "padj" not in results):
        lists = pd.Series(_OWN_LIST, table.index)
        if tested is None:
            raise InputError(
                f"{source}: a list of genes needs --tested, the genes that it was chosen from; "
                "against the whole genome, whatever the tissue expresses would look enriched. "
                "If it ranks all genes, pass --top"
            )
    else:
        # A gene without a fold change had no reads, and so was not tested.
        results = results.dropna(subset=results.columns[0])
        table, lists = table.loc[results.index], _regulated(results, cutoffs, source)
        if tested is None and "call" not in results and (results["padj"] < cutoffs.fdr).all():
            raise InputError(
                f"{source}: every gene is significant, so the table seems to have been filtered; "
                "pass all the genes that were tested with --tested"
            )
    ids = _ids(table, known)
    if tested is None:
        lists = lists.set_axis(trimmed(ids.iloc[:, 0])).sort_values(kind="stable")
        return lists[~lists.index.duplicated() & _are_genes(lists.index)]
    background = _ids(_as_table(tested), known).apply(trimmed)
    background = background[_are_genes(pd.Index(background.iloc[:, 0]))]
    universe = pd.Index(background.iloc[:, 0].unique())
    # The list may use any of the tested genes' kinds of id.
    others = background.set_index(background.columns[0]).stack().droplevel(1)
    column, positions = Identifiers(universe, names=others[others != ""]).join(ids, source)
    if (lost := (positions < 0) & lists.notna().to_numpy()).any():
        log.warning(f"{source}: left out {listing(ids[column][lost])}, not among the tested genes")
    found = lists.groupby(positions).first()
    if (found[found.index >= 0] == _OWN_LIST).sum() == len(universe):
        raise InputError(
            f"{source}: lists every tested gene, so nothing can be enriched; "
            "if it is a ranking, say how many to test with --top"
        )
    return found.reindex(np.arange(len(universe))).set_axis(universe)


def _ids(table: pd.DataFrame, known: set[str]) -> pd.DataFrame:
    """The columns of ids, led by the first that has at least half as many known ones as any."""
    ids = table[gene_columns(table)]
    counts = ids.apply(lambda column: len(known.intersection(plain_ids(column))))
    return ids.iloc[:, np.argsort(2 * counts.to_numpy() < counts.max(), kind="stable")]


def _are_genes(ids: pd.Index) -> np.ndarray:
    return (ids != "") & ~ids.str.fullmatch(SUMMARY_ROW.pattern)


def _as_table(genes: Any) -> pd.DataFrame:
    """The ids in columns, with a plain index."""
    if isinstance(genes, str | Path) or not np.iterable(genes):
        raise InputError(f"expected a list of genes or a table, not {genes!r}")
    table = genes if isinstance(genes, pd.DataFrame) else pd.DataFrame({"gene": list(genes)})
    if table.empty:
        raise InputError("the list of genes is empty")
    table = table.rename(columns=str)
    if table.index.dtype.kind != "O" and table.index.name is None:
        return table.reset_index(drop=True)
    return table.drop(columns="gene", errors="ignore").reset_index(names="gene")


def _chosen_from(result: Any) -> Any:
    if (tested := getattr(result, "tested", None)) is not None:
        return tested
    if len(result.ranking) + len(result.search.always) < result.best.fitted.intake.wanted.n_columns:
        raise InputError("only some features were ranked; pass all their names as tested=")
    return result.ranking["feature"]


def _regulated(results: pd.DataFrame, cutoffs: Cutoffs, source: Path) -> pd.Series:
    if "padj" not in results:
        raise InputError(
            f"{source}: has no column of adjusted p-values to choose genes by; if every row "
            "counts, pass the genes that they were chosen from with --tested"
        )
    lists = regulated(with_consensus(results), cutoffs)
    if lists.isna().all():
        raise InputError(
            f"{source}: no gene has padj below {cutoffs.fdr:g} and a log2 fold change of at "
            f"least {cutoffs.min_log2fc:g}; loosen --fdr or --min-log2fc"
        )
    return lists
