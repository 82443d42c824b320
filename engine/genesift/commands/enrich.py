"""From lists of genes and annotation files to the terms that are enriched in them."""

import logging
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow import compute as pc

from genesift.differential.fold_changes import regulated
from genesift.differential.over_representation import over_representation
from genesift.errors import InputError, listing
from genesift.features.memberships import Memberships, memberships, read_annotations
from genesift.io.files import require_writable
from genesift.io.genes.identifiers import Identifiers, read_aliases
from genesift.io.genes.labels import gene_columns
from genesift.io.streams import require_distinct
from genesift.io.tables.frames import ID_NAME, read_frame, write_tsv
from genesift.options.differential import EnrichFiles
from genesift.options.genes import Annotations

log = logging.getLogger(__name__)


def annotate(tested: pd.Index, annotations: Annotations, aliases: Path | None) -> Memberships:
    """The terms of the tested genes."""
    other_names = None if aliases is None else _aliases_of(tested, read_aliases(aliases))
    return memberships(read_annotations(annotations), Identifiers(tested, aliases=other_names))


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
    """Test each list. `lists` has the name of a list, or nothing, for each row of `terms`.

    Under GO, genes in no term are left out unless `all_tested` is set. They are mostly non-coding,
    and against them any list of coding genes would be enriched in every large term.
    """
    members, is_annotated = terms.members, np.diff(terms.members.indptr) > 0
    names = sorted(lists.dropna().unique(), reverse=True)
    if not all_tested and terms.terms.index.str.startswith("GO:").any() and not is_annotated.all():
        log.info(f"left out {(~is_annotated).sum():,} genes in no term; --all-tested keeps them")
        lists, members = lists[is_annotated], members[is_annotated]
    tables = []
    for name in names:
        is_listed = lists.isin([name]).to_numpy()
        table = over_representation(is_listed, members, terms.terms)
        table.insert(0, "list", name)
        tables.append(table)
        log.info(
            f"{name}: {is_listed.sum():,} of N = {len(lists):,} tested genes; "
            f"{(table['q'] < 0.05).sum():,} of {len(table):,} terms have q < 0.05"
        )
    return pd.concat(tables, ignore_index=True)


def run_enrich(files: EnrichFiles, out: Path) -> pd.DataFrame:
    """Write p and q for every term.

    `genes` is the table of `de` or the folder of `degnet`, whose up and down lists are tested
    against all its genes. Or it is a list of genes, and `tested` lists those it was chosen from.
    """
    require_writable(out)
    genes, tested = files.genes, files.tested
    genes = genes / "genes.tsv" if genes.is_dir() else genes
    require_distinct(out, [genes, *files.files().values()])
    table = _read_genes(genes)
    if {"consensus", "padj"} <= set(table.columns) and tested is None:
        lists = regulated(table, files)
        lists.index = pd.Index(table["gene"].astype(str))
        if lists.isna().all():
            raise InputError(
                f"{genes}: no gene has padj below {files.fdr:g} and a log2 fold change of at "
                f"least {files.min_log2fc:g}; loosen --fdr or --min-log2fc"
            )
    elif tested is None:
        raise InputError(
            f"{genes}: a list of genes needs --tested, the genes that it was chosen from; against "
            "the whole genome, whatever the tissue expresses would look enriched"
        )
    else:
        lists = _among_tested(table, genes, tested)
    terms = annotate(lists.index, files, files.aliases)
    enriched = enrich_lists(lists, terms, all_tested=files.all_tested)
    write_tsv(enriched, out)
    return enriched


def _read_genes(path: Path) -> pd.DataFrame:
    """A table with a header, or one gene to a line with or without one."""
    frame = read_frame(path)
    if frame.shape[1] > 1:
        return frame
    frame = read_frame(path, header=False)
    has_header = ID_NAME.fullmatch(str(frame.iat[0, 0]).removesuffix("s"))
    return frame.iloc[1 if has_header else 0 :].set_axis(["gene"], axis=1)


def _among_tested(table: pd.DataFrame, path: Path, tested: Path) -> pd.Series:
    background = _read_genes(tested)
    universe = pd.Index(background[gene_columns(background)[0]].dropna().astype(str)).unique()
    column, positions = Identifiers(universe).join(table[gene_columns(table)], path)
    if (lost := positions < 0).any():
        log.warning(f"{path}: left out {listing(table[column][lost])}, not among the tested genes")
    is_listed = np.isin(np.arange(len(universe)), positions)
    return pd.Series("genes", universe).where(is_listed)
