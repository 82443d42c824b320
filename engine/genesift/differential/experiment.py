"""From counts to three tools' fold changes and their consensus."""

import logging
from dataclasses import dataclass

import numpy as np
import pandas as pd

from genesift.data.expression import Genes, library_sizes, require_counts, usable_genes
from genesift.differential.design import Design, two_condition_design
from genesift.differential.fold_changes import fold_changes, with_consensus
from genesift.errors import InputError, require_choice
from genesift.host import entry_point
from genesift.io.expression.samples import class_column, match_samples, sample_column
from genesift.io.genes.regulation import TOOLS
from genesift.options.differential import Contrast
from genesift.progress import Progress, silent

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Experiment:
    """Checked counts, and the design of their samples."""

    genes: Genes
    design: Design


@entry_point
def differential_expression(
    counts: pd.DataFrame,
    samples: pd.DataFrame,
    contrast: Contrast,
    *,
    results: pd.DataFrame | None = None,
    threads: int | None = None,
    progress: Progress = silent,
) -> pd.DataFrame:
    """By gene: the log2 fold changes `deseq2`, `edger`, `voom`; `consensus`, `padj`, `unanimous`.

    `counts` is genes × samples, and `samples` names them in its index or a column. `results`, by
    gene, holds any of the three tools' columns and maybe `padj`, to use instead of fitting them.
    """
    experiment = prepare(counts, samples, contrast, results)
    experiment.genes.account()
    return consensus_table(experiment, results, progress)


def prepare(
    counts: pd.DataFrame, samples: pd.DataFrame, contrast: Contrast, results: pd.DataFrame | None
) -> Experiment:
    """Choose the samples and genes, and refuse what the tools would get wrong."""
    return choose_genes(*choose_samples(counts, samples, contrast), contrast, results)


def choose_samples(
    counts: pd.DataFrame, samples: pd.DataFrame, contrast: Contrast
) -> tuple[pd.DataFrame, Design]:
    samples, reference = match_samples(samples, counts.columns), str(contrast.reference)
    conditions = class_column(samples, contrast.condition)
    if contrast.treatment is not None:
        for level in (reference, str(contrast.treatment)):
            require_choice("level", level, conditions.dropna().unique())
        chosen = conditions.isin([reference, str(contrast.treatment)]).to_numpy()
        counts, samples, conditions = counts.loc[:, chosen], samples[chosen], conditions[chosen]
    batches = [class_column(samples, name) for name in contrast.batch]
    covariates = [sample_column(samples, name) for name in contrast.covariate]
    return counts, two_condition_design(conditions, reference, batches, covariates)


def choose_genes(
    counts: pd.DataFrame, design: Design, contrast: Contrast, results: pd.DataFrame | None
) -> Experiment:

    genes = usable_genes(counts)
    require_counts(genes.values)
    totals = genes.values.to_numpy().sum(axis=1)
    genes = genes.without(totals < contrast.min_count, f"fewer than {contrast.min_count} reads")
    if results is not None:
        if results.filter(TOOLS).empty or results.index.has_duplicates:
            raise InputError(f"results need one row per gene and a column among {TOOLS}")
        given = results.filter(TOOLS).rename(index=str).reindex(genes.values.index)
        genes = genes.without(~np.isfinite(given.to_numpy(float)).all(axis=1), "no given result")
    library_sizes(genes.values)
    design.announce()
    return Experiment(genes, design)


def consensus_table(
    experiment: Experiment, results: pd.DataFrame | None, progress: Progress
) -> pd.DataFrame:
    counts = experiment.genes.values
    if results is None:
        results = fold_changes(counts, experiment.design, progress)
    else:
        results = results.rename(index=str).reindex(counts.index)
        _require_same_direction(results, experiment)
    table = with_consensus(results)
    log.info(
        f"{(table['consensus'] > 0).sum():,} genes up and {(table['consensus'] < 0).sum():,} down; "
        f"the tools are not unanimous on {1 - table['unanimous'].mean():.1%}"
    )
    return table


def _require_same_direction(results: pd.DataFrame, experiment: Experiment) -> None:
    """R takes the first level in the alphabet as the reference, which may not be this one."""
    counts, design = experiment.genes.values, experiment.design
    difference = design.difference(np.log1p(1e6 * counts.to_numpy() / library_sizes(counts)))
    for tool, changes in results.filter(TOOLS).items():
        if (changes - changes.mean()) @ difference < 0:
            raise InputError(
                f"the given {tool} fold changes run against the counts; "
                f"they must be {design.treatment!r} over {design.reference!r}"
            )
