"""Forward selection for logistic regression, by the score test."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from genesift.device import DeviceChoice
from genesift.host import entry_point
from genesift.options.base import Options, option
from genesift.progress import Progress, silent
from genesift.ranking.base import Ranker, TrainingRows, for_ranking, rank_with
from genesift.ranking.columns import ScaledColumns
from genesift.ranking.result import Ranking
from genesift.ranking.score_test import PENALTY, Fit, ScoreTest
from genesift_kernels.cancelling import stop_if_cancelled
from genesift_kernels.device import Array, to_host
from genesift_kernels.linear.products import LANES

_REFITS = (1, 2, 4, 8, 16, 64, 256, 1024, 4096, 10_000)
"""The numbers of picks after which the regression is refitted. Later picks change it less."""
_SHORTLIST = 128


class Forward(Options, Ranker):
    """Picks the feature that adds most to a logistic regression on those picked before.

    The regression is refitted now and then. Beyond `depth` picks, the remaining
    features follow in the order of what each would add next.
    """

    name = "forward"
    uses_gpu = True

    penalty: float = option(PENALTY, "The ridge, as a multiple of √rows.", least=0.01, most=1e6)
    depth: int = option(256, "How many features are picked one at a time.", least=1, most=10_000)

    def _rank(self, training: TrainingRows) -> Ranking:
        columns = ScaledColumns.of(training.X, training.rows, training.device)
        candidates = training.candidates(columns.varies)
        depth = min(self.depth, len(candidates))
        n_picks = min(training.top, depth)
        order: list[int] = []
        scores: list[float] = []
        # A stage is planned in full even if `top` cuts it short, so the picks are the same.
        for end in np.minimum(_REFITS, depth):
            fit = Fit.of(columns, training, order, self.penalty)
            test = fit.score_test(end - len(order))
            if not order:
                alone = to_host(test.gains())
            picks = _picks(fit, test)
            while len(order) < min(end, n_picks):
                best, gains = next(picks)
                order.append(best)
                scores.append(gains[best])
                training.progress("Ranking", len(order), n_picks)
            if len(order) == n_picks:
                break
        if training.top > depth:
            rest, (_, gains) = np.setdiff1d(candidates, order), next(picks)
            rest = rest[np.argsort(-gains[rest], kind="stable")]
            order, scores = [*order, *rest], [*scores, *gains[rest]]
        bits = np.array([alone[order], alone[order] - scores, scores]) / np.log(2)
        return training.ranking(
            np.array(order, np.int64), bits / len(training.rows), columns.varies
        )


def _picks(fit: Fit, test: ScoreTest) -> Iterator[tuple[int, np.ndarray]]:
    """The best of all columns, and every column's gain, again and again.

    A pick needs a pass over the matrix for its row of the Gram matrix. One pass gives `LANES` rows
    for the price of one, so the likely next picks get theirs too.
    """
    gram_rows: dict[int, Array] = {}
    while True:
        gains = to_host(test.gains())
        best = int(gains.argmax())
        yield best, gains
        stop_if_cancelled()
        if best not in gram_rows:
            likely = _likely_picks(fit, test, gains, set(gram_rows))
            products = fit.columns.products(fit.weighted(fit.columns.take(likely)))
            gram_rows.update(zip(likely.tolist(), products, strict=True))
        test.add(best, gram_rows.pop(best))


def _likely_picks(fit: Fit, test: ScoreTest, gains: np.ndarray, known: set[int]) -> np.ndarray:
    """The best column, and others that are not `known`: forward selection on a shortlist."""
    best = gains.argmax()
    n_listed = min(_SHORTLIST, int(np.isfinite(gains).sum()))
    shortlist = np.union1d(np.argpartition(-gains, n_listed - 1)[:n_listed], best)
    n_steps = min(len(test.factor) - test.n_chosen, len(shortlist), 2 * LANES)
    likely = [best]
    if n_steps > 1:
        block, trial = fit.columns.take(shortlist), test.among(shortlist)
        gram = to_host(fit.weighted(block) @ block.T)
        for _ in range(n_steps):
            position = int(trial.gains().argmax())
            trial.add(position, gram[position])
            likely.append(shortlist[position])
        # Spare lanes go to the runners-up.
        likely.extend(shortlist[np.argsort(-trial.gains(), kind="stable")[:LANES]])
    return np.array([column for column in dict.fromkeys(likely) if column not in known][:LANES])


@entry_point
def forward(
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
    """Rank features by what each adds to a logistic regression on those before it.

    Parameters
    ----------
    X : Dataset, AnnData, data frame, array or sparse matrix of shape (n_rows, n_features)
        On the host or the GPU. NaN is a gap.
    y : array-like of shape (n_rows,) or str, optional
        Each row's class. The classes count equally.
    top : int, optional
        Stops the ranking early, without changing it.
    always : sequence of str or int
        Features that are in the regression from the start, and are not ranked.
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
        `penalty`, the ridge as a multiple of √rows, and `depth`, the number of features that are
        picked one at a time.

    Returns
    -------
    Ranking
        `score` is the predicted fall of the penalised loss, in bits per row, and `relevance` is
        the same for the feature by itself.
    """
    data = for_ranking(X, y, always, keep, scale)
    return rank_with(Forward.of(options), data, top, always, device, progress)
