"""The estimate's bias, and how often its interval holds the truth, on generated studies.

The truth is the chosen model's score on 4,000 new rows from 400 new groups.
"""

import logging
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from bench.harness import Case, Measurement, Options, Verdict, require
from genesift import ifs
from genesift.evaluation.scoring import Scorer

_COLUMNS, _MARKERS = 60, 12
_SIZES = (1, 2, 4, 8, 16, 32, 60)
_GROUP_EFFECT = 0.5


class Design(NamedTuple):
    class_sizes: tuple[int, ...]
    signal: float
    """The standard deviation between classes in each marker; that within them is 1."""
    n_groups: int | None = None
    is_nested: bool = False
    """Whether a group has one class, as a patient does, or all of them, as a hospital does."""


DESIGNS = {
    "30 rows of noise": Design((15, 15), 0),
    "30 rows": Design((15, 15), 0.6),
    "100 rows, 10 in one class": Design((90, 10), 0.6),
    "100 rows, nearly separable": Design((50, 50), 1.2),
    "100 rows in 5 classes, one of 3": Design((50, 25, 14, 8, 3), 0.8),
    "300 rows in 10 classes": Design((80, 60, 40, 30, 30, 20, 15, 10, 10, 5), 0.8),
    "1,000 rows": Design((700, 300), 0.3),
    "2 hospitals": Design((100, 100), 0.5, 2),
    "5 hospitals": Design((140, 60), 0.5, 5),
    "20 patients": Design((50, 50), 0.5, 20, is_nested=True),
    "100 patients in 3 classes": Design((150, 90, 60), 0.5, 100, is_nested=True),
}


def cases(options: Options) -> list[Case]:
    return [_calibration]


def _rows(
    design: Design, means: np.ndarray, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    y = np.repeat(np.arange(len(means)), design.class_sizes)
    rows, X = np.arange(len(y)), rng.normal(size=(len(y), _COLUMNS)) + means[y]
    if design.n_groups is None:
        return X, y, rows
    groups = rows * design.n_groups // len(y) if design.is_nested else rows % design.n_groups
    return X + rng.normal(0, _GROUP_EFFECT, (design.n_groups, _COLUMNS))[groups], y, groups


def trial(design: Design, seed: int, model: str = "bayes") -> dict[str, float]:
    """One generated study: the errors of the estimate and the peak, and the interval's fate."""
    rng, n_classes = np.random.default_rng(seed), len(design.class_sizes)
    means = rng.normal(0, design.signal, (n_classes, _COLUMNS)) * (np.arange(_COLUMNS) < _MARKERS)
    X, y, groups = _rows(design, means, rng)
    sweep = ifs(X, y, model, groups=groups, sizes=_SIZES, seed=seed, device="cpu")
    fresh = Design((4000 // n_classes,) * n_classes, design.signal, design.n_groups and 400)
    X, y, _ = _rows(fresh, means, rng)
    scorer = Scorer(y, np.arange(n_classes), None, "youden")
    truth = scorer.measured(sweep.best.fitted.predict_proba(X)[None])[0]
    low, high = sweep.interval
    return {
        "true J": truth,
        "bias": sweep.estimate - truth,
        "bias of the peak": sweep.best.metrics["youden"] - truth,
        "coverage": low <= truth <= high,
        "width": high - low,
    }


def _calibration(options: Options) -> Iterator[Measurement]:
    logging.getLogger("genesift").setLevel(logging.ERROR)
    n_seeds = 2 if options.quick else 200
    for name, design in list(DESIGNS.items())[:: 4 if options.quick else 1]:
        trials = [trial(design, seed) for seed in range(n_seeds)]
        means = {key: float(np.mean([own[key] for own in trials])) for key in trials[0]}
        noise = 1 / n_seeds**0.5
        require(means["coverage"] >= 0.9 - noise / 2, "the interval holds the truth 9 times in 10")
        claim = require(means["bias"] < 0.03 + noise / 3, "it flatters by under 0.03, within noise")
        yield Measurement(f"{name}, mean of {n_seeds} studies", Verdict(claim, figures=means))
