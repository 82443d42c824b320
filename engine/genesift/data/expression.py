"""From a matrix as it was read to the genes that are kept, and their log expression."""

from typing import Any

import numpy as np
import pandas as pd

from genesift.arrays import dense
from genesift.data.draft import Draft
from genesift.errors import InputError, listing
from genesift.io.names import SUMMARY_ROW, plain_ids

_Y_COPY = r".*_PAR_Y|ENSGR\d+(?:\.\d+)?"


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


def log_intensities(values: Any) -> Any:
    """log2(1 + value), for an array or a frame. Intensities below zero count as zero."""
    return np.log2(1 + values.clip(0))


def library_sizes(counts: pd.DataFrame) -> np.ndarray:
    """Each sample's reads, of genes × samples. A sample with none is an error."""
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
