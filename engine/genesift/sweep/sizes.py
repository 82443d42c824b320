"""Which subset sizes the two passes of the search try, and which of them are chosen."""

import numpy as np

DEFAULT_STEP = 10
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


def best_index(values: np.ndarray) -> np.ndarray:
    """The first highest value on the last axis, so ties go to fewer features."""
    # Equal metrics can differ in the last bit when they come from different counts.
    return np.argmax(values >= values.max(-1, keepdims=True) - 1e-12, axis=-1)


def compact_index(values: np.ndarray, standard_error: float) -> int:
    """The first value within one standard error of the best."""
    return int(np.argmax(values >= values.max() - standard_error - 1e-12))
