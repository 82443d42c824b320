"""Differential expression between two conditions: the table of `de`."""

from typing import Any

import numpy as np
import pandas as pd

from genesift.data.dataset import Dataset
from genesift.data.memory import from_expression
from genesift.differential.experiment import Experiment, prepare
from genesift.differential.fold_changes import (
    fold_changes,
    log_fold_changes,
    regulated,
    with_consensus,
)
from genesift.errors import InputError
from genesift.host import entry_point
from genesift.io.genes.regulation import TOOLS
from genesift.notices import Notices
from genesift.options.differential import Contrast, Cutoffs
from genesift.progress import Progress, silent, tracking

log = Notices(__name__)


@entry_point
def differential_expression(
    counts: Any,
    samples: Any,
    contrast: Contrast | None = None,
    *,
    results: pd.DataFrame | None = None,
    threads: int | None = None,
    progress: Progress | None = silent,
) -> pd.DataFrame:
    """Test each gene for a difference between two conditions, with DESeq2, edgeR and limma.

    Parameters
    ----------
    counts : Dataset, or data frame of shape (n_genes, n_samples)
        Read counts, whole or estimated. Logs and intensities get limma alone.
    samples : data frame
        Names the samples in its index or in a column. A `Dataset` has its own, so `contrast`
        follows it directly.
    contrast : Contrast
    results : DataFrame, optional
        By gene, any of the three tools' columns and maybe `padj`, to use instead of fitting them.
    threads : int, optional
        The most cores to use.
    progress : callable, optional

    Returns
    -------
    DataFrame
        By gene: the log2 fold changes `deseq2`, `edger` and `voom`; `consensus`, `padj` and
        `unanimous`; `mean_expression`, each tool's test, `converged` and the `design`.
    """
    data, contrast = interpreted(counts, samples, contrast)
    with tracking(progress, {"fold changes": 1}) as report:
        return consensus_table(prepare(data, contrast, results), results, report)


def interpreted[Options: Contrast](
    counts: Any, samples: Any, contrast: Options | None
) -> tuple[Dataset, Options]:
    """The first three arguments of `differential_expression`, as a `Dataset` and its contrast."""
    if contrast is None:
        samples, contrast = None, samples
    if not isinstance(contrast, Contrast):
        raise InputError("a contrast is needed, as in Contrast(condition=..., reference=...)")
    return from_expression(counts, samples, contrast.meaning()), contrast


def consensus_table(
    experiment: Experiment, results: pd.DataFrame | None, progress: Progress
) -> pd.DataFrame:
    """The result of `differential_expression`, for an experiment that is prepared."""
    values, design = experiment.genes.values, experiment.design
    if results is not None:
        results = results.rename(index=str).reindex(values.index).filter([*TOOLS, "padj"])
        _require_same_direction(results, experiment)
    elif experiment.scale == "counts":
        results = fold_changes(values, design, progress)
    else:
        results = log_fold_changes(values, design)
    table = with_consensus(results)
    if "converged" in table:
        table["design"] = f"{design.formula}, {design.treatment} against {design.reference}"
    log.info(_headline(table))
    return table


def _headline(table: pd.DataFrame) -> str:
    if table["padj"].isna().all():
        return f"the given results have no adjusted p for the {len(table):,} genes"
    cutoffs = Cutoffs()
    signs = table["consensus"][table["padj"] < cutoffs.fdr]
    return (
        f"{len(signs):,} of {len(table):,} genes are significant at padj < {cutoffs.fdr:g}: "
        f"{(signs > 0).sum():,} up and {(signs < 0).sum():,} down; "
        f"{regulated(table, cutoffs).count():,} of them change at least twofold"
    )


def _require_same_direction(results: pd.DataFrame, experiment: Experiment) -> None:
    """R takes the first level in the alphabet as the reference, which may not be this one."""
    design = experiment.design
    difference = design.difference(experiment.logs())
    for tool, changes in results.filter(TOOLS).items():
        if np.dot(changes - changes.mean(), difference) < 0:
            raise InputError(
                f"the given {tool} fold changes run against the counts; "
                f"they must be {design.treatment!r} over {design.reference!r}"
            )
