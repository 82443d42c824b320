"""Overlap counts and their scores, in CUDA. The functions mirror those of `cpu`."""

from pathlib import Path
from typing import Any

import numpy as np

from genesift_kernels.cuda import launch
from genesift_kernels.device import Array, array_module
from genesift_kernels.sets import Sets

SOURCE = Path(__file__).with_name("hypergeom.cu")
THREADS = 256


def count_cells(draws: Sets, marks: Sets) -> Array:
    """As `cpu.count_cells`, on the device."""
    cells = array_module(draws.starts).zeros(len(draws), np.int32)
    _per_draw("count_cells", draws, marks, cells)
    return cells


def score_cells(
    draws: Sets,
    marks: Sets,
    log_factorial: Array,
    sizes: Array,
    offsets: Array,
    columns: Array,
    scores: Array,
) -> None:
    """As `cpu.score_cells`, on the device."""
    N = draws.universe
    _per_draw("score_cells", draws, marks, N, log_factorial, sizes, offsets, columns, scores)


def _per_draw(kernel: str, draws: Sets, marks: Sets, *arguments: Any) -> None:
    patterns = draws.starts, draws.items, marks.starts, marks.items, marks.universe
    launch(SOURCE, kernel, len(draws), THREADS, *patterns, *arguments)
