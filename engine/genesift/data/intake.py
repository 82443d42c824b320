"""How a fitted model takes in new rows: its columns, its preparation and its check of the scale."""

from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from genesift.arrays import Matrix, cells_at, column_blocks, dense, has_gaps, quantiles, spaced
from genesift.data.dataset import Dataset
from genesift.data.depth import Depth
from genesift.data.digests import Digests
from genesift.data.gathering import Wanted
from genesift.data.kinds import SCALE_NAMES, detect_scale, looks_logged
from genesift.data.preparation import Preparation, fill_gaps
from genesift.data.profile import Profile
from genesift.data.rescaling import Distribution
from genesift.errors import InputError, listing
from genesift.notices import Notices
from genesift.options.data import Scale

log = Notices(__name__)

_PROFILED = 100
"""So many of the model's columns are summarised, and so many of the others."""
_SAMPLED_CELLS = 4_000_000
_WELL_COUNTED = 3.0
"""In log2. The non-zero values of rarer genes depend on the depth, and are not judged."""
_LEAST_DEPTH_SHARE = 0.5
_PARTS: dict[str, Any] = {
    "depth": Depth,
    "profile": Profile,
    "digests": Digests,
    "distribution": Distribution,
}


@dataclass(frozen=True, eq=False)
class Intake:
    """What stands between new rows and a model.

    Attributes
    ----------
    wanted : Wanted
        The model's columns, then those that only help to measure the depth or judge the scale.
    scale : {"counts", "linear", "log", "none"}
        What the training values were.
    depth : Depth or None
        The normalisation of all wanted columns.
    typical : ndarray of shape (3, n_used), or None
        The median, mean and standard deviation of each of the model's columns in training, after
        normalisation. The median fills gaps.
    profile : Profile or None
        The summary of the columns in `profiled`, which are positions among the wanted ones.
    digests : Digests or None
        By which the training rows are known again.
    distribution : Distribution or None
        That of the model's columns, after normalisation.
    """

    wanted: Wanted
    scale: Scale = "none"
    depth: Depth | None = None
    typical: np.ndarray | None = None
    profile: Profile | None = None
    profiled: np.ndarray | None = None
    digests: Digests | None = None
    distribution: Distribution | None = None

    @classmethod
    def fit(cls, data: Dataset, used: np.ndarray, preparation: Preparation | None) -> "Intake":
        """The intake of a model that was trained on all rows of `data`.

        Parameters
        ----------
        data : Dataset
        used : ndarray of int
            The model's features, as positions in `data.names`.
        preparation : Preparation or None
            As it was fitted on all rows.

        Returns
        -------
        Intake
        """
        depth = preparation.depth if preparation else None
        others = np.delete(np.arange(len(data.names)), used)
        others = others[depth.weights[others] > 0] if depth else others
        witnesses = spaced(len(others), _PROFILED)
        if depth is None:
            others, witnesses = others[witnesses], np.arange(len(witnesses))
        columns = np.concatenate([used, others])
        profiled = np.concatenate([np.arange(min(len(used), _PROFILED)), len(used) + witnesses])
        depth = depth and depth.of(columns)

        codes = data.labels.codes
        rows = spaced(len(codes), np.clip(_SAMPLED_CELLS // len(columns), 200, 5000))
        # A rare class must be in the summary, or a cohort of it would be refused.
        rare = np.bincount(codes[rows], minlength=codes.max() + 1) < 10
        extra = [np.flatnonzero(codes == code)[:10] for code in np.flatnonzero(rare)]
        rows = np.unique(np.concatenate([rows, *extra]))
        values = cells_at(data.values, rows, columns)
        raw = dense(values[:, profiled])
        values = depth.normalise(values) if depth else values
        profile = Profile.fit(raw, dense(values[:, profiled]), codes[rows])
        if depth is not None:
            is_rare = depth.counted[profiled] & ~(profile.low >= _WELL_COUNTED)
            profile = replace(profile, low=np.where(is_rare, np.nan, profile.low))

        typical = np.hstack([_typical(part) for _, part in column_blocks(values[:, : len(used)])])
        if preparation is not None:
            fill = preparation.fill[used]
            typical[0] = np.where(np.isnan(fill), typical[0], fill)
        wanted = Wanted.of(data, columns, len(used))
        digests = Digests.of(data.values, columns, len(used))
        distribution = Distribution.of(values[:, : len(used)], codes[rows], np.bincount(codes))
        return cls(wanted, data.scale, depth, typical, profile, profiled, digests, distribution)

    def take(self, X: Any, *, scale: str = "auto") -> Matrix:
        """Prepare new rows as the training rows were.

        Parameters
        ----------
        X : Dataset, AnnData, data frame, array or sparse matrix
            Columns are matched by name; those of an array by position.
        scale : {"auto", "counts", "linear", "log", "none"}
            What the values are. Unless it is "auto", their range is not checked.

        Returns
        -------
        matrix of shape (n_samples, n_used)
            Finite.
        """
        values, is_present, ids = self.wanted.gather(X)
        if scale not in ("auto", "none", self.scale) and self.scale != "none":
            raise InputError(
                f"the model was trained on {SCALE_NAMES[self.scale]}, "
                f"but --scale says that these are {SCALE_NAMES[scale]}"
            )
        rows = spaced(values.shape[0], 2000)
        sample, n_used = values[rows], self.wanted.n_used
        if self.depth is not None:
            depth = self._depth_of(is_present)
            if scale == "auto":
                self._require_counts(sample[:, np.flatnonzero(depth.counted)])
            if (is_empty := depth.sizes(values) == 0).any():
                log.warning(
                    "row %s has no reads, so its call means nothing", listing(ids[is_empty])
                )
            with np.errstate(invalid="ignore"):
                values = depth.normalise(values)
        if scale == "auto":
            self._require_scale(sample, values[rows], is_present)
        values = values[:, :n_used] if values.shape[1] > n_used else values
        return self._filled(values, ids) if has_gaps(values) else values

    def take_rescaled(self, X: Any) -> Matrix:
        """`take` for a cohort on another scale, whose rows are compared with each other."""
        if self.distribution is None:
            raise InputError(
                "--rescale needs the training values' distribution, which this model was saved "
                "without; run its study again"
            )
        values, is_present, ids = self.wanted.gather(X)
        sample = values[spaced(values.shape[0], 2000)]
        if self.depth is not None and not looks_logged(sample):
            # An assay of the model's features alone has no depth to measure.
            with suppress(InputError):
                values = self._depth_of(is_present).normalise(values)
        values = self.distribution.rescaled(values[:, : self.wanted.n_used])
        return self._filled(values, ids) if has_gaps(values) else values

    def _depth_of(self, is_present: np.ndarray) -> Depth:
        assert self.depth is not None
        depth, names = self.depth.of(np.flatnonzero(is_present)), self.wanted.names
        share = (depth.weights @ depth.typical) / (self.depth.weights @ self.depth.typical)
        if share < _LEAST_DEPTH_SHARE:
            raise InputError(
                f"the model measures each row's depth over {len(names):,} columns, but those "
                f"that are here hold only {share:.0%} of the reads; missing columns: "
                f"{listing(names[~is_present])}"
            )
        return depth

    def _require_counts(self, sample: Matrix) -> None:
        if looks_logged(sample):
            raise self._refusal("logs", "they are small fractions, or negative")

    def _require_scale(self, raw: Matrix, values: Matrix, is_present: np.ndarray) -> None:
        if self.profile is None or self.profiled is None:
            is_known = self.scale in ("log", "linear") and (found := detect_scale(raw)) != "none"
            if is_known and (found == "log") != (self.scale == "log"):
                raise self._refusal(SCALE_NAMES[found], "their range differs")
            return
        judged = np.flatnonzero(is_present[self.profiled])
        columns = self.profiled[judged]
        here = (np.cumsum(is_present) - 1)[columns]
        seen = self.profile.of(judged).mismatch(
            dense(raw[:, here]),
            dense(values[:, here]),
            self.wanted.names[columns],
            columns < self.wanted.n_used,
        )
        if seen is not None:
            found = detect_scale(raw)
            kind = "another scale" if found in (self.scale, "none") else SCALE_NAMES[found]
            raise self._refusal(kind, seen + (", after normalising" if self.depth else ""))

    def _refusal(self, kind: str, seen: str) -> InputError:
        trained = "values of one scale" if self.scale == "none" else SCALE_NAMES[self.scale]
        return InputError(
            f"the model was trained on {trained}, but these look like {kind}: {seen}. Put them on "
            f"the training data's scale; if they already are, pass --scale {self.scale}"
        )

    def _filled(self, values: Matrix, ids: pd.Index) -> Matrix:
        gaps = np.isnan(dense(values))
        names = self.wanted.names[: self.wanted.n_used]
        if self.typical is None:
            row, column = np.argwhere(gaps)[0]
            raise InputError(f"row {ids[row]}, column {str(names[column])!r} has no value")
        if len(ids) >= 10 and gaps.all(axis=0).any():
            empty = listing(names[gaps.all(axis=0)])
            raise InputError(f"the model needs columns that are empty: {empty}")
        log.warning(
            f"gaps in the model's columns ({gaps.sum():,}) were filled with the training medians, "
            f"in row {listing(ids[gaps.any(axis=1)])}"
        )
        fill_gaps(values, self.typical[0])
        return values

    def stored(self) -> tuple[dict[str, np.ndarray], dict[str, Any]]:
        """The arrays and the plain details that `restored` takes."""
        arrays = {"positions": self.wanted.positions, "typical": self.typical}
        arrays["profiled"] = self.profiled
        for name in _PARTS:
            part = getattr(self, name)
            arrays |= {
                f"{name}/{key}": array for key, array in (asdict(part) if part else {}).items()
            }
        details = {
            "names": self.wanted.names.map(str).tolist(),
            "n_used": self.wanted.n_used,
            "n_columns": self.wanted.n_columns,
            "indicators": self.wanted.indicators,
            "scale": self.scale,
        }
        return {f"intake/{key}": a for key, a in arrays.items() if a is not None}, details

    @classmethod
    def restored(cls, arrays: dict[str, np.ndarray], details: dict[str, Any]) -> "Intake":
        """The inverse of `stored`. Other arrays may stand among its own."""

        def under(name: str) -> dict[str, np.ndarray]:
            prefix = f"intake/{name}/"
            return {k.removeprefix(prefix): a for k, a in arrays.items() if k.startswith(prefix)}

        names, positions = pd.Index(details["names"]), arrays["intake/positions"]
        rest = details["n_used"], details["n_columns"], details["indicators"]
        return cls(
            Wanted(names, positions, *rest),
            details["scale"],
            typical=arrays.get("intake/typical"),
            profiled=arrays.get("intake/profiled"),
            **{name: kind(**under(name)) for name, kind in _PARTS.items() if under(name)},
        )


def _typical(cells: np.ndarray) -> np.ndarray:
    middle = np.nan_to_num(quantiles(cells, [0.5])[0])
    filled = np.where(np.isnan(cells), middle, cells).astype(np.float64)
    with np.errstate(over="ignore"):
        return np.array([middle, filled.mean(axis=0), filled.std(axis=0)])
