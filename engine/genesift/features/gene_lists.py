"""The terms that are enriched in lists of genes."""

from collections.abc import Iterable, Mapping
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow import compute as pc
from scipy.stats import false_discovery_control

from genesift.differential.lists import as_lists
from genesift.differential.over_representation import background, over_representation
from genesift.features.memberships import Memberships, as_gene_sets, memberships
from genesift.host import entry_point
from genesift.io.genes.annotations import GeneSets, known_ids
from genesift.io.genes.identifiers import Identifiers, read_aliases
from genesift.notices import Notices
from genesift.options.differential import Enrichment
from genesift.options.genes import Annotations
from genesift.progress import Progress

log = Notices(__name__)


@entry_point
def enrich(
    genes: Any,
    sets: Mapping[str, Iterable[object]] | Annotations | str | PathLike[str] | list[GeneSets],
    *,
    tested: Any = None,
    aliases: str | PathLike[str] | None = None,
    threads: int | None = None,
    progress: Progress | None = None,
    **options: Any,
) -> pd.DataFrame:
    """Test sets of genes, such as GO terms or pathways, for enrichment in a list.

    Parameters
    ----------
    genes : sequence of ids, data frame or result
        A list, which needs `tested`. Or a table of `differential_expression`, DESeq2, edgeR or
        limma, or the result of `degnet`: its up and down lists are held against all its genes.
        Or a sweep or a panel: its features are held against all that it chose from.
    sets : mapping of str to ids, Annotations, or path
        The sets by name, the annotation files, or a GMT file.
    tested : sequence of ids, optional
        The genes that the list was chosen from.
    aliases : path, optional
        STRING's aliases, or two columns of gene and alias, if `sets` uses other ids.
    threads : int, optional
        The most cores to use.
    progress : callable, optional
        As for `ifs`.
    **options
        `fdr` and `min_log2fc`, which a table's genes must pass to be listed; and `all_tested`, to
        keep the genes that are in no set in the background.

    Returns
    -------
    DataFrame
        A row for each list and term, the most enriched first, with `overlap`, `expected`, `p`
        and `q`.
    """
    settings = Enrichment.of(options)
    sets = sets if isinstance(sets, list) else as_gene_sets(sets)
    lists = as_lists(genes, tested, settings, known_ids(sets))
    terms = annotate(lists.index, sets, None if aliases is None else Path(aliases))
    return enrich_lists(lists, terms, all_tested=settings.all_tested)


def annotate(tested: pd.Index, sets: Any, aliases: Path | None) -> Memberships:
    """The terms of the `tested` genes. `sets` and `aliases` are as in `enrich`."""
    sets = sets if isinstance(sets, list) else as_gene_sets(sets)
    other_names = None if aliases is None else _aliases_of(tested, read_aliases(aliases))
    return memberships(sets, Identifiers(tested, aliases=other_names))


def _aliases_of(genes: pd.Index, aliases: pa.Table) -> pa.Table:
    """The table with `genes` as its keys, though in STRING's they are themselves aliases."""
    owners = aliases["gene"].to_pandas()
    keys = pd.Index(owners.cat.categories)
    positions = Identifiers(keys, aliases=aliases).locate(genes)
    found = positions >= 0
    names = pd.Series(genes[found], positions[found])
    names = names[~names.index.duplicated()].reindex(range(len(keys)), fill_value="")
    renamed = pa.array(names, pa.string()).take(owners.cat.codes.to_numpy())
    return aliases.set_column(0, "gene", renamed).filter(pc.not_equal(renamed, ""))


def enrich_lists(lists: pd.Series, terms: Memberships, *, all_tested: bool = False) -> pd.DataFrame:
    """The table of `enrich`. `lists` has the name of a list, or nothing, for each tested gene."""
    collections, start = [], 0
    for source in terms.report:
        members = terms.members[:, start : (start := start + source["terms"])]
        if source["terms"]:
            is_counted, rule = background(members, all_tested)
            log.info(f"{source['file']}: the background is {rule}")
            collections.append((lists[is_counted], members[is_counted]))
    tables = []
    for name in sorted(lists.dropna().unique(), reverse=True):
        parts = [
            over_representation(own.isin([name]).to_numpy(), sets) for own, sets in collections
        ]
        table = terms.terms.reset_index().join(pd.concat(parts, ignore_index=True))
        table.insert(0, "list", name)
        table["q"] = false_discovery_control(table["p"])
        tables.append(table.iloc[np.argsort(-table["score"].to_numpy(), kind="stable")])
        log.info(
            f"{name}: {(table['q'] < 0.05).sum():,} of {len(table):,} terms have q < 0.05, "
            f"for {(lists == name).sum():,} listed genes"
        )
    return pd.concat(tables, ignore_index=True)
