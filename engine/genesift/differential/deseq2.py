"""DESeq2's Wald test (Love, Huber and Anders 2014), through PyDESeq2."""

import numpy as np
import pandas as pd
from pydeseq2.dds import DeseqDataSet
from pydeseq2.ds import DeseqStats

from genesift.differential.batched_inference import BatchedInference
from genesift.differential.linear import LinearModel
from genesift.notices import Notices

log = Notices(__name__)


def deseq2(counts: np.ndarray, model: LinearModel) -> dict[str, np.ndarray]:
    """Test the last column of `model`, as `DESeq` and `results` do.

    Parameters
    ----------
    counts : ndarray of shape (n_samples, n_genes)
        Estimated counts are rounded, as DESeq2 rounds those of tximport.
    model : LinearModel

    Returns
    -------
    dict
        By gene: `change` in log2, its standard error `se`, `p`, `padj` and `converged`. An outlier
        has no `p`, and a gene that is filtered for its low mean has no `padj`.
    """
    counts, size_factors = np.rint(counts), "ratio"
    if not counts.all(axis=0).any():
        size_factors = "poscounts"
        log.warning("every gene has a zero, so DESeq2's size factors fall back on 'poscounts'")
    design = pd.DataFrame(model.matrix).rename(index=str, columns=str)
    genes, inference = pd.RangeIndex(counts.shape[1]).astype(str), BatchedInference(model)
    data = DeseqDataSet(
        counts=pd.DataFrame(counts, design.index, genes, copy=False),
        metadata=design[[]],
        design=design,
        size_factors_fit_type=size_factors,
        inference=inference,
        low_memory=True,
        quiet=True,
    )
    data.deseq2()
    if data.uns["disp_function_type"] != "parametric":
        log.warning("DESeq2's dispersions follow no trend, so they are shrunk towards their mean")
    if len(design) - design.shape[1] <= 3:
        log.warning("with so few replicates, DESeq2's prior on dispersions is only rough")
    test = DeseqStats(data, np.eye(design.shape[1])[-1], inference=inference, quiet=True)
    test.summary()
    names = {"change": "log2FoldChange", "se": "lfcSE", "p": "pvalue", "padj": "padj"}
    columns = {name: test.results_df[theirs].to_numpy(float) for name, theirs in names.items()}
    stages = data.var[["_genewise_converged", "_MAP_converged", "_LFC_converged"]]
    return columns | {"converged": stages.all(axis=1).to_numpy(bool)}
