"""Data on their way to a `Dataset`: columns and rows are set aside, and problems are gathered."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from genesift.arrays import Matrix, dense, is_sparse
from genesift.errors import InputError
from genesift.imports import importing

_MOST_PROBLEMS = 20


@dataclass(eq=False)
class Draft:
    """The parts of a `Dataset`, which documents them, while they are still changing."""

    values: Matrix
    features: pd.DataFrame
    samples: pd.DataFrame
    positions: np.ndarray
    left_out: list[tuple[Any, str]] = field(default_factory=list)
    rows_left_out: dict[str, int] = field(default_factory=dict)
    indicators: dict[str, tuple[Any, str]] = field(default_factory=dict)
    problems: list[str] = field(default_factory=list)
    table_columns: pd.Index | None = None
    """If the data were one table, its columns, among which `positions` count."""

    def __post_init__(self) -> None:
        self.row_positions = np.arange(len(self.samples))

    @classmethod
    def of(cls, values: Matrix, features: pd.DataFrame, samples: pd.DataFrame) -> "Draft":
        """A matrix whose columns all stand as features so far."""
        return cls(values, features, samples, np.arange(len(features)))

    @property
    def names(self) -> pd.Index:
        return self.features.index

    def drop(self, columns: np.ndarray, reason: str | None) -> None:
        """Drop the features at these positions, noting the reason if there is one."""
        if len(columns):
            self.left_out += [(name, reason) for name in self.names[columns] if reason]
            others = np.setdiff1d(np.arange(len(self.names)), columns, assume_unique=True)
            values = self.values
            self.values = values[:, others] if is_sparse(values) else values.take(others, axis=1)
            self.features, self.positions = self.features.iloc[others], self.positions[others]

    def set_aside(self, columns: np.ndarray, reason: str | None) -> None:
        """Move the features at these positions into `samples`."""
        if len(columns):
            moved = pd.DataFrame(dense(self.values[:, columns]), columns=self.names[columns])
            for name, column in moved.items():
                is_whole = (column % 1 == 0).all() and column.abs().max() < 2**53
                self.samples = self.samples.copy(deep=False)
                self.samples[name] = column.to_numpy(np.int64 if is_whole else None)
            self.drop(columns, reason)

    def add(self, columns: pd.DataFrame, position: int) -> None:
        """Append features that were made from the column at `position` of the given data."""
        cells = columns.to_numpy(self.values.dtype)
        if is_sparse(self.values):
            with importing():
                from scipy import sparse

            self.values = sparse.hstack([self.values, sparse.csr_array(cells)], format="csr")
        else:
            self.values = np.hstack([self.values, cells])
        self.features = pd.concat([self.features, pd.DataFrame(index=columns.columns)])
        self.positions = np.append(self.positions, np.full(columns.shape[1], position))

    def drop_rows(self, unwanted: np.ndarray, reason: str) -> None:
        if unwanted.any():
            self.rows_left_out[reason] = self.rows_left_out.get(reason, 0) + int(unwanted.sum())
            self.values, self.samples = self.values[~unwanted], self.samples[~unwanted]
            self.row_positions = self.row_positions[~unwanted]

    @contextmanager
    def noting(self) -> Iterator[None]:
        """Note an `InputError` and go on, so that one run names every problem."""
        try:
            yield
        except InputError as error:
            self.problems.append(str(error))

    def require_no_problems(self) -> None:
        if len(self.problems) == 1:
            raise InputError(self.problems[0])
        if self.problems:
            shown = "".join(f"\n  - {problem}" for problem in self.problems[:_MOST_PROBLEMS])
            rest = len(self.problems) - _MOST_PROBLEMS
            more = f"\n  and {rest:,} more" if rest > 0 else ""
            raise InputError(f"{len(self.problems):,} problems:{shown}{more}")
