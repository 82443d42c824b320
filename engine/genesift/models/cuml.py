"""cuML's forest and SVM, fitted for each size on a GPU."""

from abc import abstractmethod
from dataclasses import dataclass, replace
from importlib.util import find_spec
from typing import Any, ClassVar

import numpy as np

from genesift.arrays import dense
from genesift.errors import InputError
from genesift.imports import imported
from genesift.models.base import Model, Split
from genesift.models.checks import require_count, require_strength
from genesift.models.estimator import classify
from genesift.models.inputs import scaled_blocks


@dataclass(frozen=True)
class _Cuml(Model):
    version: ClassVar[int] = 2
    uses_gpu: ClassVar[bool] = True

    @abstractmethod
    def _estimator(self, train: np.ndarray) -> Any:
        """An unfitted cuML classifier that suits these training columns."""

    def scores(self, split: Split, sizes: np.ndarray) -> np.ndarray:
        # A saved model comes here on any machine, with no sweep's check before it.
        self.check(split, sizes[-1])
        train, test = map(dense, scaled_blocks(replace(split, device="cpu"), sizes[-1]))
        subsets = ((train[:, :size].copy(), test[:, :size].copy()) for size in sizes)
        return np.stack([classify(self._estimator(own), split, own, new) for own, new in subsets])

    def memory(self, split: Split, size: int) -> int:
        return 3 * super().memory(split, size)

    def check(self, split: Split, size: int) -> None:
        instead = self.name.removeprefix("cuml-")
        if split.device != "gpu":
            raise InputError(f"model {self.name!r} needs a GPU; on a CPU use {instead!r}")
        if find_spec("cuml") is None:
            raise InputError(
                f"model {self.name!r} needs cuML: "
                f"install the rapids12 or rapids13 extra, or use {instead!r}"
            )


@dataclass(frozen=True)
class CumlForest(_Cuml):
    """A forest of `trees`, with cuML's other defaults."""

    name: ClassVar[str] = "cuml-forest"

    trees: int = 100

    def __post_init__(self) -> None:
        require_count(trees=self.trees)

    def _estimator(self, train: np.ndarray) -> Any:
        # cuML warns at every fit when it has more bins than rows.
        forest = imported("cuml.ensemble").RandomForestClassifier
        return forest(n_estimators=self.trees, n_bins=min(128, len(train)))


@dataclass(frozen=True)
class CumlSvm(_Cuml):
    """The settings mean what they do for `Svm`."""

    name: ClassVar[str] = "cuml-svm"

    C: float = 1.0
    gamma_factor: float = 1.0

    def __post_init__(self) -> None:
        require_strength(C=self.C, gamma_factor=self.gamma_factor)

    def _estimator(self, train: np.ndarray) -> Any:
        # cuML's own "scale" divides by zero on constant columns.
        spread = train.shape[1] * float(train.var()) or 1.0
        return imported("cuml.svm").SVC(C=self.C, gamma=self.gamma_factor / spread)
