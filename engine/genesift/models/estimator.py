"""Any scikit-learn or cuML classifier, fitted anew for each size."""

from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
from sklearn.svm import SVC, NuSVC

from genesift.arrays import dense, from_device
from genesift.errors import InputError, listing
from genesift.estimators import last_step, parameters_named, seeded_clone
from genesift.models.base import Model, Split
from genesift.models.probabilities import from_evidence, over_all_classes
from genesift_kernels.cancelling import stop_if_cancelled

_CORRECTIONS = (
    "class_weight",
    "priors",
    "class_prior",
    "sampling_strategy",
    "scale_pos_weight",
    "is_unbalance",
    "class_weights",
    "auto_class_weights",
)
"""Parameters by which scikit-learn, imbalanced-learn and the boosting libraries weigh classes."""


@dataclass(frozen=True)
class Estimator(Model):
    """The estimator gets dense, unscaled columns and class codes. It is cloned, never changed."""

    name: ClassVar[str] = "estimator"

    estimator: Any

    def __post_init__(self) -> None:
        needed = ("fit", "predict", "get_params", "set_params")
        if isinstance(self.estimator, type) or not all(hasattr(self.estimator, n) for n in needed):
            raise InputError(
                f"expected a classifier instance with {listing(needed)}, not {self.estimator!r}"
            )
        if getattr(_tags(self.estimator), "estimator_type", None) not in (None, "classifier"):
            raise InputError(f"{type(self.estimator).__name__} is not a classifier")

    def scores(self, split: Split, sizes: np.ndarray) -> np.ndarray:
        train, test = (dense(split.block(rows, sizes[-1])) for rows in (split.train, split.test))
        # Copies, since an estimator may overwrite its input.
        return np.stack(
            [
                classify(self.estimator, split, train[:, :k].copy(), test[:, :k].copy())
                for k in sizes
            ]
        )

    def memory(self, split: Split, size: int) -> int:
        return 3 * split.X.dtype.itemsize * split.X.shape[0] * size

    def check(self, split: Split, size: int) -> None:
        for weights in _own_parameters(self.estimator, "class_weight").values():
            if isinstance(weights, dict) and set(weights) != set(range(split.n_classes)):
                raise InputError(
                    f"class_weight has the keys {listing(weights)}, but the estimator sees the "
                    f"sorted classes as 0 to {split.n_classes - 1}; give a weight for each of those"
                )


def classify(estimator: Any, split: Split, train: np.ndarray, test: np.ndarray) -> np.ndarray:
    """Fit a seeded clone, with one class correction at most, and score the test rows.

    Parameters
    ----------
    estimator : scikit-learn or cuML classifier
    split : Split
        It gives the labels, the seed, and whether to correct for unequal classes.
    train, test : ndarray of shape (n_rows, size)
        The estimator may overwrite them.

    Returns
    -------
    ndarray of shape (n_test_rows, n_classes)
    """
    stop_if_cancelled()
    present, labels, counts = np.unique(split.labels, return_inverse=True, return_counts=True)
    if len(present) == 1:
        return over_all_classes(np.ones((len(test), 1)), present, split.n_classes)

    estimator = seeded_clone(estimator, split.seed)
    _one_margin_per_class(estimator)
    _renumber_weights(estimator, present)
    correct = split.balanced and not _corrects_itself(estimator)
    if correct and not hasattr(estimator, "predict_proba"):
        if names := _own_parameters(estimator, "class_weight"):
            last_step(estimator).set_params(**dict.fromkeys(names, "balanced"))
        else:
            rows = _equal_classes(labels, split.seed)
            train, labels = train[rows], labels[rows]
        correct = False

    try:
        estimator.fit(train, labels)
        scores = _probabilities(estimator, test, len(present))
    except ValueError as error:
        name = type(estimator).__name__
        raise InputError(f"{name} failed on {train.shape[1]:,} features: {error}") from error
    scores = scores / counts if correct else scores
    return over_all_classes(scores / scores.sum(axis=1, keepdims=True), present, split.n_classes)


def _probabilities(fitted: Any, test: np.ndarray, n_classes: int) -> np.ndarray:
    if hasattr(fitted, "predict_proba"):
        return np.asarray(from_device(fitted.predict_proba(test)))
    if hasattr(fitted, "decision_function"):
        margins = np.asarray(from_device(fitted.decision_function(test))).reshape(len(test), -1)
        return from_evidence(np.hstack([-margins, margins]) if margins.shape[1] == 1 else margins)
    return np.eye(n_classes)[np.ravel(from_device(fitted.predict(test))).astype(int)]


def _one_margin_per_class(estimator: Any) -> None:
    """This changes only the output, where "ovo" would give a margin for each pair of classes."""
    for part in [estimator, *estimator.get_params().values()]:
        if isinstance(part, SVC | NuSVC):
            part.set_params(decision_function_shape="ovr")


def _renumber_weights(estimator: Any, present: np.ndarray) -> None:
    """Follow the classes that this fold has, since some libraries allow no gap in the codes."""
    for key, weights in _own_parameters(estimator, "class_weight").items():
        if isinstance(weights, dict):
            last_step(estimator).set_params(**{key: dict(enumerate(map(weights.get, present)))})


def _corrects_itself(estimator: Any) -> bool:
    resamples = any(hasattr(part, "fit_resample") for part in estimator.get_params().values())
    settings = _own_parameters(estimator, *_CORRECTIONS).values()
    uniform = False in _own_parameters(estimator, "fit_prior").values()
    return resamples or uniform or any(s is not None and s is not False for s in settings)


def _equal_classes(labels: np.ndarray, seed: int) -> np.ndarray:
    """Rows, repeated until each class is as large as the largest."""
    rng, counts = np.random.default_rng(seed), np.bincount(labels)
    members = (rng.permutation(np.flatnonzero(labels == code)) for code in range(len(counts)))
    return np.sort(np.concatenate([np.resize(rows, counts.max()) for rows in members]))


def _tags(estimator: Any) -> Any:
    return estimator.__sklearn_tags__() if hasattr(estimator, "__sklearn_tags__") else None


def _own_parameters(estimator: Any, *names: str) -> dict[str, Any]:
    """These parameters of the classifier itself; a selector's class weights correct nothing."""
    return parameters_named(last_step(estimator), *names)
