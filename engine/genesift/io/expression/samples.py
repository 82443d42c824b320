"""Matching a table that describes samples to their names. This needs only pandas."""

import re
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from genesift.errors import InputError, listing
from genesift.io.names import FILE_ENDINGS, ID_NAME, is_among, trimmed
from genesift.notices import Notices

log = Notices(__name__)

_COUNTER_NAME = re.compile(r"(?i)|x|#|no\.?|row|idx|index|unnamed: 0|\.\.\.1")
_LOOSENING = (
    (r"^.*[/\\]", ""),
    (FILE_ENDINGS.pattern, ""),
    (r"^X(\d)|(\d)\.0$", r"\1\2"),  # R's names for numbers, and numbers saved as floats
    (r"[ -/:-@\[-^`{-~]", "."),  # punctuation
)


@dataclass(frozen=True)
class _Match:
    """How one column of a sample table, spelt in one way, meets the samples' names."""

    column: str
    ids: pd.Index
    wanted: pd.Index
    is_counter: bool

    @cached_property
    def quality(self) -> tuple[bool, int, bool]:
        """Row numbers match samples called 1, 2, 3 by accident, so they come after any column
        that finds most of the samples, even if it has a slip."""
        n_found = int(is_among(self.wanted, self.ids).sum())
        is_distinct = self.ids[is_among(self.ids, self.wanted)].is_unique
        finds_most = 2 * n_found > min(len(self.wanted), len(self.ids))
        return finds_most and is_distinct and not self.is_counter, n_found, is_distinct

    @property
    def positions(self) -> list[int]:
        first = np.flatnonzero(~self.ids.duplicated())
        return np.append(first, -1)[self.ids[first].get_indexer(self.wanted)].tolist()


def count_named(table: pd.DataFrame, names: pd.Index) -> int:
    """How many of these distinct names the best column of a sample table has."""
    return _best_matches(table, names)[0].quality[1]


def match_samples(table: pd.DataFrame, names: pd.Index, *, picks: bool = False) -> pd.DataFrame:
    """Find each sample's row in a table, by name.

    Names are sought in the index and in every column. Where they are not found as they are, paths
    and file endings are left out, and R's dots stand for any punctuation; failing that, letter
    case does not count, and last nor does any other suffix. Row numbers yield to any other column.

    Parameters
    ----------
    table : DataFrame
        A row for each sample, in any order, and maybe others.
    names : Index
        The samples' names.
    picks : bool
        Whether a table, all of whose rows are found, may leave out other names.

    Returns
    -------
    DataFrame
        The rows in the order of `names`, and indexed by them.
    """
    names = names.astype(str).rename("sample")
    if names.has_duplicates:
        raise InputError(f"repeated sample names: {listing(names[names.duplicated()].unique())}")
    best, *rivals = _best_matches(table, names)
    is_found, is_used = is_among(best.wanted, best.ids), is_among(best.ids, best.wanted)
    is_pick = picks and is_found.any() and (is_used | (best.ids == "")).all()
    if not (is_found.all() or is_pick):
        others = best.ids if is_used.all() else best.ids[~is_used]
        raise InputError(
            f"the sample table lacks {np.count_nonzero(~is_found):,} of {len(names):,} samples: "
            f"{listing(names[~is_found])}; it has {listing(others, most=3)}. "
            "Add them, or drop them with --ignore"
        )
    if rival := next((other for other in rivals if other.positions != best.positions), None):
        raise InputError(
            f"the sample table's columns {best.column!r} and {rival.column!r} both hold the "
            "samples' names, in different rows; drop the wrong one with --ignore"
        )
    rows = table.set_axis(best.ids)[is_used]
    rows = rows[~(rows.duplicated() & rows.index.duplicated())]
    if rows.index.has_duplicates:
        repeated = rows.index[rows.index.duplicated()].unique()
        raise InputError(f"the sample table has differing rows for {listing(repeated)}")
    if best.is_counter:
        log.warning("the samples' names are found only among the sample table's row numbers")
    if not is_found.all():
        log.warning(f"left out {listing(names[~is_found])}, which the sample table does not list")
    elif not is_used.all():
        log.info(f"{np.count_nonzero(~is_used):,} rows of the sample table have no values")
    return rows.loc[best.wanted[is_found]].set_axis(names[is_found])


def _best_matches(table: pd.DataFrame, names: pd.Index) -> list[_Match]:
    """The columns that find the most names, under the strictest spelling that finds as many."""
    columns = {str(name): trimmed(cells) for name, cells in table.items()}
    if not (isinstance(table.index, pd.RangeIndex) and columns):
        columns = {str(table.index.name or ""): trimmed(table.index)} | columns
    counters = {name for name, ids in columns.items() if _is_counter(name, ids)}
    best: list[_Match] = []
    for spelt in (pd.Index, _loose, lambda ids: _loose(ids).str.lower(), _stems):
        if (wanted := spelt(names)).has_duplicates and best:
            continue
        matches = [
            _Match(name, spelt(ids), wanted, name in counters) for name, ids in columns.items()
        ]
        most = max(match.quality for match in matches)
        if not best or most > best[0].quality:
            best = [match for match in matches if match.quality == most]
        if best[0].quality == (True, min(len(names), len(table)), True):
            break
    return best


def _is_counter(name: str, ids: pd.Index) -> bool:
    """Whether a column holds row numbers, which have gaps if rows were filtered out."""
    if not ids.str.fullmatch(r"0|[1-9]\d{0,8}").all():
        return False
    if _COUNTER_NAME.fullmatch(name):
        return True
    steps = np.diff(ids.astype(np.int64))
    return not ID_NAME.fullmatch(name) and ids[0] in ("0", "1") and bool((steps == 1).all())


def _loose(names: pd.Index) -> pd.Index:
    for pattern, replacement in _LOOSENING:
        names = names.str.replace(pattern, replacement, regex=True)
    return names


def _stems(names: pd.Index) -> pd.Index:
    """Without an instrument's suffix, such as .CEL.gz or .mzML, but with the likes of .T or .r1."""
    return _loose(names.str.replace(r"(\.[A-Za-z]{3,5}(\.gz)?|\.d)$", "", regex=True))
