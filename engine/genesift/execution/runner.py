"""Jobs, and running them in this process. `cluster` runs the same jobs on dask."""

from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol

from genesift.device import Device, DeviceChoice, namespace, resolve_device
from genesift.execution.problem import Arrays, Problem


@dataclass(frozen=True, eq=False)
class Job:
    function: Callable[..., Arrays]
    """Called with the problem, the device and `arguments`."""
    arguments: tuple[Any, ...]
    key: str = ""
    """The name of its checkpoint."""
    cost: float = 1
    shape: Hashable = None
    """Jobs that have the same one reuse each other's compiled code."""


class Done(NamedTuple):
    arrays: Arrays
    device: Device


def execute(job: Job, problem: Problem, choice: DeviceChoice) -> Done:
    device = resolve_device(choice)
    arrays = job.function(problem, device, *job.arguments)
    if device == "gpu":
        # CuPy's pool would otherwise keep memory that JAX needs for the next job.
        namespace(device).get_default_memory_pool().free_all_blocks()
    return Done(arrays, device)


class Runner(Protocol):
    def run(self, jobs: Sequence[Job]) -> Iterator[tuple[Job, Done]]:
        """Each job with its result, as they finish."""


@dataclass(frozen=True)
class InProcess:
    problem: Problem
    device: DeviceChoice

    def run(self, jobs: Sequence[Job]) -> Iterator[tuple[Job, Done]]:
        return ((job, execute(job, self.problem, self.device)) for job in jobs)
