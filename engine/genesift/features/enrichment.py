"""Enrichment scores: how far each neighbourhood's overlap with each term exceeds chance."""

from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from genesift.arrays import as_matrix, from_device
from genesift.device import DeviceChoice, namespace, resolve_device
from genesift.errors import InputError, listing
from genesift.host import entry_point
from genesift.notices import Notices
from genesift.progress import Progress, silent
from genesift_kernels.hypergeom.driver import overlap_scores
from genesift_kernels.sets import Sets

log = Notices(__name__)


@entry_point
def enrichment_scores(
    neighbours: Any,
    members: Any,
    *,
    device: DeviceChoice = "auto",
    threads: int | None = None,
    progress: Progress = silent,
) -> sparse.csr_array:
    """Score the overlap of every neighbourhood with every term: −log10 P(X ≥ m), hypergeometric.

    N is the number of genes, M a term's members, n a row's neighbours, and m their overlap. The
    score is 0 where m = 0.

    Parameters
    ----------
    neighbours : array, sparse matrix or data frame of shape (n_rows, n_genes)
        A network's adjacency matrix, or any gene lists. Any value but 0 means yes.
    members : array, sparse matrix or data frame of shape (n_genes, n_terms)
        Two data frames are aligned by gene name, and the columns of `neighbours` are the universe.
    device : {"auto", "cpu", "gpu"}
    threads : int, optional
        The most cores to use.
    progress : callable, optional
        As for `ifs`.

    Returns
    -------
    csr_array of float32, shape (n_rows, n_terms)
    """
    xp = namespace(resolve_device(device))
    neighbours, members = from_device(neighbours), from_device(members)
    draws, marks = as_pattern(neighbours, "neighbours"), as_pattern(members, "members")
    if isinstance(neighbours, pd.DataFrame) and isinstance(members, pd.DataFrame):
        marks = as_pattern(_matching(neighbours.columns, members.index) @ marks, "members")
    if draws.shape[1] != marks.shape[0]:
        raise InputError(
            f"neighbours has {draws.shape[1]:,} genes (columns), "
            f"but members has {marks.shape[0]:,} (rows)"
        )

    def report(rows_done: int) -> None:
        progress("scoring", rows_done, draws.shape[0])

    report(0)
    return overlap_scores(Sets.of_rows(draws, xp), Sets.of_rows(marks, xp), report)


def as_pattern(values: Any, name: str) -> sparse.csr_array:
    """A checked, canonical CSR matrix that stores only cells other than 0."""
    try:
        pattern = sparse.csr_array(as_matrix(values)[0])
    except InputError as error:
        raise InputError(f"{name}: {error}") from None
    return pattern if pattern.data.all() else pattern != 0


def _matching(genes: pd.Index, listed: pd.Index) -> sparse.csr_array:
    """The matrix, genes × listed, that holds 1 where the names are the same as text."""
    genes, listed = genes.astype(str), listed.astype(str)
    for name, index in (("neighbours", genes), ("members", listed)):
        if index.has_duplicates:
            raise InputError(f"{name} repeats genes: {listing(index[index.duplicated()].unique())}")
    positions = listed.get_indexer(genes)
    found = np.flatnonzero(positions >= 0)
    # A few symbols, such as C3, are the same in mouse and human; the rest differ in case.
    if 2 * len(found) <= genes.str.upper().isin(listed.str.upper()).sum():
        raise InputError(
            f"the tables name genes differently ({len(found):,} match): the columns of neighbours "
            f"are {listing(genes)}, and the rows of members are {listing(listed)}"
        )
    log.info(f"N = {len(genes):,} genes, with {len(found):,} of the {len(listed):,} in members")
    ones = np.ones(len(found), np.float32)
    return sparse.csr_array((ones, (found, positions[found])), shape=(len(genes), len(listed)))
