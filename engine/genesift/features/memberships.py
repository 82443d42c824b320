"""From annotation files to the terms that each of a list of genes belongs to."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from genesift.errors import InputError, listing
from genesift.io.genes.annotations import (
    GeneSets,
    incidence,
    read_gaf,
    read_gene2go,
    read_gmt,
    read_kegg,
)
from genesift.io.genes.identifiers import Identifiers, count_losses
from genesift.io.genes.ontology import read_ontology
from genesift.io.names import trimmed
from genesift.notices import Notices
from genesift.options.genes import Annotations

log = Notices(__name__)


@dataclass(frozen=True)
class Memberships:
    """Which genes belong to which terms."""

    members: sparse.csr_array
    """Genes × terms. No term is empty."""
    terms: pd.DataFrame
    """By id, with `name`, `category` and `size`."""
    report: list[dict[str, Any]]
    """For each file, how many ids and terms it has and how many were lost."""


def read_annotations(files: Annotations) -> list[GeneSets]:
    """The sets of each file: GO first, then KEGG, then the GMT files."""
    sets = [read_gmt(path) for path in files.gmt]
    if files.kegg:
        sets.insert(0, read_kegg(files.kegg, files.kegg_names))
    if files.obo:
        ontology = read_ontology(files.obo, regulates=files.regulates)
        if files.gaf:
            sets.insert(0, read_gaf(files.gaf, ontology))
        if files.gene2go:
            sets.insert(0, read_gene2go(files.gene2go, ontology, files.taxon))
    return sets


def as_gene_sets(sets: Any) -> list[GeneSets]:
    """The sets of `Annotations`, of a GMT file, or of a mapping from each name to its genes."""
    if isinstance(sets, Mapping):
        return [_gene_sets(sets)]
    return read_annotations(sets if isinstance(sets, Annotations) else Annotations(gmt=sets))


def _gene_sets(sets: Mapping[str, Iterable[object]]) -> GeneSets:
    lists = [trimmed(list(genes)) for genes in sets.values()]
    rows, ids = pd.factorize(pd.Index([gene for genes in lists for gene in genes], dtype=str))
    columns = np.repeat(np.arange(len(lists)), list(map(len, lists)))
    names = list(map(str, sets))
    terms = pd.DataFrame({"name": names, "category": "sets"}, names)
    members = incidence(rows, columns, (len(ids), len(names)))
    return GeneSets(Path("sets"), pd.DataFrame({"gene": ids}), members, terms)


def memberships(sets: list[GeneSets], identifiers: Identifiers) -> Memberships:
    """Join each file to the genes of `identifiers`, and drop the terms that hold none of them."""
    blocks, tables, report = [], [], []
    for source in sets:
        joined_by, positions = identifiers.join_rows(source.ids, source.path)
        _require_descriptions(source, identifiers, np.mean(positions >= 0))
        found = np.flatnonzero(positions >= 0)
        owners = incidence(positions[found], found, (len(identifiers.genes), len(positions)))
        members = owners @ source.members
        sizes = np.bincount(members.indices, minlength=members.shape[1])
        blocks.append(members[:, np.flatnonzero(sizes)])
        tables.append(source.terms.assign(size=sizes)[sizes > 0])
        entry = {
            "file": source.path.name,
            "joined_by": joined_by,
            "ids": len(positions),
            "matched": len(found),
            "lost": count_losses(positions),
            "terms": len(tables[-1]),
            **source.notes,
        }
        report.append(entry)
        log.info(
            f"{source.path.name}: {entry['terms']:,} terms; "
            f"{len(found):,} of {len(positions):,} ids matched{in_brackets(entry['lost'])}"
        )
        if changes := in_brackets(source.notes.get("rows", {})):
            log.info(f"{source.path.name}: rows dropped or remapped{changes}")
    terms = pd.concat(tables).rename_axis("term")
    if terms.empty:
        raise InputError("no term holds any of the genes")
    if terms.index.has_duplicates:
        repeated = terms.index[terms.index.duplicated()]
        raise InputError(f"several annotation files define the terms {listing(repeated)}")
    members = sparse.hstack(blocks, format="csr")
    members.sort_indices()
    return Memberships(members, terms, report)


def _require_descriptions(source: GeneSets, identifiers: Identifiers, share_found: float) -> None:
    """Refuse a GMT file whose descriptions are genes about as often as its members are."""
    if source.descriptions is None:
        return
    is_gene = identifiers.locate(source.descriptions) >= 0
    if is_gene.mean() > share_found / 2:
        raise InputError(
            f"{source.path}: has genes ({listing(source.descriptions[is_gene], most=3)}) in its "
            "second column, where GMT has each set's description; insert a column of 'na' there"
        )


def in_brackets(counts: dict[str, int]) -> str:
    """The counts above zero, to follow a sentence."""
    parts = [f"{reason}: {count:,}" for reason, count in counts.items() if count]
    return f" ({'; '.join(parts)})" if parts else ""
