"""From columns of a sample table to columns of a design matrix."""

import numpy as np
import pandas as pd
from scipy.linalg import qr

from genesift.errors import InputError, listing


def pairing_of(subjects: pd.Series | None, treated: np.ndarray, is_named: bool) -> tuple[bool, str]:
    """Whether to pair the samples, and why. `is_named` says that a batch is the subjects."""
    if subjects is None or subjects.is_unique:
        return False, "no subjects were found to pair the samples by"
    has_both = pd.Series(treated).groupby(codes_of(subjects)).nunique() == 2
    share = f"{has_both.sum():,} of {len(has_both):,} subjects have both conditions"
    if has_both.mean() > 0.5 or is_named:
        return True, f"paired by {subjects.name}: {share}"
    return False, (
        f"not paired by {subjects.name}, since only {share}; "
        "samples of one subject are treated as independent"
    )


def complete(column: pd.Series) -> pd.Series:
    """`column`, checked to have no gap."""
    if column.hasnans:
        blank = column.index[column.isna()]
        raise InputError(f"column {column.name!r} is empty for sample {listing(blank)}")
    return column


def codes_of(column: pd.Series) -> np.ndarray:
    """Levels numbered as they first occur, so that two namings of one factor are equal."""
    return pd.factorize(complete(column))[0]


def require_factor(batch: pd.Series) -> None:
    """Numbers with many values are measurements if they have fractions or often occur once."""
    numbers, sizes = pd.to_numeric(batch, errors="coerce"), batch.value_counts()
    if numbers.hasnans or len(sizes) <= 5:
        return
    if (numbers % 1).any() or (sizes == 1).mean() > 0.2:
        raise InputError(
            f"column {batch.name!r} holds {len(sizes):,} different numbers, and as a batch each "
            "would have its own effect. Pass it with --covariate for a slope, or if these are "
            "batches, give them names that are not numbers"
        )


def standardised(covariate: pd.Series) -> np.ndarray:
    """Samples × 1, with a mean of 0 and a variance of 1, or all 0 if it is constant."""
    numbers = pd.to_numeric(complete(covariate), errors="coerce").to_numpy(float)
    if (odd := ~np.isfinite(numbers)).any():
        raise InputError(
            f"covariate {covariate.name!r} holds {listing(covariate[odd].unique())}, but needs "
            "numbers; pass a column of categories with --batch"
        )
    spread = numbers.std() if np.ptp(numbers) else np.inf
    return ((numbers - numbers.mean()) / spread)[:, None]


def independent(columns: np.ndarray, fitted: np.ndarray) -> np.ndarray:
    """As many of `columns` as add something to the span of `fitted`."""
    residuals = columns - fitted @ np.linalg.lstsq(fitted, columns)[0]
    triangle, order = qr(residuals, mode="r", pivoting=True)
    return columns[:, np.sort(order[: (np.abs(np.diag(triangle)) > 1e-6).sum()])]
