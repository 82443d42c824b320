"""Log2 fold changes by DESeq2, edgeR and limma-voom, through their Python ports."""

import logging
import warnings
from importlib.util import find_spec

import numpy as np
import pandas as pd

from genesift.differential.design import Design, WeightedFits
from genesift.errors import InputError, listing
from genesift.io.genes.regulation import TOOLS
from genesift.options.differential import Cutoffs
from genesift.progress import Progress, silent

log = logging.getLogger(__name__)

LIBRARIES = ("pydeseq2", "edgepython", "pylimma")
_FEWEST_GENES = 50
_EDGER_CELLS = 10**7
"""edgepython holds some fifteen copies of its input, so a larger matrix is dealt into parts. Each
fits its own trend, which with so many samples has little say in a gene's dispersion."""


def require_libraries() -> None:
    if missing := [name for name in LIBRARIES if find_spec(name) is None]:
        raise InputError(
            f"fold changes need {listing(missing)}. Install them with "
            "pip install '.[de]' in the clone, or pass your own tables from R with --results"
        )


def fold_changes(counts: pd.DataFrame, design: Design, progress: Progress = silent) -> pd.DataFrame:
    """Each tool's log2 fold change of treatment over reference, and DESeq2's `padj`."""
    require_libraries()
    if len(counts) < _FEWEST_GENES:
        raise InputError(
            f"{len(counts)} genes are too few: the tools fit a trend over genes, "
            f"and need at least {_FEWEST_GENES}"
        )
    values = counts.to_numpy(np.float64)
    progress("fold changes", 0, 3)
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("ignore")
        warnings.simplefilter("always", UserWarning)
        from edgepython import calc_norm_factors

        deseq2, padj = _deseq2(values, design.matrix)
        progress("fold changes", 1, 3)
        sizes = values.sum(axis=0) * calc_norm_factors(values)
        edger = _edger(values, design.matrix, sizes)
        progress("fold changes", 2, 3)
        voom = _voom(values, design.matrix, sizes)
    for message in dict.fromkeys(str(warning.message) for warning in caught):
        log.warning(message)
    progress("fold changes", 3, 3)
    columns = {"deseq2": deseq2, "edger": edger, "voom": voom, "padj": padj}
    return pd.DataFrame(columns, counts.index)


def _deseq2(counts: np.ndarray, design: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    from pydeseq2.dds import DeseqDataSet
    from pydeseq2.ds import DeseqStats

    from genesift.differential.batched_inference import BatchedInference

    size_factors = "ratio"
    if not counts.all(axis=1).any():
        size_factors = "poscounts"
        log.warning("every gene has a zero, so DESeq2's size factors fall back on 'poscounts'")
    samples, inference = pd.DataFrame(design).rename(index=str, columns=str), BatchedInference()
    genes = pd.RangeIndex(len(counts)).astype(str)
    data = DeseqDataSet(
        counts=pd.DataFrame(counts.T, samples.index, genes, copy=False),
        metadata=samples[[]],
        design=samples,
        size_factors_fit_type=size_factors,
        inference=inference,
        low_memory=True,
        quiet=True,
    )
    data.deseq2()
    test = DeseqStats(data, np.eye(design.shape[1])[-1], inference=inference, quiet=True)
    test.summary()
    return test.results_df["log2FoldChange"].to_numpy(), test.results_df["padj"].to_numpy(float)


def _edger(counts: np.ndarray, design: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    from edgepython import estimate_disp, glm_fit

    from genesift_kernels.threads import numba_threads, parts_for

    changes, n_parts = np.empty(len(counts)), -(-counts.size // _EDGER_CELLS)
    for first in range(n_parts):
        part = np.ascontiguousarray(counts[first::n_parts])
        with numba_threads(parts_for(20 * part.size)):
            # The legacy span is that of edgeR 3.40.
            estimates = estimate_disp(part, design, lib_size=sizes, legacy_span=True)
            fit = glm_fit(part, design, estimates["tagwise.dispersion"], lib_size=sizes)
        changes[first::n_parts] = fit["coefficients"][:, -1] / np.log(2)
    return changes


def _voom(counts: np.ndarray, design: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    from pylimma import voom

    # The fixed span is that of limma 3.54. pylimma's `lm_fit` would take one gene at a time.
    weighted = voom(counts, design, lib_size=sizes, adaptive_span=False)
    return WeightedFits(design).coefficients(weighted["E"].T, weighted["weights"].T)[-1]


def with_consensus(results: pd.DataFrame) -> pd.DataFrame:
    """Add `consensus`, the majority sign (in a tie, the sum's), and whether it is `unanimous`."""
    changes = results.filter(TOOLS)
    votes = np.sign(changes).sum(axis=1)
    return changes.assign(
        consensus=np.where(votes.where(votes != 0, changes.sum(axis=1)) > 0, 1, -1),
        padj=results.get("padj", np.nan),
        unanimous=votes.abs() == changes.shape[1],
    )


def regulated(table: pd.DataFrame, cutoffs: Cutoffs) -> pd.Series:
    """`up`, `down` or nothing for each gene, by the network's `call`, else by `consensus`."""
    signs = table.get("call", table["consensus"])
    is_large = signs * table.filter(TOOLS).median(axis=1) >= cutoffs.min_log2fc
    return signs.map({1: "up", -1: "down"}).where(is_large & (table["padj"] < cutoffs.fdr))
