"""Handling the caller's scikit-learn estimators, whether they rank or classify."""

from typing import Any

from sklearn.base import clone
from sklearn.pipeline import Pipeline


def seeded_clone(estimator: Any, seed: int) -> Any:
    """An unfitted copy, with `seed` for every `random_state` that was left unset."""
    estimator = clone(estimator)
    states = parameters_named(estimator, "random_state")
    return estimator.set_params(**{key: seed for key, state in states.items() if state is None})


def parameters_named(estimator: Any, *names: str) -> dict[str, Any]:
    """These parameters of the estimator and of all its parts."""
    parameters = estimator.get_params().items()
    return {key: value for key, value in parameters if key.rpartition("__")[2] in names}


def last_step(estimator: Any) -> Any:
    """A pipeline's final estimator, however deeply it is nested; else the estimator itself."""
    return last_step(estimator[-1]) if isinstance(estimator, Pipeline) else estimator
