"""A GPU's first run: the parity tests, then the three timings that have targets, in 8 minutes.

On a CPU it is a rehearsal: the same tests under emulation, and the same cases on small inputs.
"""

import subprocess
import sys
import time
from functools import partial
from pathlib import Path
from typing import NamedTuple

from bench.harness import Case, Measurement, Options
from bench.stages import networks, ranking, scores
from bench.suite import Suite

SECONDS = 470
PARITY_TESTS = (
    "kernels",
    "features/test_enrichment.py",
    "studies/test_heatmaps.py",
    "ranking",
    "models",
)
"""These need only the numeric libraries."""


class Target(NamedTuple):
    benchmark: str
    case: Case
    seconds: float
    ratios: dict[str, float]

    def judge(self, measurement: Measurement) -> str:
        taken, peers = measurement.seconds, measurement.verdict.peers
        claims = {f"{self.seconds:g} s": "met" if taken <= self.seconds else "missed"}
        for peer, ratio in self.ratios.items():
            outcome = "met" if peers.get(peer, 0) >= ratio * taken else "missed"
            claims[f"{ratio:g}× {peer}"] = outcome if peer in peers else "not installed"
        return f"- {measurement.case}: " + "; ".join(map(": ".join, claims.items()))


TARGETS = (
    Target("scores", scores.on_the_device, 0.02, {}),
    Target("ranking", partial(ranking.in_python, "genes"), 0.3, {"fast-select": 10}),
    Target("networks", networks.every_tenth_size, 180, {"plain Flax": 20}),
)


def accept(options: Options, out: Path) -> int:
    deadline = time.monotonic() + SECONDS
    suite = Suite(options, out)
    if cause := _parity_failure(options, deadline - time.monotonic()):
        suite.fail("parity", "pytest", cause)
        return suite.finish()
    remarks = []
    for target in TARGETS:
        found = suite.run(target.benchmark, target.case, max(0, deadline - time.monotonic()))
        remarks += map(target.judge, found)
    if options.device == "cpu":
        return suite.finish("A rehearsal: the parity tests passed under emulation.")
    return suite.finish("The parity tests passed. The targets, for an H100:", "", *remarks, "")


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
