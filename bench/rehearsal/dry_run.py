"""A stand-in card that notes what the product asks of it, and skips the heavy arithmetic.

Binning and ranking are computed, since their results steer what follows. Networks are not: each
call of a program is noted and answered with noise. Nothing above CuPy, JAX, the kernels' launch
and the cache of programs is replaced.
"""

import sys
from collections.abc import Callable, Hashable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import Any
from unittest.mock import patch

import jax
import numpy as np

from bench.rehearsal.h100 import MEMORY_BYTES
from genesift.execution import jobs
from genesift.execution.runner import InProcess, Job
from genesift.models.neural import programs
from genesift_kernels.columns import resident
from genesift_kernels.mutual_info import cpu, gpu


@dataclass
class Program:
    """One program that would be compiled."""

    function: Callable[..., Any]
    calls: list[Any] = field(default_factory=list)
    """The arguments of each call; only the small ones keep their values."""
    results: Any = None
    """Their shapes and dtypes."""

    def __call__(self, *arguments: Any) -> Any:
        self.calls.append(jax.tree.map(lambda a: a if a.size < 100 else _outline(a), arguments))
        if self.results is None:
            self.results = jax.eval_shape(self.function, *arguments)
        (*state, scores), structure = jax.tree.flatten(self.results)
        noise = np.random.default_rng(len(self.calls)).random(scores.shape, np.float32)
        zeros = (np.broadcast_to(np.zeros((), part.dtype), part.shape) for part in state)
        return jax.tree.unflatten(structure, [*zeros, noise])


@dataclass
class Record:
    """What the card was asked to do."""

    programs: dict[Hashable, Program] = field(default_factory=dict)
    uploads: list[int] = field(default_factory=list)
    """The bytes of each transfer from the host, by CuPy or by JAX."""
    stages: list[Sequence[Job]] = field(default_factory=list)
    """Each set of jobs that could be shared out among workers."""


@contextmanager
def dry_run() -> Iterator[Record]:
    """Within this, device "gpu" is the stand-in. It needs g++, and a clone's `tests/emulation`."""
    sys.path.append(str(Path(__file__).parents[2] / "tests"))
    cupy, arrays = import_module("emulation.cupy"), import_module("emulation.arrays")
    record, cpus, run_jobs = Record(), jax.devices("cpu"), InProcess.run

    def program(function: Callable[..., Any], settings: Hashable, signature: Hashable) -> Program:
        new = Program(partial(function, settings))
        return record.programs.setdefault((function, settings, signature), new)

    def send(leaf: Any) -> Any:
        if isinstance(leaf, jax.ShapeDtypeStruct):
            return leaf
        record.uploads.append((leaf := np.asarray(leaf)).nbytes)
        return leaf.astype(jax.dtypes.canonicalize_dtype(leaf.dtype), copy=False)

    def run(runner: InProcess, todo: Sequence[Job], waiting: Callable[[], None]) -> Any:
        record.stages.append(todo)
        return run_jobs(runner, todo, waiting)

    with _replaced(
        _as_cupy(cupy),
        patch.object(arrays, "note_upload", record.uploads.append),
        patch.object(cupy.cuda.runtime, "memGetInfo", lambda: (MEMORY_BYTES, MEMORY_BYTES)),
        # Emulating these kernels would take hours, and their twins give the same integers.
        patch.multiple(gpu, information=_on_host(cpu.information), pick=_on_host(cpu.pick)),
        patch.object(jax, "local_devices", lambda backend=None: cpus),
        patch.object(jax, "device_put", lambda tree, device: jax.tree.map(send, tree)),
        patch.object(jax.numpy, "from_dlpack", _outline),
        patch.object(programs, "_program", program),
        patch.object(InProcess, "run", run),
        patch.object(jobs, "score", _on_empty_blocks(jobs.score, cupy)),
        patch.object(jobs, "fit", _on_empty_blocks(jobs.fit, cupy)),
    ):
        yield record


def _on_host(twin: Callable[..., None]) -> Callable[..., None]:
    return lambda *arguments: twin(*jax.tree.map(lambda a: getattr(a, "_host", a), arguments))


def _outline(array: Any) -> jax.ShapeDtypeStruct:
    return jax.ShapeDtypeStruct(array.shape, array.dtype)


def _on_empty_blocks(job: Callable[..., Any], cupy: Any) -> Callable[..., Any]:
    """The job, with its dense blocks left as zeros, so that no pass over one need be made."""

    def from_one_row(reduction: Callable[..., Any]) -> Callable[..., Any]:
        return lambda block, axis: reduction(block[:1], axis=axis)

    def unchanged(block: Any, other: Any = None) -> Any:
        return block

    def call(*arguments: Any) -> Any:
        with _replaced(
            patch.object(resident, "launch", lambda *_: None),
            patch.object(cupy, "arcsinh", unchanged),
            patch.object(cupy, "count_nonzero", from_one_row(cupy.count_nonzero)),
            patch.object(cupy.ndarray, "min", from_one_row(cupy.ndarray.min)),
            patch.object(cupy.ndarray, "max", from_one_row(cupy.ndarray.max)),
            patch.multiple(cupy.ndarray, __isub__=unchanged, __imul__=unchanged),
        ):
            return job(*arguments)

    return call


@contextmanager
def _as_cupy(stand_in: Any) -> Iterator[None]:
    sys.modules["cupy"] = stand_in
    try:
        yield
    finally:
        del sys.modules["cupy"]


@contextmanager
def _replaced(*patches: Any) -> Iterator[None]:
    with ExitStack() as stack:
        for one in patches:
            stack.enter_context(one)
        yield
