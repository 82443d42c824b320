"""What every reader of samples returns."""

from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import pandas as pd

from genesift.arrays import Matrix

Describe = Callable[[pd.Index], pd.DataFrame]
"""From the names of a file's samples to a row for each one that is wanted, in the same order."""


@dataclass(frozen=True)
class Source:
    """What a file holds, and what its format's specification says about it."""

    values: Matrix | None
    """Samples × features, dense or CSR, with NaN for gaps. None for a plain table."""
    features: pd.DataFrame
    """A row for each column of `values`, indexed by id as text; ids may repeat."""
    rows: pd.DataFrame
    """A row for each sample, indexed by its name; of a plain table, every column as read."""
    files: dict[str, Path]
    """Every file that was read, by its role."""
    format: str
    """The format's name, for users."""
    record: dict[str, Any] = field(default_factory=dict)
    """What `encode` noted about the file."""
    label: str | None = None
    """The column of `rows` that holds the classes, if the format says."""
    positive: str | None = None
    """The class of the cases, if the format says."""
    groups: str | None = None
    """The column of `rows` that joins related samples, if the format says."""
    scale: str | None = None
    """What the values are, if the format says: "counts", "linear", "log" or "none"."""
    described: tuple[str, ...] = ()
    """The columns of a plain table that came from the sample table."""
    network: Matrix | None = None
    """Of genes that were encoded with a list of positives: rows × rows, with 1 for each edge."""


def beside(first: pd.DataFrame, second: pd.DataFrame) -> pd.DataFrame:
    """The columns of two frames with one index; where they share a name, those of `first`."""
    return pd.concat([first, second.drop(columns=first.columns, errors="ignore")], axis=1)
