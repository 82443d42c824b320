"""The rankers by name. Each is imported only when it is used."""

from typing import Any

from genesift.device import DeviceChoice
from genesift.errors import InputError, require_choice
from genesift.host import entry_point
from genesift.imports import imported, importing
from genesift.options.base import Seeded
from genesift.progress import Progress, silent
from genesift.ranking.base import Ranker, for_ranking, rank_with
from genesift.ranking.result import Ranking

_HOMES = {
    "mrmr": "mrmr.Mrmr",
    "relevance": "relevance.Relevance",
    "forward": "forward.Forward",
    "lasso": "lasso.Lasso",
    "forest": "forest.ForestImportance",
    "lightgbm": "boosting.Lightgbm",
}
RANKER_NAMES = tuple(_HOMES)


def ranker_class(name: str) -> Any:
    """The class of the ranker with this name: a `Ranker` that is also a group of `Options`."""
    require_choice("ranker", name, RANKER_NAMES)
    module, _, attribute = _HOMES[name].partition(".")
    return getattr(imported(f"genesift.ranking.{module}"), attribute)


def make_ranker(name: str, **settings: Any) -> Ranker:
    """A ranker with its default settings, except for those given."""
    return ranker_class(name).of(settings)


def is_ranker(value: Any) -> bool:
    """Whether `as_rankers` takes this as one ranker."""
    return isinstance(value, str | Ranker) or hasattr(value, "fit")


def as_rankers(rankers: Any, seed: int = 0) -> dict[str, Ranker]:
    """Name and wrap rankers.

    Parameters
    ----------
    rankers : str, Ranker or estimator, or a list or dictionary of them
        An estimator needs `feature_importances_` or `coef_`.
    seed : int
        For every `random_state` that an estimator leaves unset.

    Returns
    -------
    dict of str to Ranker
    """
    if isinstance(rankers, dict):
        named = [(str(name), _as_ranker(ranker, seed)[1]) for name, ranker in rankers.items()]
    else:
        several = rankers if isinstance(rankers, list | tuple) else [rankers]
        named = [_as_ranker(ranker, seed) for ranker in several]
    if not named:
        raise InputError("at least one ranker is needed")
    for name, ranker in named:
        if vars(dict(named)[name]) != vars(ranker):
            raise InputError(f"two rankers are called {name!r}; pass a dictionary to name them")
    return dict(named)


def _as_ranker(ranker: Any, seed: int) -> tuple[str, Ranker]:
    if not is_ranker(ranker):
        raise InputError(f"a ranker must be a name or an estimator, not {ranker!r}")
    if isinstance(ranker, str):
        ranker = make_ranker(ranker)
    if isinstance(ranker, Ranker):
        return ranker.name, ranker
    with importing():
        from genesift.ranking.importance import Importance

    return type(ranker).__name__, Importance(ranker, seed)


@entry_point
def rank(
    X: Any,
    y: Any = None,
    top: int | None = None,
    *,
    ranker: Any = "mrmr",
    always: Any = (),
    keep: Any = (),
    scale: str = "auto",
    seed: int = 0,
    device: DeviceChoice = "auto",
    threads: int | None = None,
    progress: Progress = silent,
    **settings: Any,
) -> Ranking:
    """Rank features with any ranker.

    Parameters
    ----------
    X : Dataset, AnnData, data frame, array or sparse matrix of shape (n_rows, n_features)
        On the host or the GPU. NaN is a gap.
    y : array-like of shape (n_rows,) or str, optional
        Each row's class.
    top : int, optional
        Stops the ranking early, without changing it.
    ranker : str, Ranker or estimator
        "mrmr", "relevance", "forward", "lasso", "forest" or "lightgbm"; or a scikit-learn
        estimator with `feature_importances_` or `coef_`.
    always : sequence of str or int
        Features that count as chosen already, and are not ranked.
    keep : sequence of str
        Columns that are features whatever they look like; text becomes indicators.
    scale : {"auto", "counts", "linear", "log", "none"}
        What the values are. Counts are normalised for depth.
    seed : int
        For a ranker that draws random numbers.
    device : {"auto", "cpu", "gpu"}
    threads : int, optional
        The most cores to use.
    progress : callable, optional
        Called with a stage's name, the work done and the total work.
    **settings
        Those of a ranker that is given by name.

    Returns
    -------
    Ranking
    """
    seed = Seeded(seed=seed).seed
    if isinstance(ranker, str):
        ranker = make_ranker(ranker, **settings)
    elif settings:
        raise InputError(f"{', '.join(settings)} can be set only for a ranker given by name")
    data = for_ranking(X, y, always, keep, scale)
    return rank_with(_as_ranker(ranker, seed)[1], data, top, always, device, progress, seed)
