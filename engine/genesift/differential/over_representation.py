"""Which terms a list of genes holds more of than chance would give."""

import numpy as np
import pandas as pd
from scipy import sparse

from genesift_kernels.hypergeom.tail import log_tails

FEWEST_SETS = 20
"""Fewer sets than this cover only the genes that they are about, and so define no background."""


def background(members: sparse.csr_array, all_tested: bool = False) -> tuple[np.ndarray, str]:
    """The genes that a list is held against in one collection of sets, and that rule in words.

    Genes in no set are mostly non-coding or unstudied. With them in the background, any list of
    well-known genes would be enriched in every large set.

    Parameters
    ----------
    members : sparse array of shape (n_tested, n_sets)
    all_tested : bool
        Keep the genes that are in no set.

    Returns
    -------
    is_counted : ndarray of shape (n_tested,)
    rule : str
    """
    n_tested, n_sets = members.shape
    if all_tested or n_sets < FEWEST_SETS:
        reason = "" if all_tested else f", since under {FEWEST_SETS} sets cannot define one"
        return np.ones(n_tested, bool), f"all {n_tested:,} tested genes{reason}"
    is_annotated = np.diff(members.indptr) > 0
    return (
        is_annotated,
        f"the {is_annotated.sum():,} of {n_tested:,} tested genes that it annotates",
    )


def over_representation(is_listed: np.ndarray, members: sparse.csr_array) -> pd.DataFrame:
    """The hypergeometric P(X ≥ overlap) of every set.

    Parameters
    ----------
    is_listed : ndarray of shape (n_genes,)
        Marks the list among the genes of the background.
    members : sparse array of shape (n_genes, n_sets)

    Returns
    -------
    DataFrame
        A row for each set: `overlap`, `listed`, `tested`, `expected`, `score` (−log10 p) and `p`.
    """
    n_tested, n_listed = len(is_listed), int(is_listed.sum())
    sizes = np.bincount(members.indices, minlength=members.shape[1])
    overlaps = np.bincount(members[is_listed].indices, minlength=len(sizes))
    log_p = log_tails(n_tested, sizes, n_listed, overlaps)
    columns = {
        "overlap": overlaps,
        "listed": n_listed,
        "tested": n_tested,
        "expected": sizes * n_listed / n_tested,
        "score": np.abs(log_p) / np.log(10),
        "p": np.exp(log_p).clip(max=1),
    }
    return pd.DataFrame(columns)
