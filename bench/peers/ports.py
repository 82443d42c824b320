"""PyDESeq2, edgepython and pylimma, called directly, with their own loops over genes."""

import warnings

import edgepython
import numpy as np
import pandas as pd
import pylimma
from joblib.externals.loky import get_reusable_executor
from pydeseq2.dds import DeseqDataSet
from pydeseq2.default_inference import DefaultInference
from pydeseq2.ds import DeseqStats

from bench.harness import timed
from genesift_kernels.threads import thread_count


def ports_seconds(counts: pd.DataFrame, design: np.ndarray) -> float:
    """The three fits of every gene, once the workers and compiled code are ready."""
    samples = pd.DataFrame({"treated": design[:, -1]}, counts.columns)
    inference = DefaultInference(n_cpus=thread_count())

    def fit(counts: pd.DataFrame) -> None:
        shared = {"inference": inference, "quiet": True}
        data = DeseqDataSet(counts=counts.T, metadata=samples, design="~treated", **shared)
        data.deseq2()
        DeseqStats(data, np.array([0, 1]), **shared).summary()
        values = counts.to_numpy()
        sizes = values.sum(axis=0) * edgepython.calc_norm_factors(values)
        dispersions = edgepython.estimate_disp(values, design, lib_size=sizes)["tagwise.dispersion"]
        edgepython.glm_fit(values, design, dispersions, lib_size=sizes)
        weighted = pylimma.voom(values, design, lib_size=sizes)
        pylimma.lm_fit(weighted["E"], design, weights=weighted["weights"])

    with warnings.catch_warnings(action="ignore"):
        fit(counts.iloc[:300])
        seconds = timed(lambda: fit(counts))[0]
    # This process could not end until the idle workers did, five minutes later.
    get_reusable_executor(reuse=True).terminate()
    return seconds
