"""STRING's links files and plain edge lists."""

import io
import logging
import re
from dataclasses import dataclass, replace
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
from scipy import sparse

from genesift.device import Device
from genesift.errors import InputError
from genesift.io.streams import blaming, plain_line_ends, unpacked
from genesift.io.tables.delimited import Head
from genesift.io.tables.records import CODED, Records, header_position, peek

log = logging.getLogger(__name__)

_NODE_NAME = re.compile(
    r"(?i)#?\s*(?:source|target|from|to|bait|prey|regulator|"
    r"(?:protein|gene|node|id|item|name|symbol|interactor|entrez|preferredname|stringid)"
    r"(?:[ _.]?(?:id|name|symbol))?[ _.]?[12ab])"
)
_NUMBER = re.compile(r"[-+]?[\d.,]+(?:[eE][-+]?\d+)?")
_SCORE_NAMES = ("combined_score", "score", "weight", "confidence")


@dataclass(frozen=True)
class Network:
    genes: pd.Index
    """The genes that have a neighbour, sorted."""
    adjacency: sparse.csr_array
    """Genes × genes, symmetric, with an empty diagonal."""
    isolated: pd.Index
    """Genes in the file that the cut-off left with no neighbour."""
    min_score: float | None
    """The cut-off that was applied; None if the file has no scores."""

    @property
    def taxon(self) -> int | None:
        """The species, if the genes are named as in STRING: 9606.ENSP00000000233."""
        match = re.match(r"(\d+)\.\D", self.genes[0])
        return int(match[1]) if match else None


def read_network(path: Path, *, min_score: float = 400, device: Device = "cpu") -> Network:
    """Undirected edges that score at least `min_score`, without duplicates or self-loops."""
    with blaming(path):
        records = _edge_columns(path, peek(path))
        on_gpu = device == "gpu" and find_spec("cudf") is not None
        edges = _read_with_cudf(records) if on_gpu else None
        if edges is None:
            edges = records.read().to_pandas()
        first, second, names = _number_genes(edges)
        kept = first != second
        cut_off = None
        if "score" in edges:
            scores = edges["score"].to_numpy()
            cut_off = _cut_off(scores, min_score, first >= 0, records)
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
    if header_position(records.head, "protein1") == 0 and 0.5 < len(first) / adjacency.nnz < 1:
        log.warning("%s: only some edges are listed in both directions; is it cut short?", path)
    return Network(names[is_linked], adjacency, names[~is_linked], cut_off)


def _edge_columns(path: Path, head: Head) -> Records:
    """The two ends and the score: by header name where there is one, else by position."""
    rows = [row for row in head.rows if row]
    if len(rows) > 1 and rows[0][0].startswith("#") and len(rows[0]) != len(rows[1]):
        return _edge_columns(path, replace(head, skipped=head.skipped + 1, rows=head.rows[1:]))
    top, below = ([cell.strip() for cell in row] for row in (rows[0], rows[min(1, len(rows) - 1)]))
    if len(top) < 2:
        raise InputError("needs two genes on each line, separated by tabs, commas or spaces")
    numeric = [bool(_NUMBER.fullmatch(cell)) for cell in below]
    ends = [column for column, name in enumerate(top) if _NODE_NAME.fullmatch(name)][:2]
    score = header_position(head, *_SCORE_NAMES)
    has_header = (
        len(ends) == 2
        or score is not None
        or top[0].startswith("#")
        or any(
            number and not _NUMBER.fullmatch(name)
            for name, number in zip(top, numeric, strict=False)
        )
    )
    if len(ends) < 2:
        ends = [0, 2] if ".sif" in path.suffixes else [n for n in range(3) if n != score][:2]
    if score is None and 2 not in ends and numeric[2:3] == [True] and not any(below[3:]):
        score = 2
    if score is None and any(number for n, number in enumerate(numeric) if n not in ends):
        log.warning("%s: no column is called 'score', so every edge is kept", path)
    columns = {"first": (ends[0], CODED), "second": (ends[1], CODED)}
    if score is not None:
        columns["score"] = (score, pa.float64())
    return Records(path, head, has_header, columns)


def _read_with_cudf(records: Records) -> pd.DataFrame | None:
    """The edges of a regular file. Any other gives None, for Arrow to read or to refuse.

    cuDF reports no faults: it pads short rows, cuts long ones and reads a bad number as missing.
    """
    with unpacked(records.path) as stream:
        text = plain_line_ends(stream.read()).split(b"\n", records.skipped)[-1]
    separator, names = records.head.separator, records.names
    n_separators = text.count(separator.encode())
    if not n_separators or b'"' in text or not text.isascii() or records.decimal != ".":
        return None
    wanted = [name for name in names if name in records.columns or name == names[-1]]
    cells = import_module("cudf").read_csv(
        io.BytesIO(text),
        sep=separator,
        header=None,
        names=names,
        usecols=wanted,
        dtype=dict.fromkeys(wanted, "str"),
        keep_default_na=False,
        na_values=[""],
    )
    edges = cells.astype("category").to_pandas()
    # No row is short if the last column is full, and then the count shows any long one.
    if edges.isna().any(axis=None) or n_separators != len(edges) * (len(names) - 1):
        return None
    if "score" in edges:
        # cuDF's numbers can be off in the last bit, which decides an edge at the cut-off.
        scores = edges["score"].array
        try:
            distinct = pa.array(scores.categories).cast(pa.float64())
        except pa.ArrowInvalid:
            return None
        edges["score"] = np.asarray(distinct)[scores.codes]
    return edges


def _number_genes(edges: pd.DataFrame) -> tuple[np.ndarray, np.ndarray, pd.Index]:
    """Both ends as positions in the sorted names; −1 for both on a row of bare separators."""
    ends = [edges[end].array for end in ("first", "second")]
    spellings = [end.categories.astype(str).str.strip().str.normalize("NFC") for end in ends]
    names = spellings[0].append(spellings[1]).unique().drop("", errors="ignore").sort_values()
    first, second = (
        np.append(names.get_indexer(spelt), -1).astype(np.int32)[end.codes]
        for spelt, end in zip(spellings, ends, strict=True)
    )
    if (lacks_one := (first < 0) != (second < 0)).any():
        raise InputError(f"edge {lacks_one.argmax() + 1:,} names only one gene")
    return first, second, names


def _cut_off(scores: np.ndarray, min_score: float, is_edge: np.ndarray, records: Records) -> float:
    """`min_score` on the file's scale: STRING's 0 to 1,000, or 0 to 1 as its website exports."""
    if (unscored := ~np.isfinite(scores) & is_edge).any():
        raise InputError(f"edge {unscored.argmax() + 1:,} has no score")
    if not is_edge.any():
        return min_score
    lowest, highest = np.nanmin(scores), np.nanmax(scores)
    if highest <= 1 < min_score:
        min_score /= 1000
        log.info("%s: scores run up to 1, so the cut-off is %g", records.path, min_score)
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
