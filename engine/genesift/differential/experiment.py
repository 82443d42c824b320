"""From a `Dataset` and a contrast to the samples, genes and design that are analysed."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from genesift.arrays import dense
from genesift.data.dataset import Dataset
from genesift.data.expression import library_sizes, log_intensities, tmm_log_cpm
from genesift.data.interpreting import NO_GROUPS
from genesift.data.labels import find_name, read_classes
from genesift.differential.design import Design, two_condition_design
from genesift.differential.genes import Genes
from genesift.differential.linear import WeightedFit, in_chunks
from genesift.errors import InputError, listing, require_choice, unknown
from genesift.io.genes.regulation import TOOLS
from genesift.io.tables.columns import require_one_spelling
from genesift.notices import Notices
from genesift.options.data import Scale
from genesift.options.differential import Contrast

log = Notices(__name__)

_TREATED_AS = {
    "counts": "counts, whole or estimated",
    "linear": "intensities or normalised values, not counts, so limma alone is run on their log2",
    "log": "logs, not counts, so limma alone is run on them",
    "none": "taken as logs, as they are given, so limma alone is run on them",
}


@dataclass(frozen=True)
class Experiment:
    """What is analysed.

    Attributes
    ----------
    genes : Genes
        Counts if `scale` is "counts". Otherwise log2 values, in which NaN is a gap.
    design : Design
    scale : {"counts", "linear", "log", "none"}
        What the values were when they were read.
    """

    genes: Genes
    design: Design
    scale: Scale

    def logs(self) -> np.ndarray:
        """Genes × samples: log2 expression, free of depth, with each gap at its gene's mean."""
        if self.scale == "counts":
            return tmm_log_cpm(self.genes.values)
        logs = self.genes.values.to_numpy()
        return np.where(np.isnan(logs), np.nanmean(logs, axis=1, keepdims=True), logs)


def prepare(data: Dataset, contrast: Contrast, results: pd.DataFrame | None = None) -> Experiment:
    """Choose the samples, the design and the genes, and log each decision.

    Parameters
    ----------
    data : Dataset
        Its label is the condition.
    contrast : Contrast
    results : DataFrame, optional
        Fold changes by gene that are used in place of fitted ones; other genes are dropped.

    Returns
    -------
    Experiment
    """
    if contrast.treatment is not None:
        conditions = data.samples[data.label].astype(str)
        levels = [str(contrast.reference), str(contrast.treatment)]
        for level in levels:
            require_choice("level", level, conditions.unique())
        data = data.only(conditions.isin(levels).to_numpy(), "of other conditions")
    for reason, count in data.rows_left_out.items():
        log.info(f"samples left out, {reason}: {count:,}")
    design = _design(data, contrast)
    genes = Genes.of(data)
    genes = genes.without(genes.values.index.isin([*design.terms, *design.dropped]), "a term")
    scale = _scale(genes.values.to_numpy(), data.scale, contrast)
    log.info(f"the values are {_TREATED_AS[scale]} (--scale {scale})")
    genes = _counts(genes, contrast) if scale == "counts" else _logs(genes, scale, design)
    if results is not None:
        if results.filter(TOOLS).empty or results.index.has_duplicates:
            raise InputError(f"results need one row per gene and a column among {TOOLS}")
        given = results.filter(TOOLS).rename(index=str).reindex(genes.values.index)
        genes = genes.without(~np.isfinite(given.to_numpy(float)).all(axis=1), "no given result")
    if scale == "counts":
        library_sizes(genes.values)
    genes.announce()
    design.announce()
    return Experiment(genes, design, scale)


def _design(data: Dataset, contrast: Contrast) -> Design:
    subjects, groups = None, data.groups
    if groups is not None and groups.subjects is not None:
        codes = pd.factorize(groups.subjects)[0]
        columns = data.samples[[*groups.columns, *data.samples.columns]].astype(str).items()
        alike = (name for name, column in columns if (pd.factorize(column)[0] == codes).all())
        name = next(alike, "subject")
        subjects = pd.Series(groups.subjects, data.samples.index, name=name)
    batches = [_term(data, name) for name in contrast.batch]
    for batch in batches:
        require_one_spelling(batch.dropna())
    covariates = [_term(data, name) for name in contrast.covariate]
    conditions = data.samples[data.label]
    design = two_condition_design(
        conditions, str(contrast.reference), batches, covariates, subjects
    )
    if (contrast.groups or "").lower() == NO_GROUPS:
        return replace(design, pairing="no subjects were sought (--groups none)")
    if subjects is None and (names := _possible_pairs(data.samples, design)):
        hint = f"; if {listing(names)} names them, pass it as --groups"
        return replace(design, pairing=design.pairing + hint)
    return design


def _possible_pairs(samples: pd.DataFrame, design: Design) -> list[str]:
    """Columns whose every value is once in each condition. Replicates' numbers are so too."""
    unused = samples.drop(columns=[*design.terms, *design.dropped], errors="ignore").astype(str)
    treated, others = unused[design.treated], unused[~design.treated]
    return [
        name
        for name in unused
        if treated[name].is_unique and others[name].is_unique
        if set(treated[name]) == set(others[name])
    ]


def _term(data: Dataset, name: Any) -> pd.Series:
    """In a table with a row for each sample, a column of numbers was first taken for a gene."""
    if (found := find_name(name, data.samples.columns)) is not None:
        return read_classes(data.samples[found], described=True)
    if (found := find_name(name, data.names)) is None:
        raise InputError(unknown("sample column", name, data.samples.columns))
    values = dense(data.values[:, [data.names.get_loc(found)]])
    return pd.Series(values[:, 0], data.samples.index, name=found)


def _scale(values: np.ndarray, found: Scale, contrast: Contrast) -> Scale:
    if contrast.scale != "auto":
        return contrast.scale
    if found != "counts" and values.min() >= 0 and not (values % 1).any():
        # Few genes hide the other signs of counts. Rounded logs vary far less than counts do,
        # and instruments write no small numbers.
        ratios = values.var(axis=1, ddof=1) / values.mean(axis=1).clip(min=1)
        if np.median(ratios) > 0.5 and values.max() > 20:
            found = "counts" if np.quantile(values[values > 0], 0.02) < 1000 else found
    if found == "none":
        raise InputError(
            "the values do not show whether they are counts, intensities or logs; say which "
            "with --scale counts, linear or log"
        )
    is_tpm = found == "counts" and np.allclose(np.nansum(values, axis=0), 1e6, rtol=0.005)
    return "linear" if is_tpm else found


def _counts(genes: Genes, contrast: Contrast) -> Genes:
    genes = genes.without(np.isnan(genes.values.to_numpy()).any(axis=1), "missing value")
    values = genes.values.to_numpy()
    if values.min() < 0:
        gene, sample = np.unravel_index(values.argmin(), values.shape)
        raise InputError(
            f"gene {genes.values.index[gene]} has {values.min():g} in sample "
            f"{genes.values.columns[sample]!r}, but counts cannot be negative; check --scale"
        )
    is_low = np.rint(values).sum(axis=1) < contrast.min_count
    return genes.without(is_low, f"fewer than {contrast.min_count} reads")


def _logs(genes: Genes, scale: Scale, design: Design) -> Genes:
    table = genes.values
    if scale == "linear":
        # Where the least value that was measured is far above zero, a zero was not measured.
        if (table == 0).any(axis=None) and table[table != 0].min(axis=None) > 100:
            log.info("zeros are taken as missing, since every other value is above 100")
            table = table.mask(table == 0)
        table = log_intensities(table)
    genes = replace(genes, values=table)
    genes = genes.without((table.max(axis=1) == table.min(axis=1)).to_numpy(), "constant")

    def is_estimable(is_present: np.ndarray) -> tuple[np.ndarray]:
        sides = is_present[design.treated], is_present[~design.treated]
        has_replicates = np.all([side.sum(axis=0) >= min(2, len(side)) for side in sides], axis=0)
        return (
            has_replicates & (WeightedFit(design.model, is_present).covariance[:, -1, -1] < 1e4),
        )

    (estimable,) = in_chunks(is_estimable, genes.values.notna().to_numpy().T)
    genes = genes.without(~estimable, "too many missing values")
    return genes if scale == "none" else _levelled(genes, design)


def _levelled(genes: Genes, design: Design) -> Genes:
    """Centre the samples if nearly all genes move together, as when one condition is deeper."""
    logs = genes.values
    changes = logs.loc[:, design.treated].mean(axis=1) - logs.loc[:, ~design.treated].mean(axis=1)
    low, middle, high = changes.quantile([0.25, 0.5, 0.75])
    if len(logs) < 100 or abs(middle) < 0.25 or low * high <= 0:
        return genes
    log.warning(
        f"most genes differ in one direction, by a median of {middle:.2f} in log2, so the samples "
        "are taken as unnormalised, and centred on their medians; --scale none keeps logs as given"
    )
    return replace(genes, values=logs - logs.sub(logs.mean(axis=1), axis=0).median())
