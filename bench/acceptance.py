"""A GPU's first run: the parity tests and the timings that have targets, in parts of 8 minutes.

On a CPU it is a trial: the same tests under emulation, and the same cases on small inputs.
"""

import subprocess
import sys
import time
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

from bench import card_cases
from bench.harness import Case, Measurement, Options
from bench.stages import classifiers, networks, ranking, scores
from bench.suite import Suite

SECONDS = 440
"""For each part. Describing the machine, before the first, takes some more."""
PARITY_TESTS = (
    "kernels",
    "features/test_enrichment.py",
    "studies/test_heatmaps.py",
    "ranking",
    "models",
)
"""These need only the numeric libraries."""


class Target(NamedTuple):
    """A case, and the time that an H100 should take for it."""

    benchmark: str
    case: Case
    seconds: float | None = None
    ratios: tuple[tuple[str, float], ...] = ()
    """How many times as fast as each peer it should be."""

    def judge(self, measurement: Measurement) -> str:
        taken, peers = measurement.seconds, measurement.verdict.peers
        claims = {f"{self.seconds:g} s": "met" if taken <= self.seconds else "missed"}
        for peer, ratio in self.ratios:
            outcome = "met" if peers.get(peer, 0) >= ratio * taken else "missed"
            claims[f"{ratio:g}× {peer}"] = outcome if peer in peers else "not installed"
        return f"- {measurement.case}: " + "; ".join(map(": ".join, claims.items()))


PARTS: dict[str, Sequence[Target]] = {
    "parity": (),
    "study": [Target("studies", card_cases.whole_study, 30)],
    "kernels": [
        Target("scores", scores.on_the_device, 0.02),
        Target("ranking", partial(ranking.in_python, "genes"), 0.3, (("fast-select", 10),)),
        Target("ranking", card_cases.forward_selection, 0.2),
    ],
    "grid": [Target("networks", networks.every_tenth_size, 90, (("plain Flax", 20),))],
    "classifiers": [
        Target("classifiers", partial(classifiers.against_loop, model, "genes"))
        for model in classifiers.N_SIZES
    ],
}
"""The most telling come first."""


def accept(options: Options, out: Path, parts: Sequence[str] = ()) -> int:
    """Run these parts, or all, and give the exit status. A failure stops nothing else."""
    suite, remarks = Suite(options, out), []
    for part in parts or PARTS:
        deadline = time.monotonic() + SECONDS
        if part == "parity" and (cause := _parity_failure(options, SECONDS)):
            suite.fail(part, "pytest", cause)
        elif part == "parity":
            remarks.append("- The parity tests passed.")
        for target in PARTS[part]:
            found = suite.run(target.benchmark, target.case, max(0, deadline - time.monotonic()))
            if target.seconds and options.device == "gpu":
                remarks += map(target.judge, found)
    heading = "For an H100:" if options.device == "gpu" else "A trial with no card:"
    return suite.finish(heading, "", *remarks, "")


def _parity_failure(options: Options, timeout: float) -> str | None:
    choice = ["-m", "gpu"] if options.device == "gpu" else ["-k", "emulated"]
    paths = [f"tests/{path}" for path in PARITY_TESTS]
    command = [sys.executable, "-m", "pytest", "-q", "-rs", *choice, *paths]
    try:
        tests = subprocess.run(
            command, cwd=Path(__file__).parents[1], stdout=sys.stderr, timeout=timeout
        )
    except subprocess.TimeoutExpired:
        return f"stopped after {timeout:.0f} s"
    return f"pytest ended with status {tests.returncode}" if tests.returncode else None
