"""The settings of a sweep."""

from dataclasses import dataclass
from numbers import Integral
from typing import Literal, get_args

import numpy as np

from genesift.errors import InputError, require_at_least, require_choice
from genesift.models.base import Model
from genesift.sweep.metrics import Metric
from genesift.sweep.sizes import DEFAULT_STEP, first_pass

Protocol = Literal["honest", "paper"]
Balance = Literal["auto", "model", "smote", "none"]


@dataclass(frozen=True, kw_only=True)
class Search:
    protocol: Protocol = "honest"
    """`honest` ranks inside each training fold; `paper` ranks once, on all rows."""
    independent_ranking: bool = False
    """The user's word that a given ranking was made without these rows."""
    metric: Metric = "youden"
    balance: Balance = "auto"
    """The one correction for unequal classes. `auto` is `model` for Youden's J, else `none`."""
    positive: str | int | float | bool | None = None
    folds: int = 10
    repeats: int = 1
    step: int | None = None
    sizes: tuple[int, ...] | None = None
    """Exactly these sizes, with no second pass."""
    max_size: int | None = None
    seed: int = 0

    def __post_init__(self) -> None:
        require_choice("protocol", self.protocol, get_args(Protocol))
        require_choice("metric", self.metric, get_args(Metric))
        require_choice("balance", self.balance, get_args(Balance))
        for name in ("folds", "repeats", "step", "max_size", "seed"):
            if not isinstance(getattr(self, name), Integral | None):
                raise InputError(f"{name} must be a whole number, not {getattr(self, name)!r}")
        require_at_least(2, folds=self.folds)
        require_at_least(1, repeats=self.repeats, step=self.step, max_size=self.max_size)
        require_at_least(0, seed=self.seed)
        if self.sizes is not None:
            if self.step is not None or self.max_size is not None:
                raise InputError("sizes cannot be combined with step or max_size")
            sizes = np.unique(list(self.sizes))
            if sizes.dtype.kind not in "iu" or sizes[0] < 1:
                raise InputError(f"sizes must be whole numbers from 1 up, not {self.sizes}")
            object.__setattr__(self, "sizes", tuple(sizes.tolist()))

    @property
    def correction(self) -> Balance:
        if self.balance != "auto":
            return self.balance
        return "model" if self.metric == "youden" else "none"

    def allow_given_ranking(self) -> None:
        if self.protocol == "honest" and not self.independent_ranking:
            raise InputError(
                "a given ranking may have seen the test rows, a leak that inflates the score. "
                "Either use --protocol paper, which is labelled so, or, if the ranking came from "
                "other data, say so with --independent-ranking "
                "(in Python: protocol='paper' or independent_ranking=True)"
            )

    def largest(self, n_features: int) -> int:
        if self.sizes is None:
            return min(self.max_size or n_features, n_features)
        if self.sizes[-1] > n_features:
            raise InputError(f"size {self.sizes[-1]:,} exceeds the {n_features:,} ranked features")
        return self.sizes[-1]

    def step_for(self, model: Model) -> int | None:
        """The step of the first pass, or None for the geometric grid."""
        return self.step or (DEFAULT_STEP if model.all_sizes else None)

    def first_sizes(self, model: Model, largest: int) -> np.ndarray:
        return np.array(self.sizes) if self.sizes else first_pass(largest, self.step_for(model))
