"""From the edges in a file to a network."""

import re
from collections.abc import Callable, Container
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import sparse

from genesift.device import Device
from genesift.errors import InputError
from genesift.io.genes.edges import read_edges
from genesift.io.names import MISSING, trimmed
from genesift.io.streams import blaming
from genesift.io.tables.records import peek
from genesift.notices import Notices

log = Notices(__name__)


@dataclass(frozen=True)
class Network:
    """An undirected network of genes."""

    genes: pd.Index
    """The genes that have a neighbour, sorted."""
    adjacency: sparse.csr_array
    """Genes × genes, symmetric, with an empty diagonal."""
    isolated: pd.Index
    """Genes in the file that the cut-off left with no neighbour."""
    min_score: float | None
    """The cut-off that was applied; None if the file has no scores."""
    symbols: pd.Series | None = None
    """Each gene's symbol, if the file gives one besides its id."""

    @property
    def taxon(self) -> int | None:
        """The species, if the genes are named as in STRING: 9606.ENSP00000000233."""
        match = re.match(r"(\d+)\.\D", self.genes[0])
        return int(match[1]) if match else None


def read_network(
    path: Path,
    *,
    min_score: float = 400,
    taxon: int | None = None,
    device: Device = "cpu",
    known: Callable[[], Container[str]] = tuple,
) -> Network:
    """Read undirected edges, without duplicates or self-loops.

    Parameters
    ----------
    path : Path
        STRING's links, a table of BioGRID's, or any edge list.
    min_score : float
        The lowest score of an edge that is kept, if the file has scores.
    taxon : int, optional
        The species to take from BioGRID; by default the one that nearly all edges have.
    device : {"cpu", "gpu"}
        On a GPU, cuDF parses the file if it can.
    known : callable
        Gives ids from elsewhere, if they are needed to tell a first edge from a header.
    """
    with blaming(path):
        head = peek(path)
        edges, symbols = read_edges(path, head, taxon, device, known)
        network, n_rows = _linked(edges, min_score, path)
    if head.position("protein1") == 0 and 0.5 < n_rows / network.adjacency.nnz < 1:
        log.warning("%s: only some edges are listed in both directions; is it cut short?", path)
    return replace(network, symbols=symbols)


def as_network(table: pd.DataFrame, *, min_score: float = 400) -> Network:
    """The network of a table with two columns of genes, and maybe a third of scores."""
    source = Path("network")
    with blaming(source):
        if not isinstance(table, pd.DataFrame) or table.shape[1] not in (2, 3):
            raise InputError("needs two columns of genes, and at most one more of scores")
        edges = table.set_axis(["first", "second", "score"][: table.shape[1]], axis=1)
        if "score" in edges and edges["score"].dtype.kind not in "iuf":
            raise InputError(f"its third column, {table.columns[2]!r}, must hold scores")
        edges = edges.astype({"first": "category", "second": "category"})
        return _linked(edges, min_score, source)[0]


def _linked(edges: pd.DataFrame, min_score: float, source: Path) -> tuple[Network, int]:
    """The network of the edges that count, and the number of rows that those fill."""
    first, second, names = _number_genes(edges)
    kept = first != second
    cut_off = None
    if "score" in edges:
        scores = edges["score"].to_numpy()
        cut_off = _cut_off(scores, min_score, first >= 0, source)
        kept &= scores >= cut_off
    if not kept.any():
        raise InputError("holds no edge between two different genes")
    first, second = first[kept], second[kept]
    is_linked = np.zeros(len(names), bool)
    is_linked[first] = is_linked[second] = True
    if not is_linked.all():
        renumbered = np.cumsum(is_linked, dtype=np.int32) - 1
        first, second = renumbered[first], renumbered[second]
    adjacency = _adjacency(first, second, int(is_linked.sum()))
    return Network(names[is_linked], adjacency, names[~is_linked], cut_off), len(first)


def _number_genes(edges: pd.DataFrame) -> tuple[np.ndarray, np.ndarray, pd.Index]:
    """Both ends as positions in the sorted names; −1 for both on a row of bare separators."""
    ends = [edges[end].array for end in ("first", "second")]
    # A column of Entrez ids that had a gap was saved as floats.
    spellings = [
        trimmed(end.categories).str.normalize("NFC").str.replace(r"^(\d+)\.0$", r"\1", regex=True)
        for end in ends
    ]
    names = spellings[0].append(spellings[1]).unique().sort_values()
    # NA may be a symbol, but among accessions it is an id that could not be translated.
    is_gap = names.isin(MISSING)
    names = names[~is_gap if names[~is_gap].str.contains(r"\d{4}|^\d+$").all() else names != ""]
    first, second = (
        np.append(names.get_indexer(spelt), -1).astype(np.int32)[end.codes]
        for spelt, end in zip(spellings, ends, strict=True)
    )
    if (lacks_one := (first < 0) != (second < 0)).any():
        raise InputError(f"edge {lacks_one.argmax() + 1:,} names only one gene")
    return first, second, names


def _cut_off(scores: np.ndarray, min_score: float, is_edge: np.ndarray, path: Path) -> float:
    """`min_score` on the file's scale: STRING's 0 to 1,000, or 0 to 1 as its website exports."""
    if (unscored := ~np.isfinite(scores) & is_edge).any():
        raise InputError(f"edge {unscored.argmax() + 1:,} has no score")
    if not is_edge.any():
        return min_score
    lowest, highest = np.nanmin(scores), np.nanmax(scores)
    if highest <= 1 < min_score:
        min_score /= 1000
        log.info("%s: scores run up to 1, so the cut-off is %g", path, min_score)
    if min_score > highest or 0 < min_score < 1 < lowest:
        raise InputError(
            f"scores run from {lowest:g} to {highest:g}, so --min-score {min_score:g} does not "
            "fit them; 0 keeps every edge"
        )
    return min_score


def _adjacency(first: np.ndarray, second: np.ndarray, n_genes: int) -> sparse.csr_array:
    # One sort of packed pairs is several times faster than SciPy's sort of each row.
    kind = np.uint32 if n_genes < 2**16 else np.uint64
    pairs = np.minimum(first, second).astype(kind)
    pairs *= n_genes
    pairs += np.maximum(first, second).astype(kind)
    pairs.sort()
    pairs = pairs[np.append(True, pairs[1:] != pairs[:-1])]
    starts = np.searchsorted(pairs, np.arange(n_genes + 1, dtype=kind) * n_genes)
    columns = (pairs % n_genes).astype(np.int32)
    upper = sparse.csr_array(
        (np.ones(len(pairs), bool), columns, starts.astype(np.int32)), shape=(n_genes, n_genes)
    )
    return upper + upper.T
