"""A family of sets as two flat arrays, on the host or on a GPU."""

from dataclasses import dataclass
from types import ModuleType

import numpy as np
from scipy import sparse

from genesift_kernels.device import Array


@dataclass(frozen=True)
class Sets:
    """Sets of whole numbers below `universe`: the pattern of a canonical CSR matrix."""

    starts: Array
    """int64. Set i is `items[starts[i] : starts[i + 1]]`."""
    items: Array
    """int32, strictly increasing within each set."""
    universe: int

    @classmethod
    def of_rows(cls, pattern: sparse.csr_array, xp: ModuleType = np) -> "Sets":
        starts = xp.asarray(pattern.indptr, dtype=np.int64, order="C")
        return cls(starts, xp.asarray(pattern.indices, dtype=np.int32, order="C"), pattern.shape[1])

    def __len__(self) -> int:
        return len(self.starts) - 1

    def between(self, first: int, last: int) -> "Sets":
        return Sets(self.starts[first : last + 1], self.items, self.universe)

    def unsigned(self) -> tuple[Array, Array]:
        """Both arrays, viewed so that Numba needs no test for negative indices."""
        return self.starts.view(np.uint64), self.items.view(np.uint32)
