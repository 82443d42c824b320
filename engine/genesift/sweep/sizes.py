"""Which subset sizes the two passes of the search try."""

import numpy as np

from genesift.errors import InputError
from genesift.models.base import Model
from genesift.notices import Notices
from genesift.options.sweep import Search

log = Notices(__name__)

DEFAULT_STEP = 10
_FEATURES_PER_ROW = 100
_ALWAYS_TRIED = 10_000
_PAPER_RADIUS = 50
_MOST_REFINED = 100
_MOST_REFINED_GEOMETRIC = 8


def first_pass(largest: int, step: int | None) -> np.ndarray:
    """Multiples of `step`, or with no step 1, 2, 3, 4, 6, 8, 12, ...; and the largest size."""
    if step is None:
        powers = 2 ** np.arange(largest.bit_length())
        sizes = np.concatenate([powers, powers + powers // 2])
    else:
        sizes = np.arange(step, largest, step)
    return np.union1d(sizes[sizes < largest], [largest])


def second_pass(sizes: np.ndarray, best: int, step: int | None) -> np.ndarray:
    """New sizes around `sizes[best]`: single steps, or an even spread where those are too many."""
    low = sizes[best - 1] if best else 1
    high = sizes[min(best + 1, len(sizes) - 1)]
    most = _MOST_REFINED_GEOMETRIC
    if step is not None:
        low = max(1, min(low, sizes[best] - _PAPER_RADIUS))
        high = min(sizes[-1], max(high, sizes[best] + _PAPER_RADIUS))
        most = _MOST_REFINED
    return np.setdiff1d(np.linspace(low, high, most + 2).round().astype(sizes.dtype), sizes)


def largest_size(search: Search, n_features: int, n_rows: int) -> int:
    """The most features that `search` tries, of the `n_features` that can be ranked.

    A search that names no sizes stops, with a notice, where the rows can support no more.
    """
    if search.max_size or search.step:
        return min(search.max_size or n_features, n_features)
    if search.sizes is None:
        if (supported := max(_ALWAYS_TRIED, _FEATURES_PER_ROW * n_rows)) < n_features:
            log.info(
                f"the ranking and the sizes stop at the top {supported:,} of {n_features:,} "
                f"features, as there are only {n_rows:,} rows; --max-size (max_size=) goes on"
            )
        return min(supported, n_features)
    if search.sizes[-1] > n_features:
        raise InputError(f"size {search.sizes[-1]:,} exceeds the {n_features:,} ranked features")
    return search.sizes[-1]


def step_for(search: Search, model: Model) -> int | None:
    """The step of a model's first pass, or None for the geometric grid."""
    return search.step or (DEFAULT_STEP if model.all_sizes else None)


def first_sizes(search: Search, model: Model, largest: int) -> np.ndarray:
    """The ascending sizes of a model's first pass."""
    return np.array(search.sizes) if search.sizes else first_pass(largest, step_for(search, model))
