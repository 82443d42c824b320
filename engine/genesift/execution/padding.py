"""Choosing the few shapes in which a card trains a network's sizes.

Every shape is a compile, and every size is padded to its shape's width, so the choice weighs the
one against the other. Costs are in cells, as in `plan`: rows × columns, over all fits.
"""

from collections.abc import Collection
from typing import NamedTuple

import numpy as np

PROGRAM_CELLS = 1.2e11
"""A compile costs about as much as this much training: a few seconds, by an H100's bandwidth."""
WEIGHT_ROWS = 2**21
"""Input columns of all the networks in one call: about 4 GB with 32 LSTM units."""
_CALL_CELLS = 5e8
"""Starting a call's kernels, however small they are."""
_INPUT_SIZES = 2
"""Reading the inputs, which a call's sizes share, costs about as much as this many sizes."""
_SIZES_AT_ONCE = (32, 16, 8, 4, 2, 1)
_MOST_WIDTHS = 6


class Shape(NamedTuple):
    """A program trains `n_sizes` sizes at a time, each padded to `width` columns."""

    width: int
    n_sizes: int

    def cost(self, n_sizes: int, n_rows: int) -> float:
        """The cost of training this many sizes, on `n_rows` rows over all folds."""
        one_call = _CALL_CELLS + n_rows * self.width * (self.n_sizes + _INPUT_SIZES)
        return -(-n_sizes // self.n_sizes) * one_call


def padded_shapes(
    sizes: np.ndarray, n_rows: int, compiled: Collection[Shape]
) -> dict[Shape, np.ndarray]:
    """Share the sizes out among shapes, at the least cost.

    Parameters
    ----------
    sizes : ndarray of int
        Ascending.
    n_rows : int
        The table's rows, times the folds.
    compiled : collection of Shape
        Those that cost no compile, since an earlier pass used them.

    Returns
    -------
    dict
        Each shape's sizes, in ascending order.
    """

    def cost(choice: dict[Shape, np.ndarray]) -> float:
        return sum(
            shape.cost(len(own), n_rows) + PROGRAM_CELLS * (shape not in compiled)
            for shape, own in choice.items()
        )

    choices = [{shape: sizes} for shape in sorted(compiled) if shape.width >= sizes[-1]]
    choices += [
        _even_steps(sizes, n_sizes, n_widths)
        for n_sizes in _SIZES_AT_ONCE
        if n_sizes == 1 or n_sizes * sizes[-1] <= WEIGHT_ROWS
        for n_widths in range(1, _MOST_WIDTHS + 1)
    ]
    return min(choices, key=cost)


def _even_steps(sizes: np.ndarray, n_sizes: int, n_widths: int) -> dict[Shape, np.ndarray]:
    """Equally many whole calls for each width. The narrowest gets the call that is not full."""
    step = -(-len(sizes) // (n_sizes * n_widths)) * n_sizes
    parts = np.split(sizes, range(len(sizes) % step or step, len(sizes), step))
    return {Shape(int(part[-1]), n_sizes): part for part in parts}
