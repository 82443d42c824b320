"""One CART tree over all of the first k features."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from genesift.models.base import Split
from genesift.models.forest import TreeModel


@dataclass(frozen=True, kw_only=True)
class Tree(TreeModel):
    """A single tree with no randomness; `genesift.models.rules` writes it out as rules."""

    name: ClassVar[str] = "tree"
    random: ClassVar[bool] = False

    @property
    def n_trees(self) -> int:
        return 1

    def corrections(self, split: Split) -> tuple[np.ndarray, np.ndarray]:
        # Dividing a pure leaf's vote by the priors would change nothing, so the rows are weighted.
        return split.class_weights(), np.ones(split.n_classes)
