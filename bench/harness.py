"""Measuring one job: its first call, a check of the result, and only then its warm time."""

import resource
import shutil
import sys
import time
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

from bench.card_use import busy_share, sampling
from bench.processes import python_process
from genesift.device import Device
from genesift_kernels.device import gpu_available

_WARM_SECONDS = 3
"""Short jobs are repeated for about this long."""
_MOST_REPEATS = 5


@dataclass(frozen=True)
class Options:
    data: Path | None
    """Real data, in `genes/`, `tables/` and `expression/`. Without it, inputs are generated."""
    scratch: Path
    """A folder that lasts for the run, in which cases share their inputs."""
    device: Device
    quick: bool
    baseline: Path | None = None
    """The Python of an environment with an earlier release."""


@dataclass(frozen=True)
class Work:
    """The least that a job must move or compute."""

    bytes: float = 0
    flops: float = 0
    popcounts: float = 0
    """Of 64-bit words."""
    device: Device = "cpu"


@dataclass(frozen=True)
class Verdict:
    """What checking a result found. A wrong result raises instead."""

    checked: str
    work: Sequence[Work] = ()
    peers: dict[str, float] = field(default_factory=dict)
    """Each installed peer's seconds for the same job."""
    figures: dict[str, float] = field(default_factory=dict)
    note: str = ""
    """Must say so when a time was taken on a sample and scaled."""


@dataclass(frozen=True)
class Measurement:
    case: str
    verdict: Verdict
    interface: Literal["Python", "command"] = "Python"
    first_call: float | None = None
    warm: float | None = None
    peak_gb: float | None = None
    """Host memory of the whole process, with its libraries and inputs."""
    gpu_gb: float | None = None
    """What CuPy's pool holds after the first call, plus JAX's peak."""
    card_busy: float | None = None
    """The share of the warm calls, or else of the first, in which the card ran a kernel."""

    @property
    def seconds(self) -> float | None:
        """The time that peers and floors are held against."""
        return self.warm or self.first_call


Case = Callable[[Options], Iterable[Measurement]]
"""Runs in a fresh process, so it calls `measure` once at most, and before any other work."""


def require(holds: object, claim: str) -> str:
    if not holds:
        raise AssertionError(f"not true: {claim}")
    return claim


def timed(job: Callable[[], Any]) -> tuple[float, Any]:
    start = time.perf_counter()
    result = job()
    return time.perf_counter() - start, result


def best_time(job: Callable[[], Any], repeats: int = 3) -> float:
    return min(timed(job)[0] for _ in range(repeats))


def measure(
    case: str, job: Callable[[], Any], check: Callable[[Any], Verdict], *, once: bool = False
) -> Measurement:
    cold, busy = [], []
    with sampling(cold):
        first, result = timed(job)
    peaks = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e9, _gpu_gb()
    verdict = check(result)
    del result
    with sampling(busy):
        warm = None if once else _warm(lambda: timed(job)[0])
    return Measurement(
        case, verdict, "Python", first, warm, *peaks, busy_share(cold if once else busy)
    )


def measure_command(
    case: str,
    arguments: Sequence[object],
    out: Path | None,
    check: Callable[[], Verdict],
    *,
    once: bool = False,
) -> Measurement:
    """Time `genesift ARGUMENTS --out OUT` as a whole process, with nothing there to resume."""

    def run() -> tuple[float, float]:
        if out is not None and out.is_dir():
            shutil.rmtree(out)
        return python_process("-m", "genesift", *arguments, *(["--out", out] if out else []))

    first, peak = run()
    verdict = check()
    warm = None if once else _warm(lambda: run()[0])
    return Measurement(case, verdict, "command", first, warm, peak)


def _gpu_gb() -> float | None:
    if not gpu_available():
        return None
    held = sys.modules["cupy"].get_default_memory_pool().total_bytes()
    if jax := sys.modules.get("jax"):
        held += (jax.local_devices()[0].memory_stats() or {}).get("peak_bytes_in_use", 0)
    return held / 1e9


def _warm(seconds_of_a_run: Callable[[], float]) -> float:
    times = [seconds_of_a_run()]
    while len(times) < _MOST_REPEATS and sum(times) < _WARM_SECONDS:
        times.append(seconds_of_a_run())
    return min(times)
