"""Minimum-redundancy, maximum-relevance ranking (Peng, Long and Ding 2005)."""

from typing import Any

import numpy as np

from genesift.device import DeviceChoice, namespace
from genesift.host import entry_point
from genesift.options.ranking import MrmrOptions
from genesift.progress import Progress, silent
from genesift.ranking.base import Ranker, TrainingRows, for_ranking, rank_with
from genesift.ranking.binning import Binning
from genesift.ranking.result import Ranking
from genesift_kernels.device import to_host
from genesift_kernels.mutual_info.greedy import select
from genesift_kernels.mutual_info.planes import FixedPoint, Planes

QUOTIENT_OFFSET = 0.0001


class Mrmr(MrmrOptions, Binning, Ranker):
    """The mRMR ranker, with the settings of `MrmrOptions`."""

    name = "mrmr"
    version = 2
    uses_gpu = True
    _uninformative = "constant after binning"

    def _rank(self, training: TrainingRows) -> Ranking:
        xp = namespace(training.device)
        planes = self.planes(training.X, training.rows, training.names, xp)
        varies = to_host(planes.varying())
        candidates = training.candidates(varies)
        n_picks = min(training.top, len(candidates))

        fixed = FixedPoint.fitting(planes, xp)
        offset = round(QUOTIENT_OFFSET * fixed.bit) if self.criterion == "miq" else 0
        labels = Planes.from_codes(training.codes, planes.rows).to(xp)
        columns, given = xp.asarray(candidates), xp.asarray(training.always)
        found, done = xp.zeros((3, n_picks), xp.int64), 0
        for picks in select(planes, labels, columns, given, n_picks, fixed, offset):
            found[:, done : done + picks.shape[1]] = picks
            done += picks.shape[1]
            # Work is counted in pairs, of which later picks leave fewer.
            training.progress("Ranking", *(k * (len(columns) - k / 2) for k in (done, n_picks)))

        order, relevance, redundancy = to_host(found)
        relevance = relevance / fixed.bit
        redundancy = redundancy / np.maximum(len(given) + np.arange(n_picks), 1) / fixed.bit
        score = relevance / (redundancy + QUOTIENT_OFFSET) if offset else relevance - redundancy
        return training.ranking(order, (relevance, redundancy, score), varies)


@entry_point
def mrmr(
    X: Any,
    y: Any = None,
    top: int | None = None,
    *,
    always: Any = (),
    keep: Any = (),
    scale: str = "auto",
    device: DeviceChoice = "auto",
    threads: int | None = None,
    progress: Progress = silent,
    **options: Any,
) -> Ranking:
    """Rank features by what they say about the classes, and not about each other.

    Parameters
    ----------
    X : Dataset, AnnData, data frame, array or sparse matrix of shape (n_rows, n_features)
        On the host or the GPU. NaN is a gap.
    y : array-like of shape (n_rows,) or str, optional
        Each row's class.
    top : int, optional
        Stops the ranking early, without changing it.
    always : sequence of str or int
        Features that count as chosen already, and are not ranked.
    keep : sequence of str
        Columns that are features whatever they look like; text becomes indicators.
    scale : {"auto", "counts", "linear", "log", "none"}
        What the values are. Counts are normalised for depth.
    device : {"auto", "cpu", "gpu"}
    threads : int, optional
        The most cores to use.
    progress : callable, optional
        Called with a stage's name, the work done and the total work.
    **options
        `criterion`, `binning`, `width` and `bins`, as on the command line.

    Returns
    -------
    Ranking
        Its figures are in bits.
    """
    data = for_ranking(X, y, always, keep, scale)
    return rank_with(Mrmr.of(options), data, top, always, device, progress)
