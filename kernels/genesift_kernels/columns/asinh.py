"""The inverse hyperbolic sine in plain arithmetic, which the compiler turns into vector code.

Without AVX-512, NumPy calls the C library for each cell, at six times the cost.
"""

import math

import numpy as np

from genesift_kernels.compiling import compiled
from genesift_kernels.device import Array, array_module, on_gpu

_MANTISSA_BITS = 52
_LOWEST_MANTISSA = np.float64(math.sqrt(0.5)).view(np.int64)
_ATANH_TERMS = tuple(1 / power for power in range(21, 0, -2))
"""Enough for float64 below 0.172, where a mantissa between √½ and √2 keeps the argument."""
_LOG_TWO = math.log(2)
_SWAMPS_ONE = 1e9


def asinh(values: Array) -> Array:
    """`np.arcsinh` of finite values, to a few units in float64's last place, on either device."""
    if on_gpu(values):
        return array_module(values).arcsinh(values)
    result = np.empty(values.shape, np.result_type(values.dtype, np.float32))
    _fill(values.ravel(), result.ravel())
    return result


def asinh_moments(block: Array) -> tuple[np.ndarray, np.ndarray]:
    """The mean and standard deviation of each column's asinh. A constant column's is exactly 0."""
    origin = asinh(block[0].astype(np.float64))
    if on_gpu(block):
        deviations = asinh(block.astype(np.float64))
        deviations -= origin
        sums = deviations.sum(axis=0).get()
        deviations *= deviations
        squares, origin = deviations.sum(axis=0).get(), origin.get()
    else:
        sums, squares = np.zeros((2, block.shape[1]))
        _add_deviations(np.ascontiguousarray(block), origin, sums, squares)
    offset = sums / len(block)
    return origin + offset, np.sqrt(np.maximum(squares / len(block) - offset**2, 0))


@compiled
def _fill(values: np.ndarray, out: np.ndarray) -> None:
    for cell in range(len(values)):
        out[cell] = _asinh(np.float64(values[cell]))


@compiled
def _add_deviations(
    block: np.ndarray, origin: np.ndarray, sums: np.ndarray, squares: np.ndarray
) -> None:
    for row in range(len(block)):
        for column in range(len(origin)):
            deviation = _asinh(np.float64(block[row, column])) - origin[column]
            sums[column] += deviation
            squares[column] += deviation * deviation


@compiled(inline="always")
def _asinh(value: float) -> float:
    """log(x + √(1 + x²)) as k log 2 + log m, where log m = 2 atanh((m − 1) / (m + 1))."""
    size = abs(value)
    root = size if size > _SWAMPS_ONE else math.sqrt(1 + size * size)
    # Halved, so that the largest floats do not overflow.
    bits = np.float64(0.5 * size + 0.5 * root).view(np.int64)
    shift = (bits - _LOWEST_MANTISSA) >> _MANTISSA_BITS
    mantissa = np.int64(bits - (shift << _MANTISSA_BITS)).view(np.float64)
    doublings = np.float64(np.int32(shift + 1))
    # Near zero, m − 1 would cancel; x / (1 + root) is the same ratio.
    ratio = (mantissa - 1 if doublings else size) / ((mantissa if doublings else root) + 1)
    series = 0.0
    for term in _ATANH_TERMS:
        series = series * (ratio * ratio) + term
    return math.copysign(doublings * _LOG_TWO + 2 * ratio * series, value)
