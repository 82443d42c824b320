"""The one form in which every command and function gets its data."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from genesift.arrays import Labels, Matrix, as_labels, dense, has_gaps, stored
from genesift.data.covariates import find_covariates
from genesift.data.groups import Groups
from genesift.data.labels import column_at, find_name
from genesift.data.preparation import Steps
from genesift.errors import InputError, listing
from genesift.notices import Notices
from genesift.options.data import Scale

log = Notices(__name__)

_MOST_NAMES = 100
_KINDS = {
    "counts": "counts",
    "linear": "intensities, or other large values",
    "log": "logs, or other small values",
    "none": "taken as given",
}


@dataclass(frozen=True, eq=False, repr=False)
class Dataset:
    """A matrix, with what its rows and columns are. `genesift.read` makes one from files.

    Attributes
    ----------
    values : ndarray or CSR array of shape (n_samples, n_features)
        As they were read. NaN is a gap.
    features : DataFrame
        Indexed by name. Encoded terms have `name`, `category` and `size`.
    samples : DataFrame
        Indexed by id, with every column that is not a feature.
    label : str or None
        The column of `samples` that holds the classes.
    groups : Groups or None
        The rows that must stay on one side of every split.
    scale : {"counts", "linear", "log", "none"}
        What the values are.
    left_out : Series
        By name, why a column is no feature.
    rows_left_out : dict of str to int
        How many rows went, for each reason.
    kept : tuple
        The features that were asked for by name.
    indicators : dict
        For each feature that marks one value of a text column, that column and value.
    positions, row_positions : ndarray of int
        Where each feature and each row stands in the data as they were given.
    columns : Index
        The columns that `positions` count in.
    positive : str or None
        The class of the cases, if the file's format says.
    files : dict of str to Path
        Every file that was read, by its role.
    record : dict
        What `encode` noted, if these are encoded genes.
    network : CSR array of shape (n_samples, n_samples), or None
        The edges among genes that were encoded with a list of positives.
    """

    values: Matrix
    features: pd.DataFrame
    samples: pd.DataFrame
    label: Any
    groups: Groups | None
    scale: Scale
    left_out: pd.Series
    rows_left_out: dict[str, int]
    kept: tuple[Any, ...]
    indicators: dict[str, tuple[Any, str]]
    positions: np.ndarray
    row_positions: np.ndarray
    columns: pd.Index
    positive: str | None = None
    files: dict[str, Path] = field(default_factory=dict)
    record: dict[str, Any] = field(default_factory=dict)
    network: Matrix | None = None

    @property
    def names(self) -> pd.Index:
        """The features' names."""
        return self.features.index

    @cached_property
    def labels(self) -> Labels:
        """The classes, and each row's number among them."""
        if self.label is None:
            raise InputError("the data have no label; pass y, or name its column with label=")
        return as_labels(self.samples[self.label], len(self.samples))

    @cached_property
    def steps(self) -> Steps | None:
        """What must be fitted on training rows before a ranking or a model, if anything."""
        if self.scale == "counts":
            codes = np.zeros(len(self.samples), int) if self.label is None else self.labels.codes
            is_covariate = find_covariates(self.values, codes, self.names)
            return Steps(~is_covariate & ~self.names.isin(self.kept))
        return Steps(None) if has_gaps(self.values) else None

    def prepared(self, seed: int = 0) -> Matrix:
        """The values with `steps` fitted on all rows: for a ranking, but not for scoring a model.

        If there is nothing to do, this is `values` itself.
        """
        if self.steps is None:
            return self.values
        rows = np.arange(len(self.samples))
        return self.steps.fit(self.values, self.labels.codes, rows, seed)[1]

    def made_from(self, columns: Iterable[Any]) -> list[Any]:
        """The features that stand for these columns, which are given by name or by position.

        A text column has its indicators. A column that is no feature is passed on as it is.
        """
        sources = pd.Index([source for source, _ in self.indicators.values()])
        known, found = self.names.append(sources) if len(sources) else self.names, []
        for column in (column_at(column, self.columns) for column in columns):
            name = find_name(column, known)
            own: list[Any] = [key for key, (source, _) in self.indicators.items() if source == name]
            found += own or [column if name is None else name]
        return found

    def frame(self) -> pd.DataFrame:
        """The values as a dense table of features × samples."""
        return pd.DataFrame(dense(self.values).T, self.names, self.samples.index, copy=False)

    def only(self, wanted: np.ndarray, reason: str) -> "Dataset":
        """The rows where `wanted` is true. The others are counted under `reason`."""
        if wanted.all():
            return self
        groups = self.groups
        if groups is not None:
            codes, subjects = (
                part if part is None else np.unique(part[wanted], return_inverse=True)[1]
                for part in (groups.codes, groups.subjects)
            )
            groups = replace(groups, codes=np.asarray(codes), subjects=subjects)
        return replace(
            self,
            values=self.values[wanted],
            samples=self.samples[wanted],
            groups=groups,
            rows_left_out={**self.rows_left_out, reason: int(np.count_nonzero(~wanted))},
            row_positions=self.row_positions[wanted],
            network=among(self.network, wanted),
        )

    def account(self, *, preparing: bool = True) -> dict[str, Any]:
        """What was understood, in plain values for a summary.

        Parameters
        ----------
        preparing : bool
            Whether `steps` will be taken; fold changes have a normalisation of their own.

        Returns
        -------
        dict
            `lines` says in sentences what the other entries hold.
        """
        classes, groups = {}, self.groups
        if self.label is not None:
            counts = np.bincount(self.labels.codes).tolist()
            classes = dict(zip(map(str, self.labels.classes), counts, strict=True))
        n_gaps = int(np.isnan(stored(self.values)).sum()) if has_gaps(self.values) else 0
        reasons = dict(list(self.left_out.groupby(self.left_out.to_numpy(), sort=False)))
        account = {
            "rows": len(self.samples),
            "features": len(self.names),
            "label": None if self.label is None else str(self.label),
            "classes": classes,
            "groups": None if groups is None else groups.count,
            "grouped_by": None,
            "scale": self.scale,
            "gaps": n_gaps,
            "rows_left_out": self.rows_left_out,
            "left_out": {
                reason: {"count": len(part), "names": list(map(str, part.index[:_MOST_NAMES]))}
                for reason, part in reasons.items()
            },
            "preparation": self._preparation(n_gaps) if preparing else [],
        }
        if groups is not None:
            account["grouped_by"] = ", ".join(map(str, groups.columns or groups.sources))
        return {**account, "lines": self._lines(account, reasons)}

    def announce(self, *, preparing: bool = True) -> None:
        """Log the lines of `account`."""
        for line in self.account(preparing=preparing)["lines"]:
            log.info("%s", line)

    def _preparation(self, n_gaps: int) -> list[str]:
        done = []
        if self.steps is not None and self.steps.counted is not None:
            others = self.names[~self.steps.counted]
            exception = f", except {listing(others)}" if len(others) else ""
            done.append(f"counts are normalised for depth and logged{exception}")
        if n_gaps:
            done.append(f"gaps ({n_gaps:,}) are filled with the median of the training rows")
        return done

    def _lines(self, account: dict[str, Any], reasons: dict[Any, pd.Series]) -> list[str]:
        lines = [f"data: {account['rows']:,} rows, {account['features']:,} features"]
        if classes := [f"{name} ({count:,})" for name, count in account["classes"].items()]:
            rest = f" and {len(classes) - 20:,} more" if len(classes) > 20 else ""
            lines.append(f"label {account['label']!r}: {', '.join(classes[:20])}{rest}")
        lines += [f"rows left out, {why}: {n:,}" for why, n in self.rows_left_out.items()]
        lines += [
            f"not used as features ({why}): {listing(part.index, most=10)}"
            for why, part in reasons.items()
        ]
        if self.left_out.index.isin(self.samples.columns).any():
            lines[-1] += "; --keep COLUMN makes one a feature"
        if self.groups is None:
            lines.append("groups: none")
        else:
            lines.append(f"{self.groups.description}; each stays on one side of every split")
        lines.append(f"values: {_KINDS[self.scale]} (--scale {self.scale})")
        return lines + [f"preparation: {step}" for step in account["preparation"]]

    def __repr__(self) -> str:
        shape = f"{len(self.samples):,} rows × {len(self.names):,} features"
        return f"Dataset({shape}, label={self.label!r}, scale={self.scale!r})"


def among(network: Matrix | None, rows: np.ndarray) -> Matrix | None:
    """The part of a network, if there is one, that joins these rows."""
    return None if network is None else network[rows][:, rows]
