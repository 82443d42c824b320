"""The rows of a network's file: which columns hold the two ends of an edge, and its score."""

import io
import re
from collections.abc import Callable, Container
from dataclasses import replace
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa

from genesift.device import Device
from genesift.errors import InputError, listing
from genesift.io.genes.headers import is_header, numbers_say
from genesift.io.names import is_among, trimmed
from genesift.io.streams import inner_suffix, is_spreadsheet
from genesift.io.tables.head import NUMBER, Head, count_filled
from genesift.io.tables.records import CODED, Records
from genesift.notices import Notices

log = Notices(__name__)

_END_NAME = re.compile(
    r"(?i)#?\s*(?:(?:source|target|from|to|bait|prey|regulator|tf)"
    r"(?:[ _.]?(?:gene|node|protein))?(?:[ _.]?(?:id|name|symbol))?"
    r"|(?:protein|gene|node|id|item|name|symbol|interactor|entrez|preferredname|stringid)"
    r"(?:[ _.]?(?:id|name|symbol))?[ _.]?[12ab])"
)
_FEWEST_TO_JUDGE = 20
_SCORE_NAMES = ("combined_score", "score", "weight", "confidence")
_OTHER_FORMATS = (".graphml", ".xgmml", ".gml", ".gexf", ".cx", ".cx2", ".cyjs", ".json", ".net")
_BIOGRID = {
    "": ["entrez gene interactor"],
    " symbol": ["official symbol interactor"],
    " taxon": ["organism id interactor", "organism interactor"],
}
"""How TAB3 and TAB2 start the names of their columns for each end."""


def read_edges(
    path: Path, head: Head, taxon: int | None, device: Device, known: Callable[[], Container[str]]
) -> tuple[pd.DataFrame, pd.Series | None]:
    """The categorical columns `first` and `second`, maybe with `score`; and any symbols by id."""
    _refuse_other_formats(path, head)
    rows = [row for row in head.rows if row]
    if len(rows) > 1 and rows[0][0].startswith("#") and len(rows[0]) != len(rows[1]):
        below = replace(head, skipped=head.skipped + 1, rows=head.rows[1:])
        return read_edges(path, below, taxon, device, known)
    if len(head.top) < 2:
        raise InputError("needs two genes on each line, separated by tabs, commas or spaces")
    if head.position("entrez gene interactor a") is not None:
        return _read_biogrid(path, head, taxon)
    records = _edge_columns(path, head)
    on_gpu = device == "gpu" and find_spec("cudf") is not None and not is_spreadsheet(path)
    edges = _read_with_cudf(records) if on_gpu else None
    edges = records.read().to_pandas() if edges is None else edges
    if not records.has_header and "score" not in edges and len(edges) > 0:
        # Only the whole file tells whether the first row's cells are genes of other edges.
        ids = trimmed(np.concatenate([edges[end][1:].unique() for end in ("first", "second")]))
        if is_header(head, trimmed(edges.iloc[0]).tolist(), ids.unique(), known()):
            log.info(f"{path}: its first line, {listing(head.top)}, is taken as a header")
            edges = edges[1:].apply(lambda end: end.cat.remove_unused_categories())
    if len(records.names) > 2 and not _named_ends(head.top):
        _require_ends(edges)
    return edges, None


def _refuse_other_formats(path: Path, head: Head) -> None:
    way_on = "export a table with two genes on each line"
    if (suffix := inner_suffix(path)) in _OTHER_FORMATS and head.top[0][:1] in "{[<*gC":
        raise InputError(f"is a {suffix} file, which is not read; {way_on}")
    if suffix == ".sif" and any(count_filled(row) > 3 for row in head.rows):
        raise InputError(f"is SIF with several targets on a line, which is not read; {way_on}")
    starts = [row[0].strip() for row in head.rows[1:] if row]
    if len(set(starts)) > 2 and set(starts) <= set(head.top):
        raise InputError(f"is an adjacency matrix, which is not read; {way_on}")
    if any(re.search(r"psi-mi:|\bMI:\d{4}\(", cell) for row in head.rows[:2] for cell in row):
        raise InputError(f"is PSI-MITAB, which is not read; take BioGRID's TAB3, or {way_on}")


def _edge_columns(path: Path, head: Head) -> Records:
    """The two ends and the score: by header name where there is one, else by position."""
    top, rows = head.top, [row for row in head.rows[1:] if row] or head.rows
    if len(rows[0]) == len(top) + 1:
        top = ["", *top]  # R leaves out the name of its row numbers.
        head = replace(head, rows=[top, *rows])
    numeric = [bool(NUMBER.fullmatch(cell.strip())) for cell in rows[0]]
    score, ends = head.position(*_SCORE_NAMES), _named_ends(top)
    has_header = score is not None or top[0][:1] in "#" or numbers_say(head) is True
    if not ends or (not has_header and numbers_say(head) is False):
        unscored = [n for n in range(top[0] == "", len(top)) if n != score]
        ends = [0, 2] if inner_suffix(path) == ".sif" else unscored[:2]
    if len(ends) < 2:
        raise InputError("needs two genes on each line, besides the score")
    after = max(ends) + 1
    is_last = numeric[after : after + 1] == [True] and not any(rows[0][after + 1 :])
    if score is None and is_last and after == 2 + (top[0] == ""):
        score = after
    if score is None and any(numeric[n] for n in range(1, len(numeric)) if n not in ends):
        log.warning("%s: no column is called 'score', so every edge is kept", path)
    columns = {"first": (ends[0], CODED), "second": (ends[1], CODED)}
    if score is not None:
        columns["score"] = (score, pa.float64())
    return Records(path, head, has_header, columns)


def _named_ends(top: list[str]) -> list[int]:
    """Columns with the usual names, or else the first two that differ as "Gene A" and "Gene B"."""
    if len(ends := [n for n, name in enumerate(top) if _END_NAME.fullmatch(name)]) > 1:
        return ends[:2]
    names = [name.lstrip("#").lower() for name in top]
    for first, name in enumerate(names):
        other = re.sub(r"(?<=[ _.])[a1](?![^ _.])", lambda end: "b2"[end[0] == "1"], name)
        if other != name and other in names:
            return [first, names.index(other)]
    return []


def _require_ends(edges: pd.DataFrame) -> None:
    """Refuse first columns that number the edges, or that are two names of one gene."""
    firsts, seconds = (edges[end].cat.categories for end in ("first", "second"))
    if len(firsts) < _FEWEST_TO_JUDGE or is_among(firsts, seconds).any():
        return
    if len(edges.drop_duplicates(["first", "second"])) == len(firsts):
        raise InputError(
            f"its first columns ({listing(edges.iloc[-1, :2])}) do not look like the ends of "
            "edges; call the two columns of genes 'source' and 'target'"
        )


def _read_biogrid(
    path: Path, head: Head, taxon: int | None
) -> tuple[pd.DataFrame, pd.Series | None]:
    """Edges by Entrez id. Scores are left out, since each study has a scale of its own."""
    places = {
        end + detail: head.position(*(f"{name} {letter}" for name in names))
        for end, letter in (("first", "a"), ("second", "b"))
        for detail, names in _BIOGRID.items()
    }
    columns = {name: (place, CODED) for name, place in places.items() if place is not None}
    if "second" not in columns:
        raise InputError("has no column 'Entrez Gene Interactor B'")
    edges = Records(path, head, True, columns).read().to_pandas()
    kept = (edges["first"] != "-") & (edges["second"] != "-")
    if (species := edges.filter(like="taxon")).shape[1] == 2:
        commonest = species.iloc[:, 0].mode()[0] if len(edges) else ""
        if taxon is None and (species == commonest).any(axis=1).mean() < 0.9:
            raise InputError("holds several species; choose one with --taxon, such as 9606")
        kept &= species.isin([str(taxon or commonest)]).all(axis=1)
    log.info(
        f"{path}: BioGRID's scores are not used; left out {(~kept).sum():,} of {len(kept):,} "
        "interactions, with another species or with no Entrez id"
    )
    edges = edges[kept].apply(lambda cells: cells.cat.remove_unused_categories())
    named = [
        edges.drop_duplicates(end).astype(str).set_index(end)[f"{end} symbol"]
        for end in ("first", "second")
        if f"{end} symbol" in edges
    ]
    symbols = pd.concat(named) if named else None
    return edges, None if symbols is None else symbols[~symbols.index.duplicated()]


def _read_with_cudf(records: Records) -> pd.DataFrame | None:
    """The edges of a regular file. Any other gives None, for Arrow to read or to refuse.

    cuDF reports no faults: it pads short rows, cuts long ones and reads a bad number as missing.
    """
    text = b"".join(records.blocks())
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
