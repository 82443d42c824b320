"""Matching the ids of annotations and labels to a list of genes, through STRING's aliases."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow import compute as pc

from genesift.errors import InputError, listing
from genesift.io.names import plain_ids, report_dates, trimmed
from genesift.io.streams import blaming, unpacked
from genesift.io.tables.records import CODED, Records, peek

UNKNOWN, AMBIGUOUS, OUTSIDE = -1, -2, -3
LOSSES = {UNKNOWN: "unknown id", AMBIGUOUS: "ambiguous id", OUTSIDE: "no neighbours"}
"""Why an id has no position among the genes."""

MIN_SHARE = 0.05
"""Below this share, matches are chance: C3 and F2 are symbols in mice and in humans."""

_TWO_IDS = r"([^|]+)\|([^|]+)(?:\|.*)?|(\S+) ?\((\S+)\)|(ENS[A-Z]*[\d.]+)[_: ]+(\S+)"
_PARTS = (r"\1\3\5", r"\2\4\6")
_ENTREZ_SOURCE = "(?i)entrez|gene_?id|ncbi"
_SYMBOL_SOURCE = "(?i)symbol|gn_name"


def read_aliases(path: Path) -> pa.Table:
    """STRING's aliases file, or any file of a gene, another name for it and maybe a source."""
    with blaming(path):
        head = peek(path, encoding=(encoding := _encoding(path)))
        alias, source = head.position("alias"), head.position("source")
        has_header = alias is not None
        if alias is None:
            alias, source = 1, 2 if len(head.rows[0]) > 2 else None
        gene = next(column for column in range(3) if column not in (alias, source))
        columns = {"gene": (gene, CODED), "alias": (alias, pa.string())}
        if source is not None:
            columns["source"] = (source, CODED)
        table = Records(path, head, has_header, columns, encoding=encoding).read()
    if source is None:
        table = table.append_column("source", pa.repeat("", len(table)).dictionary_encode())
    return table.set_column(1, "alias", pc.ascii_trim_whitespace(table["alias"]))


def _encoding(path: Path) -> str:
    """STRING's own aliases are ASCII ids and descriptions with stray Latin-1 bytes."""
    with unpacked(path) as stream:
        return "latin-1" if stream.read(32).lstrip(b"# ").startswith(b"string_") else "utf-8"


def read_names(path: Path) -> pd.Series:
    """Each gene's preferred name, from STRING's info file."""
    with blaming(path):
        head = peek(path)
        name = head.position("preferred_name")
        gene = head.position("string_protein_id", "protein_external_id")
        columns = {
            "gene": (gene or 0, pa.string()),
            "name": (1 if name is None else name, pa.string()),
        }
        table = Records(path, head, name is not None, columns).read().to_pandas()
    names = table["name"].str.strip().set_axis(table["gene"].str.strip())
    return names[~names.index.duplicated()]


@dataclass(frozen=True)
class Identifiers:
    """A list of genes, and the other names that they go by."""

    genes: pd.Index
    outside: pd.Index | None = None
    """Genes that are known but not in the list."""
    aliases: pa.Table | None = None
    names: pd.Series | None = None

    def locate(self, ids: Iterable[object]) -> np.ndarray:
        """Each id's position among the genes, or else a key of `LOSSES`.

        A gene's own id comes first, then preferred names, then aliases. Letter case counts. An id
        that is not found is tried without its version, and then by each id that it is made of.
        """
        given = trimmed(ids)
        positions = self._locate(given)
        for simpler in (plain_ids(given), *_parts(given), _unversioned(given)):
            if (retry := (positions == UNKNOWN) & (simpler != given) & (simpler != "")).any():
                positions[retry] = self._locate(simpler[retry], is_whole=False)
        return positions

    def _locate(self, ids: pd.Index, is_whole: bool = True) -> np.ndarray:
        known = self.genes if self.outside is None else self.genes.append(self.outside)
        tiers = [
            pd.Series(known, known),
            pd.Series(known, plain_ids(known.str.replace(r"^\d+\.(?=\D)", "", regex=True))),
        ]
        if self.names is not None:
            tiers.append(pd.Series(self.names.index, self.names))
        if self.aliases is not None:
            tiers += self._alias_tiers(ids)
        tiers += [pd.Series(known, part)[part != ""] for part in _parts(known)]
        # AC000123.1 and AC000123.2 are two genes, so only one side may lose such a version.
        if is_whole:
            tiers.append(pd.Series(known, stems := _unversioned(known))[stems != known])
        positions = np.full(len(ids), UNKNOWN)
        for owners in reversed(tiers):
            pairs = pd.DataFrame({"id": owners.index, "gene": owners.to_numpy()}).drop_duplicates()
            found = self.genes.get_indexer(pairs["gene"])
            found[found < 0] = OUTSIDE
            found[pairs["id"].duplicated(keep=False)] = AMBIGUOUS
            is_first = ~pairs["id"].duplicated().to_numpy()
            rows = pd.Index(pairs["id"][is_first]).get_indexer(ids)
            positions[rows >= 0] = found[is_first][rows[rows >= 0]]
        positions[ids == ""] = UNKNOWN
        return positions

    def _alias_tiers(self, ids: pd.Index) -> list[pd.Series]:
        # Probing with the few ids that are asked for saves indexing millions of aliases.
        assert self.aliases is not None
        wanted = pc.is_in(self.aliases["alias"], pa.array(ids, pa.string()))
        hits = self.aliases.filter(wanted).to_pandas()
        owners = pd.Series(hits["gene"].str.strip().to_numpy(), hits["alias"])
        # Several databases number their entries, but a bare number means an Entrez id.
        is_entrez = hits["source"].str.contains(_ENTREZ_SOURCE) & hits["alias"].str.isdigit()
        return [owners[is_entrez.to_numpy(bool)], owners]

    def join(self, ids: pd.DataFrame, path: Path) -> tuple[str, np.ndarray]:
        """The column of `ids` to join by, and where its ids lie. Too few matches are an error.

        The first column is taken that finds at least half as many genes as the best one could.
        """
        most = min(len(ids), len(self.genes))
        located, counts = {}, {}
        for column in ids:
            located[column] = self.locate(ids[column])
            counts[column] = len(np.unique(located[column][located[column] >= 0]))
            if counts[column] >= most / 2:
                break
        column = next(name for name, count in counts.items() if count >= max(counts.values()) / 2)
        positions = located[column]
        report_dates(ids[column].dropna().astype(str), path)
        n_known = np.isin(positions, [UNKNOWN, AMBIGUOUS], invert=True).sum()
        if counts[column] == 0 or n_known < MIN_SHARE * most:
            raise InputError(self._mismatch(ids[column], counts[column], path))
        return column, positions

    def join_rows(self, ids: pd.DataFrame, path: Path) -> tuple[str, np.ndarray]:
        """As `join`, but a row whose id is unknown is joined by another of its ids.

        Symbols double as other genes' aliases, so such a row cannot take a gene from a row with
        another symbol.
        """
        column, positions = self.join(ids, path)
        for other in ids.columns.drop(column):
            lost, names = np.flatnonzero(positions == UNKNOWN), ids[other].to_numpy()
            if len(lost) == 0:
                break
            found = self.locate(names[lost])
            taken = set(zip(positions.tolist(), names, strict=True))
            is_same = [pair in taken for pair in zip(found.tolist(), names[lost], strict=True)]
            is_free = (found >= 0) & (is_same | ~np.isin(found, positions))
            positions[lost[is_free]] = found[is_free]
        return column, positions

    def _mismatch(self, ids: pd.Series, n_found: int, path: Path) -> str:
        symbols = self.symbols().dropna()
        also = f", also called {listing(symbols.head(3))}" if len(symbols) else ""
        hint = "" if self.aliases is not None else ", or pass --aliases"
        return (
            f"{path}: {f'only {n_found}' if n_found else 'none'} of its {len(ids):,} ids "
            f"({listing(ids.head(3))}) match the genes ({listing(self.genes[:3])}{also}); "
            f"check the species and the kind of id{hint}"
        )

    def symbols(self) -> pd.Series:
        """A readable name for each gene, missing where none is known."""
        if self.names is not None:
            return self.names.reindex(self.genes)
        if self.aliases is None:
            return pd.Series(None, self.genes, dtype=object)
        sources = self.aliases["source"].to_pandas()
        is_symbol = sources.str.contains(_SYMBOL_SOURCE) & ~sources.str.contains("(?i)alias|prev")
        hits = self.aliases.filter(pa.array(is_symbol.to_numpy(bool)))
        hits = hits.filter(pc.string_is_ascii(hits["alias"])).to_pandas().drop_duplicates("gene")
        return hits["alias"].set_axis(hits["gene"].astype(str)).reindex(self.genes)


def _parts(ids: pd.Index) -> list[pd.Index]:
    """The two ids in TP53|7157, TP53 (7157) or ENSG00000141510_TP53; empty for a single id."""
    is_double = ids.str.fullmatch(_TWO_IDS) & ~ids.str.endswith("_PAR_Y")
    if not is_double.any():
        return []
    parts = (ids.str.replace(f"^(?:{_TWO_IDS})$", part, regex=True) for part in _PARTS)
    return [plain_ids(part).where(is_double, "") for part in parts]


def _unversioned(ids: pd.Index) -> pd.Index:
    """Accessions without the likes of .2, while symbols such as Nkx2.1 keep theirs."""
    return ids.str.replace(r"^(\w+\d{5})\.\d+$", r"\1", regex=True)


def count_losses(positions: np.ndarray) -> dict[str, int]:
    """How many ids have no position, by reason."""
    return {reason: int((positions == code).sum()) for code, reason in LOSSES.items()}
