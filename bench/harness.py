"""What the benchmarks share: options, timing, running peers, and the row that each reports."""

import shutil
import subprocess
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from genesift.device import Device

PEER_TIMEOUT = 300


@dataclass(frozen=True)
class Options:
    data: Path | None
    """Real data, in `genes/`, `tables/` and `expression/`. Without it, inputs are generated."""
    scratch: Path
    """Folder for inputs that are worth keeping between benchmarks."""
    device: Device
    quick: bool
    """Small inputs, to see in seconds that a benchmark works."""


@dataclass(frozen=True)
class Measurement:
    case: str
    seconds: float | None = None
    """Warm time."""
    first_call: float | None = None
    peers: dict[str, float] = field(default_factory=dict)
    """Each installed peer's seconds for the same job."""
    figures: dict[str, float] = field(default_factory=dict)
    """Anything else measured: quality, counts, peak memory."""
    note: str = ""
    """Must say so when a time was taken on a sample and scaled."""


def timed(job: Callable[[], Any]) -> tuple[float, Any]:
    start = time.perf_counter()
    result = job()
    return time.perf_counter() - start, result


def first_and_warm(job: Callable[[], Any], repeats: int = 2) -> tuple[float, float, Any]:
    """The first call's seconds, the best of the later calls', and the result."""
    first, result = timed(job)
    return first, min(timed(job)[0] for _ in range(repeats)), result


# A small launcher measures the peak, since a child's peak starts from its parent's size.
_LAUNCHER = """
import resource, subprocess, sys, time
start = time.perf_counter()
status = subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL).returncode
print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
sys.exit(status)
"""


def python_process(*arguments: object) -> tuple[float, float]:
    """Seconds and peak GB of a whole Python process, such as `"-m", "genesift", "rank", ...`."""
    command = [sys.executable, "-c", _LAUNCHER, sys.executable, *map(str, arguments)]
    report = subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True)
    seconds, kibibytes = report.stdout.split()
    return float(seconds), int(kibibytes) * 1024 / 1e9


def has_r(package: str = "stats") -> bool:
    if shutil.which("Rscript") is None:
        return False
    probe = subprocess.run(["Rscript", "-e", f"library({package})"], capture_output=True)
    return probe.returncode == 0


def run_r(script: str, *arguments: object) -> str:
    """What an R script prints. Scripts time themselves, so that R's start-up is left out."""
    command = ["Rscript", "-e", script, *map(str, arguments)]
    return subprocess.run(
        command, stdout=subprocess.PIPE, text=True, check=True, timeout=PEER_TIMEOUT
    ).stdout
