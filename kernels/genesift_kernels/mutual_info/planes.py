"""Discrete columns as bit planes, and the fixed-point logarithms that their information needs."""

from functools import lru_cache
from math import ceil, isqrt, log2
from types import ModuleType
from typing import NamedTuple

import numpy as np

from genesift_kernels.device import Array, array_module

MOST_STATES = 256
"""Per feature; `mutual_info.cu` reserves a counter for each. Labels may have more."""


class Planes(NamedTuple):
    """One bit per row for each state of a column but one, whose rows are those left over."""

    bits: Array
    """uint64, planes × words."""
    counts: Array
    """int64, the set bits of each plane."""
    offsets: Array
    """int64; column j owns planes `offsets[j]` to `offsets[j + 1]`, at least one."""
    rows: np.ndarray
    """The matrix row that each bit stands for. It stays on the host."""
    depth: int
    """The most planes that any column owns."""

    @classmethod
    def from_bits(cls, bits: Array, offsets: np.ndarray, rows: np.ndarray) -> "Planes":
        xp = array_module(bits)
        counts = xp.bitwise_count(bits).sum(axis=1, dtype=np.int64)
        return cls(bits, counts, xp.asarray(offsets), rows, int(np.diff(offsets).max()))

    @classmethod
    def from_codes(cls, codes: np.ndarray, rows: np.ndarray) -> "Planes":
        """A single column, such as the labels, from its state numbers."""
        states = np.unique(codes[rows], return_inverse=True)[1]
        bits = np.zeros((max(int(states.max()), 1), -(-len(rows) // 64)), np.uint64)
        ones = np.flatnonzero(states)
        masks = np.uint64(1) << (ones % 64).astype(np.uint64)
        np.bitwise_or.at(bits, (states[ones] - 1, ones // 64), masks)
        return cls.from_bits(bits, np.array([0, len(bits)]), rows)

    def varying(self) -> Array:
        """Whether each column has more than one state."""
        first = self.counts[self.offsets[:-1]]
        return (self.offsets[1:] - self.offsets[:-1] > 1) | ((first > 0) & (first < len(self.rows)))

    def to(self, xp: ModuleType) -> "Planes":
        bits, counts, offsets = map(xp.asarray, (self.bits, self.counts, self.offsets))
        return self._replace(bits=bits, counts=counts, offsets=offsets)


class FixedPoint(NamedTuple):
    """Information as integers, whose sums are exact, and so the same in any order on any device."""

    table: Array
    """int64; c · log2(c), scaled, for every count c up to the number of rows."""
    shift: int
    """Bits dropped from each pair's information, so that a sum over all columns cannot overflow."""
    bit: float
    """The integer value of one bit, after that shift."""

    @classmethod
    def fitting(cls, planes: Planes, xp: ModuleType) -> "FixedPoint":
        n = len(planes.rows)
        precision = min(44, 62 - ceil(log2(n * log2(n + 1))))
        largest = n * 2.0**precision * log2(planes.depth + 1)
        # A single value must also convert to float64 exactly.
        shift = max(0, ceil(log2(largest * max(len(planes.offsets), 2**9))) - 62)
        table = np.arange(n + 1) * _logarithms(n, precision)
        return cls(xp.asarray(table), shift, n * 2.0 ** (precision - shift))


@lru_cache(maxsize=2)
def _logarithms(n: int, precision: int) -> np.ndarray:
    """log2(0 … n), as sums over prime factors.

    Then log(ab) = log(a) + log(b) holds exactly: independent columns share exactly 0 bits, and
    columns that are equally informative tie, whatever their tables of counts.
    """
    rest = np.arange(n + 1)
    logs = np.zeros(n + 1, np.int64)
    for prime in range(2, isqrt(n) + 1):
        power = prime if rest[prime] == prime else n + 1
        while power <= n:
            logs[power::power] += round(log2(prime) * 2**precision)
            rest[power::power] //= prime
            power *= prime
    logs[1:] += np.rint(np.log2(rest[1:]) * 2.0**precision).astype(np.int64)
    return logs
