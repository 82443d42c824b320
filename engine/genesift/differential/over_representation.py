"""Which terms a list of genes holds more of than chance would give."""

import numpy as np
import pandas as pd
from scipy import sparse

from genesift_kernels.hypergeom.tail import log_tails


def over_representation(
    is_listed: np.ndarray, members: sparse.csr_array, terms: pd.DataFrame
) -> pd.DataFrame:
    """The hypergeometric P(X ≥ overlap) of every term, the smallest first.

    The rows of `members` are the tested genes, and `is_listed` marks some of them.
    q is Benjamini and Hochberg's, over all terms, those with no overlap included.
    """
    n_tested, n_listed = len(is_listed), int(is_listed.sum())
    sizes = terms["size"].to_numpy()
    overlaps = np.bincount(members[is_listed].indices, minlength=len(sizes))
    log_p = log_tails(n_tested, sizes, n_listed, overlaps)
    table = terms.assign(
        overlap=overlaps,
        listed=n_listed,
        tested=n_tested,
        expected=sizes * n_listed / n_tested,
        score=np.abs(log_p) / np.log(10),
        p=np.exp(log_p),
    ).iloc[np.argsort(log_p, kind="stable")]
    scaled = table["p"] * len(table) / np.arange(1, len(table) + 1)
    return table.assign(q=scaled[::-1].cummin()[::-1]).reset_index()
