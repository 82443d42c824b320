"""Sets of genes from GAF, gene2go, KEGG and GMT files."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow import compute as pc
from scipy import sparse

from genesift.errors import InputError, listing
from genesift.io.genes.ontology import Ontology
from genesift.io.streams import blaming, is_spreadsheet, read_utf8
from genesift.io.tables.cells import as_text
from genesift.io.tables.records import CODED, Records, peek
from genesift.io.tables.stored import sheet_rows

_PATHWAY = re.compile(r"(?:path:)?([a-z]{2,4}\d{5})")
_KEGG_GENE = re.compile(r"(?:[a-z]{3,4}:)?(\S+)")


@dataclass(frozen=True)
class GeneSets:
    """One file's terms, with its genes under the file's own ids."""

    path: Path
    ids: pd.DataFrame
    """A row for each gene, and a column for each kind of id, the most exact first."""
    members: sparse.csr_array
    """Genes × terms."""
    terms: pd.DataFrame
    """By id, with `name` and `category`."""
    notes: dict[str, Any] = field(default_factory=dict)
    """What was remapped or dropped."""
    descriptions: pd.Index | None = None
    """The second cells of a GMT file that could be ids. If they are, the file lacks a column."""


def known_ids(sets: Iterable[GeneSets]) -> set[str]:
    """Every id of every kind that these files have."""
    return {name for source in sets for name in source.ids.to_numpy().ravel()} - {""}


def incidence(rows: Any, columns: Any, shape: tuple[int, int]) -> sparse.csr_array:
    """The matrix that is true at each pair; a repeated pair counts once."""
    return sparse.csr_array((np.ones(len(rows), bool), (rows, columns)), shape=shape)


def read_gaf(path: Path, ontology: Ontology) -> GeneSets:
    """GO annotations in GAF 2.1 or 2.2, propagated up the ontology."""
    places = {"accession": 1, "symbol": 2, "qualifier": 3, "term": 4, "synonym": 10}
    with blaming(path):
        head = peek(path, "\t")
        if len(head.rows[0]) < 15:
            raise InputError(f"has {len(head.rows[0])} tab-separated columns, but a GAF has 17")
        columns = {name: (place, CODED) for name, place in places.items()}
        rows = Records(path, head, False, columns, fewest=15).read().to_pandas()
        sets = _propagated(path, rows, ["accession", "symbol", "synonym"], ontology)
    # Yeast, worm and plant databases list the systematic name first. Other synonyms are ambiguous.
    first = sets.ids["synonym"].str.replace(r'^"|\|.*', "", regex=True)
    sets.ids["synonym"] = first.where(first.str.contains(r"\d{3}|\d\.\d"), "")
    return sets


def read_gene2go(path: Path, ontology: Ontology, taxon: int | None = None) -> GeneSets:
    """NCBI's GO annotations for one species, propagated up the ontology."""
    names = {"taxon": "tax_id", "entrez": "geneid", "qualifier": "qualifier", "term": "go_id"}
    with blaming(path):
        head = peek(path)
        columns = {}
        for name, header in names.items():
            if (place := head.position(header)) is None:
                raise InputError(f"has no column {header!r}, so it is not a gene2go file")
            columns[name] = (place, pa.int64() if name == "taxon" else pa.string())
        batches, species = [], set()
        for batch in Records(path, head, True, columns).batches():
            species.update(pc.unique(batch["taxon"]).drop_null().to_pylist())
            if taxon is None and len(species) > 1:
                raise InputError("holds several species; choose one with --taxon, such as 9606")
            batches.append(batch.filter(pc.equal(batch["taxon"], taxon or min(species, default=0))))
        if not any(map(len, batches)):
            raise InputError(f"has no rows for taxon {taxon}; it has [{listing(sorted(species))}]")
        rows = pa.concat_tables(batches).to_pandas(strings_to_categorical=True)
        return _propagated(path, rows, ["entrez"], ontology)


def _propagated(path: Path, rows: pd.DataFrame, ids: list[str], ontology: Ontology) -> GeneSets:
    is_negated = rows["qualifier"].str.contains(r"(?i)(?:^|[| ])NOT(?:$|[| ])").to_numpy(bool)
    rows = rows[~is_negated & (rows[ids[0]] != "")]
    codes, given = pd.factorize(rows["term"])
    given = given.astype(str).str.strip()
    merged = [ontology.alternates.get(term, term) for term in given]
    current = [ontology.obsolete.get(term, term) for term in merged]
    terms = ontology.terms.index.get_indexer([ontology.alternates.get(t or "", t) for t in current])
    if not (terms >= 0).any():
        raise InputError(
            f"none of its terms ({listing(given[:3])}) is in the ontology "
            f"({listing(ontology.terms.index[:3])})"
        )
    is_obsolete = np.array([term in ontology.obsolete for term in merged])
    fates = {
        "alternate term id": (given != merged) & ~is_obsolete,
        "obsolete term, replaced": is_obsolete & (terms >= 0),
        "obsolete term, dropped": is_obsolete & (terms < 0),
        "unknown term": ~is_obsolete & (terms < 0),
    }
    counts = {fate: int(applies[codes].sum()) for fate, applies in fates.items()}
    notes = {"release": ontology.release, "rows": {"NOT": int(is_negated.sum()), **counts}}

    genes, _ = pd.factorize(rows[ids[0]])
    gene_ids = rows.drop_duplicates(ids[0])[ids].astype(str).reset_index(drop=True)
    known = terms[codes] >= 0
    direct = incidence(genes[known], terms[codes][known], (len(gene_ids), len(ontology.terms)))
    return GeneSets(path, gene_ids, direct @ ontology.ancestors, ontology.terms, notes)


def _lines(path: Path) -> Iterator[tuple[int, list[str]]]:
    """The trimmed cells of each line that has any, with its number."""
    if is_spreadsheet(path):
        lines = ["\t".join(map(as_text, row)) for row in sheet_rows(path)]
    else:
        lines = read_utf8(path).decode().split("\n")
    for number, line in enumerate(lines, start=1):
        if line.strip() and not line.startswith("#"):
            yield number, [cell.strip().strip('"') for cell in line.rstrip().split("\t")]


def read_kegg(path: Path, names_path: Path | None = None) -> GeneSets:
    """KEGG's reply to `link/pathway/ORG` or `link/ORG/pathway`, named from `list/pathway`."""
    pairs = []
    with blaming(path):
        for number, cells in _lines(path):
            pathways = [_PATHWAY.fullmatch(cell) for cell in cells[:2]]
            side = 0 if pathways[0] else 1
            gene = _KEGG_GENE.fullmatch(cells[1 - side]) if len(cells) > 1 else None
            if gene is None or (pathway := pathways[side]) is None:
                raise InputError(
                    f"line {number} holds {listing(cells)}, but a gene and a pathway are needed, "
                    "such as 'hsa:10327' and 'path:hsa00010' with a tab between them"
                )
            pairs.append((gene[1], gene[0], pathway[1]))
        if not pairs:
            raise InputError("is empty")
    links = pd.DataFrame(pairs, columns=["gene", "kegg", "term"])
    genes, _ = pd.factorize(links["gene"])
    codes, terms = pd.factorize(links["term"], sort=True)
    names = terms if names_path is None else _pathway_names(names_path, terms)
    ids = links.drop_duplicates("gene")[["gene", "kegg"]].reset_index(drop=True)
    members = incidence(genes, codes, (len(ids), len(terms)))
    return GeneSets(path, ids, members, pd.DataFrame({"name": names, "category": "KEGG"}, terms))


def _pathway_names(path: Path, terms: pd.Index) -> list[str]:
    with blaming(path):
        # Keyed by number, since hsa00010 and map00010 are one pathway.
        names = {
            cells[0][-5:]: re.sub(r" - [A-Z][a-z]+ [a-z](?:(?! - ).)*$", "", cells[1])
            if "map" not in cells[0]
            else cells[1]
            for _, cells in _lines(path)
            if len(cells) > 1 and _PATHWAY.fullmatch(cells[0])
        }
        if not any(term[-5:] in names for term in terms):
            raise InputError(f"names none of the pathways ({listing(terms)})")
    return [names.get(term[-5:], term) for term in terms]


def read_gmt(path: Path) -> GeneSets:
    """Gene sets, one to a line: id, description, genes. The category is the file's name."""
    sets: dict[str, list[str]] = {}
    names, descriptions = [], []
    with blaming(path):
        for number, (term, *rest) in _lines(path):
            if not rest:
                raise InputError(f"line {number} needs a name, a description and genes, with tabs")
            if term in sets:
                raise InputError(f"line {number} repeats the set {term!r}")
            # Enrichr puts a weight after each gene.
            sets[term] = [gene.removesuffix(",1.0") for gene in rest[1:] if gene]
            if rest[0] not in (term, str(len(sets[term]))):
                descriptions.append(rest[0])
            is_vacuous = rest[0].lower() in ("", "na", "n/a") or "://" in rest[0]
            names.append(term if is_vacuous else rest[0])
        genes, ids = pd.factorize(pd.Index([gene for listed in sets.values() for gene in listed]))
        if ids.empty:
            raise InputError("holds no genes")
    codes = np.repeat(np.arange(len(sets)), [len(listed) for listed in sets.values()])
    category = re.sub(r"(?i)(\.gmt|\.txt)?(\.gz|\.zip|\.bz2|\.xz)?$", "", path.name)
    terms = pd.DataFrame({"name": names, "category": category}, list(sets))
    members = incidence(genes, codes, (len(ids), len(sets)))
    is_plain = 2 * len(descriptions) > len(sets) and (len(set(descriptions)) > 1 or len(sets) == 1)
    suspects = pd.Index(descriptions) if is_plain else None
    return GeneSets(path, pd.DataFrame({"gene": ids}), members, terms, {}, suspects)
