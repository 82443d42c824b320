"""Jobs, and running them in this process. `cluster` runs the same jobs on dask."""

from collections.abc import Callable, Generator, Hashable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol
from weakref import WeakKeyDictionary

from genesift.background import as_finished
from genesift.device import (
    Device,
    DeviceChoice,
    raising_memory_error,
    release_card_memory,
    resolve_device,
)
from genesift.execution.problem import Arrays, Problem
from genesift.host import bounded
from genesift_kernels.memo import Memo

_memos: WeakKeyDictionary[Problem, Memo] = WeakKeyDictionary()
"""What a problem's jobs share in this process: its matrix on the card, and each fold's scaling."""


@dataclass(frozen=True, eq=False)
class Job:
    """One call that any process can make."""

    function: Callable[..., Arrays]
    """Called with the problem, the device and `arguments`."""
    arguments: tuple[Any, ...]
    key: str = ""
    """The name of its checkpoint."""
    cost: float = 1
    shape: Hashable = None
    """Jobs that have the same one reuse each other's compiled code."""
    device: Device = "cpu"
    """A machine runs one job on its card and one on its cores at the same time."""


class Done(NamedTuple):
    """A job's result, and where it was computed."""

    arrays: Arrays
    device: Device


def execute(job: Job, problem: Problem, choice: DeviceChoice) -> Done:
    """Run a job on this thread. If `choice` gives this machine no card, it runs on the cores."""
    device = resolve_device(choice if job.device == "gpu" else "cpu")
    # OpenMP's bound has to be set on each thread.
    with bounded(None), _memos.setdefault(problem, Memo()).opened(), raising_memory_error():
        arrays = job.function(problem, device, *job.arguments)
    release_card_memory(device)
    return Done(arrays, device)


class Queue:
    """The jobs of one device that wait for a worker."""

    def __init__(self, jobs: Sequence[Job], device: Device) -> None:
        self.jobs = sorted((job for job in jobs if job.device == device), key=lambda job: -job.cost)
        self._shapes: dict[Hashable, Hashable] = {}

    def take(self, worker: Hashable) -> Job:
        """The costliest job, if possible of the worker's last shape, or else of nobody's."""
        shapes, taken = self._shapes, set(self._shapes.values())
        own = (job for job in self.jobs if worker in shapes and job.shape == shapes[worker])
        new = (job for job in self.jobs if job.shape not in taken)
        job = next(own, None) or next(new, self.jobs[0])
        self.jobs.remove(job)
        shapes[worker] = job.shape
        return job


class Runner(Protocol):
    """What runs a problem's jobs."""

    @property
    def device(self) -> DeviceChoice:
        """The device that the user asked for."""

    def run(self, jobs: Sequence[Job], waiting: Callable[[], None]) -> Generator[tuple[Job, Done]]:
        """Each job with its result, as they finish. Closing the generator cancels the rest.

        `waiting` is called about once a second while no job finishes.
        """


@dataclass(frozen=True)
class InProcess:
    """Runs jobs in order: those of the card on one thread, and those of the cores on another."""

    problem: Problem
    device: DeviceChoice

    def run(self, jobs: Sequence[Job], waiting: Callable[[], None]) -> Generator[tuple[Job, Done]]:
        def call(job: Job) -> Callable[[], tuple[Job, Done]]:
            return lambda: (job, execute(job, self.problem, self.device))

        return as_finished(((job.device, call(job)) for job in jobs), waiting)
