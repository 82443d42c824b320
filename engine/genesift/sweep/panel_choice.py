"""Which of the candidates is the panel, and what it will score on new rows."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from genesift.evaluation.bootstrap import Bootstrap, Resampled
from genesift.evaluation.estimate import Estimate, best_index
from genesift.sweep.candidates import Candidate, Curve

_USUAL_LARGEST = (32, 256)
_FEATURES_PER_CLASS = 8
_WORTH_A_FEATURE = 0.01
"""The fall in the Brier score that each further feature must bring. Guessing scores 1. Features
that repeat each other bring less: they only make a shrunken model surer of the same calls."""
_OPAQUE_COST = 2
"""A model whose weights cannot be read must do with less than half the features to be preferred."""
_SHARED_LUCK = 0.5
"""Each half's models trained on the other half. On noise their scores then correlate by a third,
so the scoring half keeps ⅓ / (1 − ⅓) of what the picking half gains over it."""
_NOISE_REACH = 1.25
"""On noise, one lucky feature can win in every fold, so scores there spread this much wider."""


@dataclass(frozen=True)
class Choice:
    """The panel among its rivals.

    Attributes
    ----------
    panel, best : Candidate
        The one that was chosen, and the one with the highest measured score.
    peak : float
        That score.
    margin : float
        How far below it a score still counts as equal.
    estimate : Estimate
        The panel's metric, corrected for the whole choice.
    gain : Estimate or None
        Its lead over the covariates alone, if there are any.
    """

    panel: Candidate
    best: Candidate
    peak: float
    margin: float
    estimate: Estimate
    gain: Estimate | None


def usual_largest(n_rows: int, n_classes: int) -> int:
    """The largest panel that is tried by default. More features than rows are seldom borne out."""
    return max(int(np.clip(n_rows, *_USUAL_LARGEST)), _FEATURES_PER_CLASS * n_classes)


def panel_sizes(largest: int) -> np.ndarray:
    """Every size to 16, then four or more in each doubling, and `largest`."""
    sizes = [1]
    while sizes[-1] < largest:
        sizes.append(min(sizes[-1] + max(1, 2 ** (sizes[-1].bit_length() - 4)), largest))
    return np.array(sizes)


def choose(
    curves: Mapping[tuple[str, str], Curve],
    bootstrap: Bootstrap,
    chance: float,
    covariates: Resampled | None = None,
) -> Choice:
    """Take the smallest candidate that is as good as the best, and has stopped improving.

    It is as good as the best within one standard error of the metric. Counts of right calls level
    off before the last true marker is in, so the probabilities, by their Brier score, say whether
    further features earn their place. The same rule picks on each half sample, for the estimate.

    Parameters
    ----------
    curves : mapping
        By ranker and model.
    bootstrap : Bootstrap
    chance : float
        What guessing scores.
    covariates : Resampled, optional
        The models on the covariates alone.

    Returns
    -------
    Choice
    """
    candidates = [
        Candidate(*pair, size) for pair in curves for size in curves[pair].table["size"].tolist()
    ]
    scored = Resampled.join(bootstrap.resample(curve.scores) for curve in curves.values())
    losses = Resampled.join(_brier(curve.scores, bootstrap) for curve in curves.values())
    # A score near its ceiling has hardly any standard error, yet one row can still move it.
    margins = np.hypot(scored.errors, 3 / len(np.unique(bootstrap.rows)))
    [pick] = _picks(candidates, scored.measured[None], losses.measured[None], margins)
    picks = _picks(candidates, scored.halves, losses.halves, margins)
    best = int(best_index(scored.measured))
    return Choice(
        panel=candidates[pick],
        best=candidates[best],
        peak=float(scored.measured[best]),
        margin=float(margins[best]),
        estimate=_estimate(bootstrap, scored, pick, picks, chance),
        gain=bootstrap.gain(scored, covariates, picks) if covariates else None,
    )


def _estimate(
    bootstrap: Bootstrap, scored: Resampled, pick: int, picks: np.ndarray, chance: float
) -> Estimate:
    left_out = scored.left_out(picks).mean()
    flattery = max(scored.halves[np.arange(len(picks)), picks].mean() - left_out, 0)
    # The halves may pick larger panels, whose scores must not be claimed for this one.
    most = min(left_out - _SHARED_LUCK * flattery, scored.measured[pick])
    found = bootstrap.estimate(Resampled(scored.measured.clip(max=most), scored.halves), picks)
    low, high = found.interval
    is_clear = found.value - _NOISE_REACH * (found.value - low) > chance
    return found if is_clear else Estimate(found.value, (min(low, chance), high))


def _picks(
    candidates: list[Candidate], values: np.ndarray, losses: np.ndarray, margins: np.ndarray
) -> np.ndarray:
    """The rule's candidate in each row of `values` and `losses`, resamples × candidates."""
    floor = values.max(axis=1) - margins[best_index(values)]
    sizes = np.array([one.size for one in candidates])
    losses = np.where(values >= floor[:, None], losses + _WORTH_A_FEATURE * sizes, np.inf)
    costs = np.full(values.shape, np.inf)
    for pair in {one[:2] for one in candidates}:
        own = np.flatnonzero([one[:2] == pair for one in candidates])
        settled = np.arange(len(values)), own[losses[:, own].argmin(axis=1)]
        cost = sizes if pair[1] == "logistic" else _OPAQUE_COST * sizes + 0.5
        costs[settled] = np.where(np.isfinite(losses[settled]), cost[settled[1]], np.inf)
    return np.where(costs == costs.min(axis=1, keepdims=True), losses, np.inf).argmin(axis=1)


def _brier(scores: np.ndarray, bootstrap: Bootstrap) -> Resampled:
    """The Brier score with classes counting equally, as a share of that of even guesses."""
    truth, n_classes = bootstrap.scorer.truth, scores.shape[-1]
    squares = np.einsum("spc,spc->sp", scores, scores) + 1
    errors = (squares - 2 * scores[:, np.arange(len(truth)), truth]).T / (1 - 1 / n_classes)
    shares = (1 / np.bincount(truth)[truth]).astype(np.float32)
    weightings = (block * shares for block in (np.ones((1, 1), np.uint8), *bootstrap.weights()))
    means = np.vstack([w @ errors / w.sum(axis=1, keepdims=True) for w in weightings])
    return Resampled(means[0], means[1:])
