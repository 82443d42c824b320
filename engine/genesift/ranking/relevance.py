"""Ranking by mutual information with the classes alone: mRMR's MaxRel list."""

import numpy as np

from genesift.device import namespace
from genesift.ranking.base import Ranker, TrainingRows
from genesift.ranking.binning import Binning
from genesift.ranking.result import Ranking
from genesift_kernels.device import to_host
from genesift_kernels.mutual_info.greedy import information
from genesift_kernels.mutual_info.planes import FixedPoint, Planes


class Relevance(Binning, Ranker):
    """Ranks by I(feature; label), or by the least I(feature; label | z) over covariates z."""

    name = "relevance"
    uses_gpu = True
    _uninformative = "constant after binning"

    def _rank(self, training: TrainingRows) -> Ranking:
        xp, labels = namespace(training.device), training.codes.astype(np.int64)
        planes = self.planes(training.X, training.rows, training.names, xp)
        fixed, varies = FixedPoint.fitting(planes, xp), to_host(planes.varying())
        candidates = training.candidates(varies)

        def shared_with(codes: np.ndarray) -> np.ndarray:
            other, first = Planes.from_codes(codes, planes.rows).to(xp), xp.zeros(1, xp.int64)
            found = information(planes, xp.arange(len(varies), dtype=xp.int64), other, first, fixed)
            return to_host(found)[candidates, 0]

        covariates = (_states(planes, column, len(labels)) for column in training.always.tolist())
        given = [shared_with(z * (labels.max() + 1) + labels) - shared_with(z) for z in covariates]
        relevance = shared_with(labels)
        score = np.min(given or [relevance], axis=0)
        best = np.lexsort((-relevance, -score))
        training.progress("Ranking", 1, 1)
        figures = np.array([relevance, relevance - score, score])[:, best] / fixed.bit
        return training.ranking(candidates[best], figures, varies)


def _states(planes: Planes, column: int, n_rows: int) -> np.ndarray:
    """One column's state in each row of the matrix."""
    first, last = to_host(planes.offsets[column : column + 2])
    bits = np.unpackbits(to_host(planes.bits[first:last]).view(np.uint8), 1, bitorder="little")
    states = np.zeros(n_rows, np.int64)
    states[planes.rows] = np.arange(1, len(bits) + 1) @ bits[:, : len(planes.rows)]
    return states
