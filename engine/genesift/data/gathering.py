"""Finding a model's columns in new data."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from genesift.arrays import Matrix, as_matrix, from_device, is_sparse, require_finite, stored
from genesift.data.columns import as_numbers, indicator
from genesift.data.dataset import Dataset
from genesift.data.memory import as_new_rows
from genesift.errors import InputError, listing
from genesift.imports import importing
from genesift.io.names import plain_ids


@dataclass(frozen=True, eq=False)
class Wanted:
    """The columns that a model reads. It needs the first `n_used`, and can do without the rest.

    Attributes
    ----------
    names : Index
    positions : ndarray of int
        Where they stood among the `n_columns` of the training data.
    indicators : dict
        For each that marks one value of a text column, that column and value.
    """

    names: pd.Index
    positions: np.ndarray
    n_used: int
    n_columns: int
    indicators: dict[str, Any] = field(default_factory=dict)

    @classmethod
    def of(cls, data: Dataset, columns: np.ndarray, n_used: int) -> "Wanted":
        """These features of `data`."""
        names = data.names[columns]
        indicators = {
            name: (str(column), value)
            for name, (column, value) in data.indicators.items()
            if name in names
        }
        return cls(names, data.positions[columns], n_used, len(data.columns), indicators)

    def gather(self, X: Any) -> tuple[Matrix, np.ndarray, pd.Index]:
        """Copy the wanted columns out of new data.

        Parameters
        ----------
        X : Dataset, AnnData, data frame, array or sparse matrix
            Columns are matched by name, gene ids in any version; those of an array by position.

        Returns
        -------
        values : matrix of shape (n_samples, n_present)
            In the order of `names`. NaN is a gap.
        is_present : ndarray of bool, shape (len(names),)
        ids : Index of length n_samples
        """
        X = from_device(X)
        if isinstance(X, pd.DataFrame):
            sources = [*self.names, *(column for column, _ in self.indicators.values())]
            is_wanted = plain_ids(X.columns.map(str)).isin(plain_ids(map(str, sources)))
            X = X.loc[:, is_wanted] if is_wanted.any() else X
        if isinstance(X, pd.DataFrame | Dataset) or hasattr(X, "obs"):
            data = as_new_rows(X)
            values, is_present, ids = *self._by_name(data), data.samples.index
        else:
            matrix = as_matrix(X, gaps=True)[0]
            if self.indicators:
                raise InputError("the model uses text columns, so it needs a data frame")
            if matrix.shape[1] != self.n_columns:
                raise InputError(f"expected {self.n_columns} columns, not {matrix.shape[1]}")
            values, is_present = matrix[:, self.positions], np.ones(len(self.names), bool)
            ids = pd.RangeIndex(matrix.shape[0])
        if (is_infinite := np.isinf(stored(values))).any():
            used = values[:, : self.n_used].copy()
            stored(used)[np.isnan(stored(used))] = 0
            require_finite(used, ids, self.names)
            stored(values)[is_infinite] = np.nan
        return values, is_present, ids

    def _by_name(self, data: Dataset) -> tuple[Matrix, np.ndarray]:
        found = _locate(self.names, data.names)
        # What was set aside as text or as a counter may be a feature to this model.
        notes = data.samples.rename(columns=str)
        sources = self.names.map(lambda name: str(self.indicators.get(name, [name])[0]))
        extra: list[np.ndarray] = []
        for place in np.flatnonzero((found < 0) & sources.isin(notes.columns)).tolist():
            if (column := self._from_notes(notes[sources[place]], place)) is not None:
                found[place] = len(data.names) + len(extra)
                extra.append(column)
        if (is_missing := found[: self.n_used] < 0).any():
            missing = sources[: self.n_used][is_missing].unique()
            raise InputError(
                f"the model needs missing columns: {listing(missing, most=20)}; "
                f"the data have {listing(data.names, most=3)}"
            )
        values = data.values
        if extra and is_sparse(values):
            with importing():
                from scipy import sparse

            values = sparse.hstack([values, sparse.csr_array(np.transpose(extra))], format="csr")
        elif extra:
            values = np.column_stack([values, *extra])
        return values[:, found[found >= 0]], found >= 0

    def _from_notes(self, column: pd.Series, place: int) -> np.ndarray | None:
        if (name := self.names[place]) in self.indicators:
            return indicator(column, self.indicators[name][1])
        try:
            if (numbers := as_numbers(column)) is None:
                raise InputError(f"column {column.name!r} holds text, but numbers are needed")
        except InputError:
            if place < self.n_used:
                raise
            return None
        return numbers


def _locate(wanted: pd.Index, names: pd.Index) -> np.ndarray:
    """Where each wanted name stands, or -1."""
    wanted, names = wanted.map(str), names.map(str)
    found = names.get_indexer(wanted)
    if (found < 0).any() and (plain := plain_ids(names)).is_unique:
        found = np.where(found < 0, plain.get_indexer(plain_ids(wanted)), found)
    return found
