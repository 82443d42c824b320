"""Fold changes and tests by DESeq2, edgeR and limma, as one table."""

from importlib.util import find_spec

import numpy as np
import pandas as pd
from scipy.stats import false_discovery_control

from genesift.differential.design import Design
from genesift.errors import InputError, listing
from genesift.host import ignoring, shared_pools
from genesift.imports import importing
from genesift.io.genes.regulation import TOOLS
from genesift.notices import Notices
from genesift.options.differential import Cutoffs
from genesift.progress import Progress, silent

log = Notices(__name__)

LIBRARIES = ("pydeseq2", "edgepython", "pylimma")
_TOOLS = "pydeseq2|edgepython|pylimma|genesift.differential"
_FEWEST_GENES = 10


def require_libraries() -> None:
    """Name the extra that installs the three tools, if one is absent."""
    if missing := [name for name in LIBRARIES if find_spec(name) is None]:
        raise InputError(
            f"fold changes need {listing(missing)}. Install them with "
            "pip install '.[de]' in the clone, or pass your own tables from R with --results"
        )


def fold_changes(counts: pd.DataFrame, design: Design, progress: Progress = silent) -> pd.DataFrame:
    """Test each gene with the three tools.

    Parameters
    ----------
    counts : DataFrame of shape (n_genes, n_samples)
        Whole or estimated.
    design : Design
    progress : callable, optional

    Returns
    -------
    DataFrame
        By gene: each tool's log2 fold change of treatment over reference and its test, DESeq2's
        `padj`, the `mean_expression` in reads at the mean depth, and whether all fits `converged`.
    """
    require_libraries()
    if len(counts) < _FEWEST_GENES:
        raise InputError(
            f"{len(counts)} genes are too few: the tools fit a trend over genes, "
            f"and need at least {_FEWEST_GENES}"
        )
    values, results = counts.to_numpy(np.float64).T, {}
    progress("fold changes", 0, 3)
    with shared_pools(1), ignoring(module=_TOOLS):
        with importing():
            from edgepython import calc_norm_factors

            from genesift.differential.deseq2 import deseq2
            from genesift.differential.edger import edger
            from genesift.differential.limma import voom

        results["deseq2"] = deseq2(values, design.model)
        progress("fold changes", 1, 3)
        depths = values.sum(axis=1) * calc_norm_factors(values.T)
        results["edger"] = edger(values, design.model, depths)
        progress("fold changes", 2, 3)
        results["voom"] = voom(values, design.model, depths)
    progress("fold changes", 3, 3)
    return _table(results, (depths.mean() / depths) @ values / len(values), counts.index)


def log_fold_changes(logs: pd.DataFrame, design: Design) -> pd.DataFrame:
    """As `fold_changes`, by limma alone, for log2 values (genes × samples, NaN if missing)."""
    require_libraries()
    values = logs.to_numpy(np.float64).T
    with shared_pools(1), ignoring(module=_TOOLS):
        with importing():
            from genesift.differential.limma import limma_trend

        results = {"voom": limma_trend(values, design.model)}
    return _table(results, np.nanmean(values, axis=0), logs.index)


def _table(
    results: dict[str, dict[str, np.ndarray]], means: np.ndarray, genes: pd.Index
) -> pd.DataFrame:
    tests: dict[str, np.ndarray] = {}
    changes, converged = {}, np.ones(len(genes), bool)
    for tool, columns in results.items():
        changes[tool] = columns.pop("change")
        if not (np.isfinite(changes[tool]).any() and np.isfinite(columns["p"]).any()):
            raise InputError(f"{tool} gave no result for any gene; check the values and --scale")
        if "padj" not in columns:
            columns["padj"] = false_discovery_control(np.nan_to_num(columns["p"], nan=1))
        if not (reached := columns.pop("converged", np.True_)).all():
            log.warning(f"{tool} did not converge on {listing(genes[~reached])}; see `converged`")
        converged &= reached
        tests |= {f"{tool}_{name}": values for name, values in columns.items()}
    lead = {"padj": tests[f"{next(iter(results))}_padj"], "mean_expression": means}
    return pd.DataFrame(changes | lead | tests | {"converged": converged}, genes)


def with_consensus(results: pd.DataFrame) -> pd.DataFrame:
    """Add `consensus`, the majority sign (in a tie, the sum's), and whether it is `unanimous`."""
    changes = results.filter(TOOLS)
    votes = np.sign(changes).sum(axis=1)
    table = changes.assign(
        consensus=np.where(votes.where(votes != 0, changes.sum(axis=1)) > 0, 1, -1),
        padj=results.get("padj", np.nan),
        unanimous=votes.abs() == changes.shape[1],
    )
    return table.assign(**{name: results[name] for name in results if name not in table})


def regulated(table: pd.DataFrame, cutoffs: Cutoffs) -> pd.Series:
    """`up`, `down` or nothing for each gene, by the network's `call`, else by `consensus`."""
    signs = table.get("call", table["consensus"])
    is_large = signs * table.filter(TOOLS).median(axis=1) >= cutoffs.min_log2fc
    return signs.map({1: "up", -1: "down"}).where(is_large & (table["padj"] < cutoffs.fdr))
