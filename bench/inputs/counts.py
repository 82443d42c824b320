"""Generated read counts with planted changes, for the expression benchmarks and tests."""

from pathlib import Path

import numpy as np
import pandas as pd


def generated_counts(
    n_genes: int, n_samples: int, *, tumour_share: float = 0.5, seed: int = 0
) -> tuple[pd.DataFrame, pd.DataFrame, pd.Series]:
    """Negative binomial counts, their sample table, and each gene's true log2 fold change."""
    rng = np.random.default_rng(seed)
    is_tumour = np.arange(n_samples) < round(tumour_share * n_samples)
    batch = np.arange(n_samples) % 2
    level, change, batch_effect = rng.normal((6, 0, 0), (2.5, 1, 0.3), (n_genes, 3)).T
    shape = 1 / (0.05 + 2**-level).clip(max=2)
    counts = np.empty((n_samples, n_genes), np.int32)
    for sample, depth in enumerate(rng.uniform(0.5, 2, n_samples)):
        mean = depth * 2 ** (level + change * is_tumour[sample] + batch_effect * batch[sample])
        counts[sample] = rng.poisson(rng.gamma(shape, mean / shape))
    genes = pd.Index([f"G{number}" for number in range(n_genes)], name="gene")
    names = pd.Index([f"S{number}" for number in range(n_samples)], name="sample")
    samples = pd.DataFrame(
        {"condition": np.where(is_tumour, "tumour", "normal"), "batch": batch}, names
    )
    return pd.DataFrame(counts.T, genes, names), samples, pd.Series(change, genes)


def count_files(folder: Path, counts: pd.DataFrame, samples: pd.DataFrame) -> list[object]:
    """Write both tables, and give the arguments that name them to a command."""
    counts.to_csv(folder / "counts.tsv", sep="\t")
    samples.to_csv(folder / "samples.tsv", sep="\t")
    return [folder / "counts.tsv", "--samples", folder / "samples.tsv"]
