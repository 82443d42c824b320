"""From a matrix as it was read to the genes that are kept, and their log expression."""

import logging
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from genesift.arrays import dense, from_device
from genesift.data.draft import Draft
from genesift.errors import InputError, listing
from genesift.io.names import SUMMARY_ROW, plain_ids

log = logging.getLogger(__name__)


_Y_COPY = r".*_PAR_Y|ENSGR\d+(?:\.\d+)?"


@dataclass(frozen=True)
class Genes:
    """The rows of a matrix that are kept, and the reason for each of the others."""

    values: pd.DataFrame
    dropped: pd.Series

    def without(self, unwanted: np.ndarray, reason: str) -> "Genes":
        if not unwanted.any():
            return self
        if unwanted.all():
            raise InputError(f"no gene is left: the last {len(unwanted):,} went for {reason!r}")
        reasons = pd.Series(reason, self.values.index[unwanted], dtype=object)
        dropped = pd.concat([self.dropped, reasons]) if len(self.dropped) else reasons
        return Genes(self.values[~unwanted], dropped)

    def account(self) -> dict[str, Any]:
        """How many rows were read, kept and dropped; this is also logged."""
        reasons = {name: int(n) for name, n in self.dropped.value_counts(sort=False).items()}
        n_kept, n_read = len(self.values), len(self.values) + len(self.dropped)
        details = "".join(f"; {reason}: {count:,}" for reason, count in reasons.items())
        log.info(f"kept {n_kept:,} of {n_read:,} genes{details}")
        return {"read": n_read, "kept": n_kept, "dropped": reasons}

    def dropped_table(self) -> pd.DataFrame:
        return pd.DataFrame({"gene": self.dropped.index, "reason": self.dropped.to_numpy()})


def drop_unusable_genes(draft: Draft) -> None:
    """Drop what is no gene, the Y copies of X genes, and all but the fullest of a repeated id."""
    reasons = {"not a gene": f"(?:{SUMMARY_ROW.pattern})?", "Y copy of an X gene": _Y_COPY}
    for reason, pattern in reasons.items():
        draft.drop(np.flatnonzero(draft.names.str.fullmatch(pattern)), reason)
    ids = plain_ids(draft.names)
    if len(repeats := np.flatnonzero(ids.duplicated(keep=False))):
        cells = dense(draft.values[:, repeats])
        fullest_first = repeats[
            np.lexsort((-np.nansum(cells, axis=0), np.isnan(cells).sum(axis=0)))
        ]
        draft.drop(np.sort(fullest_first[ids[fullest_first].duplicated()]), "repeated id")


def usable_genes(matrix: pd.DataFrame) -> Genes:
    """Drop rows that are no gene, Y copies, rows with a missing value, and later repeats."""
    matrix = from_device(matrix)
    if not isinstance(matrix, pd.DataFrame) or matrix.empty:
        raise InputError("expected a data frame of genes × samples")
    if text := matrix.select_dtypes(exclude="number").columns.tolist():
        raise InputError(f"column {listing(text)} holds no numbers; genes belong in the index")
    values = matrix.to_numpy(np.float64, na_value=np.nan)
    ids = pd.Index(matrix.index.astype(object).fillna("").astype(str), name="gene")
    is_finite = np.isfinite(values)
    if not is_finite.any(axis=0).all():
        raise InputError(f"sample {listing(matrix.columns[~is_finite.any(axis=0)])} has no values")

    genes = Genes(pd.DataFrame(values, ids, matrix.columns, copy=False), pd.Series(dtype=object))
    reasons = {
        "not a gene": ids.str.fullmatch(f"(?:{SUMMARY_ROW.pattern})?"),
        "Y copy of an X gene": ids.str.fullmatch(_Y_COPY),
        "missing value": ~is_finite.all(axis=1),
    }
    is_kept = np.ones(len(ids), bool)
    for reason, unwanted in reasons.items():
        genes = genes.without(unwanted[is_kept], reason)
        is_kept &= ~unwanted
    return genes.without(plain_ids(genes.values.index).duplicated(), "repeated id")


def require_counts(matrix: pd.DataFrame) -> None:
    values = matrix.to_numpy()
    if (odd := (values < 0) | (values != np.rint(values))).any():
        row, column = np.unravel_index(odd.argmax(), odd.shape)
        raise InputError(
            f"gene {matrix.index[row]} has {values[row, column]:g} in sample "
            f"{matrix.columns[column]!r}, but raw read counts are needed, not normalised values "
            "such as TPM, FPKM or logs. Round estimated counts first."
        )
    if np.allclose(values.sum(axis=0), 1e6, rtol=0.005):
        raise InputError("every sample sums to a million, as TPM does; raw read counts are needed")


def library_sizes(counts: pd.DataFrame) -> np.ndarray:
    sizes = counts.to_numpy().sum(axis=0)
    if not sizes.all():
        raise InputError(
            f"sample {listing(counts.columns[sizes == 0])} has no reads; drop it with --ignore"
        )
    return sizes


def tmm_log_cpm(counts: pd.DataFrame) -> np.ndarray:
    """Genes × samples: log2(1 + counts per million), on library sizes corrected by TMM."""
    sizes = library_sizes(counts)
    shares = np.array(counts.to_numpy().T, order="C") / sizes[:, None]
    shares *= 1e6 / _tmm_factors(shares, sizes)[:, None]
    return np.log2(shares + 1, out=shares).T


def _tmm_factors(shares: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """Trimmed means of log ratios to a typical sample (Robinson and Oshlack 2010)."""
    quartiles = np.quantile(shares, 0.75, axis=1)
    typical = np.abs(quartiles - quartiles.mean()).argmin()
    logs = np.zeros(len(shares))
    for sample, size in enumerate(sizes):
        both = (shares[sample] > 0) & (shares[typical] > 0)
        own, other = shares[sample, both], shares[typical, both]
        if len(own) < 10:
            continue
        ratios = np.log(own / other)
        kept = _central(ratios, trim=0.3) & _central(own * other, trim=0.05)
        variances = (1 - own) / (own * size) + (1 - other) / (other * sizes[typical])
        logs[sample] = np.average(ratios[kept], weights=1 / variances[kept])
    return np.exp(logs - logs.mean())


def _central(values: np.ndarray, trim: float) -> np.ndarray:
    cut = int(trim * len(values))
    low, high = np.sort(values)[[cut, -1 - cut]]
    return (low <= values) & (values <= high)
