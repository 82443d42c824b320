"""What each protocol claims on pure noise, where the true J is 0."""

from collections.abc import Iterator

import numpy as np

from bench.harness import Case, Measurement, Options, Verdict, require
from genesift import ifs

MODELS = ["forest", "logistic", "knn"]


def cases(options: Options) -> list[Case]:
    return [_noise]


def _noise(options: Options) -> Iterator[Measurement]:
    n_seeds, n_columns = (2, 200) if options.quick else (20, 5000)
    found: dict[str, dict[str, list[float]]] = {name: {} for name in [*MODELS, "the winner"]}
    for seed in range(n_seeds):
        X, y = np.random.default_rng(seed).normal(size=(60, n_columns)), np.arange(60) % 2
        honest, paper = (
            ifs(X, y, MODELS, protocol=protocol, seed=seed, device=options.device)
            for protocol in ("honest", "paper")
        )
        for name, figures in found.items():
            ours, theirs = honest.models.get(name, honest.best), paper.models.get(name, paper.best)
            low, high = ours.interval if name in MODELS else honest.interval
            measured = {
                "default estimate": ours.estimate if name in MODELS else honest.estimate,
                "interval holds 0": low <= 0 <= high,
                "uncorrected peak": ours.metrics["youden"],
                "paper's peak": theirs.metrics["youden"],
            }
            for figure, value in measured.items():
                figures.setdefault(figure, []).append(value)
    for name, figures in found.items():
        means = {figure: float(np.mean(values)) for figure, values in figures.items()}
        allowed = 0.36 / n_seeds**0.5
        claim = require(abs(means["default estimate"]) < allowed, f"J is within {allowed:.2f} of 0")
        case = f"{name}, 60 × {n_columns:,}, mean of {n_seeds} seeds"
        yield Measurement(case, Verdict(claim, figures=means))
