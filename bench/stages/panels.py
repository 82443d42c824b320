"""Panels: planted markers, pure noise, and real tables from file to report."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from bench.harness import Case, Measurement, Options, Verdict, measure_command, require
from bench.inputs.tables import load_table, table_file
from bench.processes import python_process
from genesift import panel
from genesift.results.summary import read_summary

_PLANTED = [(200, 5, 1.0, 2), (100, 5, 1.5, 2), (200, 10, 1.0, 2), (200, 8, 2.0, 4)]
"""Rows, markers, their shift in standard deviations, and classes."""


def cases(options: Options) -> list[Case]:
    planted = [partial(_planted, *design) for design in _PLANTED[: 1 if options.quick else None]]
    return [*planted, _noise, *([_golub, _tissues] if options.data else [])]


def _table(n_rows: int, n_markers: int, shift: float, n_classes: int, seed: int) -> tuple:
    codes = np.arange(n_rows) % n_classes
    X = np.random.default_rng(seed).normal(size=(n_rows, n_markers + 1500))
    X[:, :n_markers] += shift * (codes[:, None] == np.arange(n_markers) % n_classes)
    return X, codes


def _planted(
    n_rows: int, n_markers: int, shift: float, n_classes: int, options: Options
) -> Iterator[Measurement]:
    found, n_seeds = [], 1 if options.quick else 10
    for seed in range(n_seeds):
        X, y = _table(n_rows + 2000, n_markers, shift, n_classes, seed)
        result = panel(X[:n_rows], y[:n_rows], seed=seed, device=options.device)
        accuracy = np.mean(result.predict(X[n_rows:]) == y[n_rows:])
        truth = (n_classes * accuracy - 1) / (n_classes - 1)
        found.append((result.size, np.sum(result.features < n_markers), result.estimate, truth))
    names = "size", "markers found", "estimate", "J on new rows"
    figures = dict(zip(names, np.mean(found, axis=0), strict=True))
    figures["largest size"] = max(size for size, *_ in found)
    holds = figures["size"] <= 2 * n_markers and figures["markers found"] >= 0.8 * n_markers
    claim = require(holds, "the markers are found, in at most twice their number")
    case = f"{n_markers} markers of {shift:g} SD, {n_classes} classes, {n_rows} rows"
    yield Measurement(f"{case}, mean of {n_seeds} seeds", Verdict(claim, figures=figures))


def _noise(options: Options) -> Iterator[Measurement]:
    seeds = range(2 if options.quick else 40)
    found = [panel(*_table(100, 0, 0, 2, seed), seed=seed, device=options.device) for seed in seeds]
    figures = {
        "estimate": np.mean([result.estimate for result in found]),
        "called above chance": sum(result.above_chance for result in found),
    }
    allowed = 0.4 / len(seeds) ** 0.5
    claim = require(abs(figures["estimate"]) < allowed, f"J is within {allowed:.2f} of 0")
    yield Measurement(f"noise, 100 rows, {len(seeds)} seeds", Verdict(claim, figures=figures))


def _golub(options: Options) -> Iterator[Measurement]:
    cohorts, out = options.data / "cohorts", options.scratch / "golub"

    def check() -> Verdict:
        checked = options.scratch / "golub-validation"
        cohort = cohorts / "golub_independent.csv.gz"
        python_process("-m", "genesift", "validate", out, cohort, "--out", checked, "--overwrite")
        found, [model] = read_summary(out)["panel"], read_summary(checked)["models"].values()
        figures = {"size": found["size"], "J": found["estimate"], "right of 34": model["correct"]}
        return Verdict(require(model["correct"] >= 31, "31 of 34 are right"), figures=figures)

    command = ["panel", cohorts / "golub_train.csv.gz", "--device", options.device]
    yield measure_command("golub_train", command, out, check)


def _tissues(options: Options) -> Iterator[Measurement]:
    out = options.scratch / "tissues-panel"

    def check() -> Verdict:
        summary = read_summary(out)
        found, degree = summary["panel"], summary["baselines"]["degree"]["youden"]
        figures = {"size": found["size"], "J": found["estimate"]}
        return Verdict(require(found["interval"][0] > degree, "it beats degree"), figures=figures)

    command = [
        "panel",
        table_file(options, load_table(options, "genes")),
        "--device",
        options.device,
    ]
    yield measure_command("normal tissues", command, out, check)
