"""What the ranked features add to the covariates that are in every subset."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from genesift.evaluation.bootstrap import Bootstrap, Resampled
from genesift.evaluation.estimate import Estimate, best_index
from genesift.sweep.candidates import Candidates


@dataclass(frozen=True)
class Covariates:
    """The features of `always` by themselves, and the gain over them.

    Attributes
    ----------
    features : list
        Their names. A text column is one indicator for each of its values.
    model : str
        The model that does best on them alone.
    metrics : dict
        Its uncorrected metrics.
    alone : Estimate
        The chosen metric, corrected for picking that model.
    gain : Estimate
        The winner's metric less that, paired on the same rows.
    """

    features: list[Any]
    model: str
    metrics: dict[str, Any]
    alone: Estimate
    gain: Estimate

    def summary(self) -> dict[str, Any]:
        """The entry `covariates` of a summary."""
        return {
            "features": list(map(str, self.features)),
            "model": self.model,
            "estimate": self.alone.value,
            "interval": self.alone.interval,
            "gain": self.gain.value,
            "gain_interval": self.gain.interval,
        }


def over_covariates(
    candidates: Candidates,
    bootstrap: Bootstrap,
    rivals: Resampled,
    picks: np.ndarray | None = None,
) -> Covariates | None:
    """Cross-validate every model on the covariates alone, if the study has any.

    Parameters
    ----------
    candidates : Candidates
    bootstrap : Bootstrap
    rivals : Resampled
        The candidates among which the winner was picked, resampled by `bootstrap`.
    picks : ndarray of shape (n_resamples,), optional
        As for `Bootstrap.estimate`.
    """
    study, ranker = candidates.study, next(iter(candidates.rankings))
    if not len(study.always):
        return None
    curves = (candidates.curve(ranker, model, np.array([0])) for model in study.models)
    scores = np.concatenate([curve.scores for curve in curves])
    alone = bootstrap.resample(scores)
    best = int(best_index(alone.measured))
    return Covariates(
        features=study.names[study.always].tolist(),
        model=list(study.models)[best],
        metrics=candidates.scorer.evaluate(scores[best]),
        alone=bootstrap.estimate(alone),
        gain=bootstrap.gain(rivals, alone, picks),
    )
