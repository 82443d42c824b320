"""Whole commands against those of the release that `--baseline` names, with caches of their own."""

import os
import sys
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from tempfile import mkdtemp

from bench.harness import Case, Measurement, Options, Verdict, require
from bench.processes import python_process
from genesift.results.summary import read_summary

_SAME_J = 0.01


def cases(options: Options) -> list[Case]:
    if options.baseline is None:
        return []
    # The demo comes first, while the caches are empty, and leaves the kernels compiled.
    found = [partial(_race, "demo, with empty caches", ["demo"], 1, None)]
    if options.data:
        sweep = ["sweep", options.data / "tables" / "lymphoma.csv.gz", "--model=lstm"]
        study = ["run", "normal-tissues", "--data", options.data / "genes"]
        found.append(partial(_race, "an LSTM sweep of lymphoma, second run", sweep, 2, None))
        found.append(partial(_race, "normal-tissues", study, 1, _SAME_J))
    return found


def _race(
    case: str, arguments: list[object], n_runs: int, most_loss: float | None, options: Options
) -> Iterator[Measurement]:
    def run(side: str, python: object) -> tuple[float, float, float]:
        """The last run's seconds, peak GB and highest J."""
        left_out = "JAX_ENABLE_COMPILATION_CACHE", *["PYTHONPATH"] * (side == "baseline")
        env = {name: value for name, value in os.environ.items() if name not in left_out}
        env |= dict.fromkeys(["XDG_CACHE_HOME", "NUMBA_CACHE_DIR"], str(options.scratch / side))
        for _ in range(n_runs):
            out = Path(mkdtemp(dir=options.scratch), "results")
            command = "-m", "genesift", *arguments, "--device", options.device, "--out", out
            seconds, peak = python_process(*command, python=python, env=env)
        return seconds, peak, max(model["youden"] for model in read_summary(out)["models"].values())

    seconds, peak, ours = run("current", sys.executable)
    before, _, theirs = run("baseline", options.baseline)
    claim = require(ours > 0, "the classes are told apart")
    if most_loss is not None:
        claim = require(ours >= theirs - most_loss, f"J is within {most_loss} of the baseline's")
    figures = {"peak J": ours, "the baseline's": theirs}
    verdict = Verdict(claim, peers={"the baseline": before}, figures=figures)
    yield Measurement(case, verdict, "command", seconds, peak_gb=peak)
