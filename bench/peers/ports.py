"""PyDESeq2, edgepython and pylimma, called directly, with their own loops over genes."""

import warnings

import edgepython
import numpy as np
import pandas as pd
import pylimma
from joblib.externals.loky import get_reusable_executor
from pydeseq2.dds import DeseqDataSet
from pydeseq2.ds import DeseqStats

from bench.harness import timed

PEER_GENES = 3000


def ports_seconds(everything: pd.DataFrame, design: np.ndarray) -> float:
    """Timed on the first genes, and scaled."""
    samples = pd.DataFrame({"treated": design[:, -1]}, everything.columns)

    def fit(counts: pd.DataFrame) -> None:
        data = DeseqDataSet(counts=counts.T, metadata=samples, design="~treated", quiet=True)
        data.deseq2()
        DeseqStats(data, np.array([0, 1]), quiet=True).summary()
        values = counts.to_numpy()
        sizes = values.sum(axis=0) * edgepython.calc_norm_factors(values)
        dispersions = edgepython.estimate_disp(values, design, lib_size=sizes)["tagwise.dispersion"]
        edgepython.glm_fit(values, design, dispersions, lib_size=sizes)
        weighted = pylimma.voom(values, design, lib_size=sizes)
        pylimma.lm_fit(weighted["E"], design, weights=weighted["weights"])

    with warnings.catch_warnings(action="ignore"):
        fit(everything.iloc[:300])  # starts PyDESeq2's worker processes
        seconds = timed(lambda: fit(everything.iloc[:PEER_GENES]))[0]
    # This process could not end until the idle workers did, five minutes later.
    get_reusable_executor(reuse=True).terminate()
    return seconds * max(1, len(everything) / PEER_GENES)
