"""Minimum-redundancy, maximum-relevance ranking (Peng, Long and Ding 2005)."""

from typing import Any

import numpy as np
import pandas as pd

from genesift.arrays import Matrix, as_labels, as_matrix
from genesift.device import Device, DeviceChoice, namespace, resolve_device
from genesift.errors import InputError
from genesift.options.ranking import MrmrOptions, Top
from genesift.progress import Progress, silent
from genesift.ranking.binning import Binning
from genesift.ranking.result import Ranking
from genesift_kernels.device import to_host
from genesift_kernels.mutual_info.greedy import select
from genesift_kernels.mutual_info.planes import FixedPoint, Planes

QUOTIENT_OFFSET = 0.0001
MOST_CLASSES = 10_000


class Mrmr(MrmrOptions, Binning):
    """The mRMR ranker, with the settings of `MrmrOptions`."""

    def rank(
        self,
        X: Matrix,
        codes: np.ndarray,
        *,
        rows: np.ndarray | None = None,
        top: int | None = None,
        device: Device,
        progress: Progress = silent,
        names: pd.Index | None = None,
    ) -> Ranking:
        """Rank a checked matrix from `rows` alone. `codes` holds a class for every row of `X`."""
        if codes.max() >= MOST_CLASSES:
            raise InputError(
                f"the labels hold {codes.max() + 1:,} classes, but mRMR takes at most "
                f"{MOST_CLASSES:,}; are they ids or measurements?"
            )
        xp = namespace(device)
        rows = np.arange(X.shape[0]) if rows is None else np.array(rows, np.int64)
        names = pd.RangeIndex(X.shape[1]) if names is None else names
        top = min(top or len(names), len(names))
        planes = self.planes(X, rows, names)
        varies = planes.varying()
        varying, constant = np.flatnonzero(varies), np.flatnonzero(~varies)
        n_picks = min(top, len(varying))

        fixed = FixedPoint.fitting(planes, xp)
        offset = round(QUOTIENT_OFFSET * fixed.bit) if self.criterion == "miq" else 0
        labels = Planes.from_codes(codes, planes.rows).to(xp)
        found, done = xp.zeros((3, top), xp.int64), 0
        for picks in select(planes.to(xp), labels, xp.asarray(varying), n_picks, fixed, offset):
            found[:, done : done + picks.shape[1]] = picks
            done += picks.shape[1]
            # Work is counted in pairs, of which later picks leave fewer.
            progress("Ranking", *(k * (len(varying) - k / 2) for k in (done, n_picks)))

        order, relevance, redundancy = to_host(found)
        order[done:] = constant[: top - done]
        relevance = relevance / fixed.bit
        redundancy = redundancy / np.maximum(np.arange(top), 1) / fixed.bit
        score = relevance / (redundancy + QUOTIENT_OFFSET) if offset else relevance - redundancy
        return Ranking(order, relevance, redundancy, score, constant, names)


def mrmr(
    X: Any,
    y: Any,
    top: int | None = None,
    *,
    device: DeviceChoice = "auto",
    progress: Progress = silent,
    **options: Any,
) -> Ranking:
    """Rank the columns of `X` by what they say about the classes `y`, and not about each other.

    `X` is rows × features: an array, sparse matrix or data frame, on the host or the GPU. `top`
    stops the ranking early, without changing it. The other options are those of `Mrmr`.
    """
    ranker, top = Mrmr.of(options), Top(top=top).top
    where = resolve_device(device)
    matrix, names = as_matrix(X)
    codes = as_labels(y, matrix.shape[0]).codes
    ranking = ranker.rank(matrix, codes, top=top, device=where, progress=progress, names=names)
    ranking.review(top)
    return ranking
