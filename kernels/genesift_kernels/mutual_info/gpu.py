"""Launchers for `mutual_info.cu`, with the signatures of their twins in `cpu.py`."""

from pathlib import Path

from genesift_kernels.cuda import launch
from genesift_kernels.device import Array, array_module
from genesift_kernels.mutual_info.planes import FixedPoint, Planes

_SOURCE = Path(__file__).with_name("mutual_info.cu")
_BLOCK = 256
_WARP = 32
_PANEL_BYTES = 2**27
"""Fixed, since asking the driver for its free memory would cost two calls in every round."""


def information(
    left: Planes, i: Array, right: Planes, j: Array, fixed: FixedPoint, out: Array
) -> None:
    """As `cpu.information`, on the device."""
    xp, n_words = array_module(out), right.bits.shape[1]
    step = max(1, _PANEL_BYTES // (8 * right.depth * n_words))
    for start in range(0, len(j), step):
        columns = j[start : start + step]
        n = len(columns)
        panel = xp.empty((right.depth, n_words, n), xp.uint64)
        grid = -(-n_words * n // _BLOCK)
        launch(
            _SOURCE, "lay_out", grid, _BLOCK, right.bits, right.offsets, columns, n, n_words, panel
        )
        width = min(_WARP, 1 << (n - 1).bit_length())
        launch(
            _SOURCE, "information", (-(-len(i) * width // _BLOCK), -(-n // width)), _BLOCK,
            left.bits, left.counts, left.offsets, i, len(i),
            panel, right.counts, right.offsets, columns, n, width, len(left.rows), n_words,
            fixed.table, fixed.shift, out.shape[1], start, out.view(xp.uint64),
        )  # fmt: skip


def pick(
    pairs: Array,
    relevance: Array,
    redundancy: Array,
    n_chosen: int,
    offset: int,
    rival: Array,
    picks: Array,
) -> None:
    """As `cpu.pick`, on the device."""
    length = len(relevance)
    launch(
        _SOURCE, "pick", 1, -(-length // _WARP) * _WARP,
        pairs, relevance, redundancy, length, n_chosen, offset, rival, len(picks), picks,
    )  # fmt: skip
