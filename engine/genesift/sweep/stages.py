"""The names under which a sweep reports its progress, and each stage's rough share of the time."""

from collections.abc import Iterable
from itertools import product

from genesift.sweep.study import Study

FINER = ", around the best"


def ranking_stage(study: Study, ranker: str) -> str:
    """The stage in which `ranker` ranks every fold."""
    return "Ranking" if len(study.rankers) == 1 else f"Ranking by {ranker}"


def scoring_stage(study: Study, ranker: str, model: str) -> str:
    """The stage of a model's first pass; `FINER` follows it in the second."""
    return model if len(study.rankers) == 1 else f"{model} after {ranker}"


def stage_weights(study: Study, pairs: Iterable[tuple[str, str]] = ()) -> dict[str, float]:
    """Weights for `progress.tracking`, for these pairs of a ranker and a model, or for all."""
    weights = {"Final models": 0.2 * len(study.models)}
    for ranker, model in pairs or product(study.rankers, study.models):
        stage = scoring_stage(study, ranker, model)
        weights[ranking_stage(study, ranker)] = 1
        weights |= {stage: 3, stage + FINER: 0 if study.search.sizes else 1}
    return weights
