"""The input that the CPU and GPU kernels share."""

from dataclasses import dataclass

from genesift_kernels.device import Array


@dataclass(frozen=True)
class Sets:
    """Sets of whole numbers below `universe`: the pattern of a canonical CSR matrix."""

    starts: Array
    """int64. Set i is `items[starts[i] : starts[i + 1]]`."""
    items: Array
    """int32, strictly increasing within each set."""
    universe: int

    def __len__(self) -> int:
        return len(self.starts) - 1

    def between(self, first: int, last: int) -> "Sets":
        return Sets(self.starts[first : last + 1], self.items, self.universe)
