"""Running a sweep's jobs on dask.distributed."""

import logging
import os
import pickle
import threading
import uuid
from collections.abc import Hashable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from importlib.util import find_spec
from typing import Any

import dask
import numba
from dask.system import CPU_COUNT
from distributed import (
    Client,
    KilledWorker,
    LocalCluster,
    Nanny,
    Scheduler,
    SchedulerPlugin,
    SpecCluster,
    WorkerPlugin,
    get_worker,
    wait,
)
from threadpoolctl import threadpool_limits

from genesift.device import DeviceChoice, namespace, resolve_device
from genesift.errors import InputError
from genesift.sweep.problem import Problem
from genesift.sweep.runner import Done, Job, execute

log = logging.getLogger(__name__)

_PARCEL_BYTES = 2**28
"""dask cannot send a message of 2 GB, so a large problem travels in parts."""
_ONE_JOB_AT_A_TIME = threading.Lock()


class _Parcel(WorkerPlugin):
    """Part of a pickled problem. Unlike scattered data, a plugin reaches every worker exactly
    once, is never evicted, and also reaches workers that join or restart later."""

    def __init__(self, content: bytes) -> None:
        self.content = content
        self.problem: Problem | None = None


class _Courier(SchedulerPlugin):
    """Takes the parcels back when their driver is killed."""

    def __init__(self, name: str, client: str, parcels: list[str]) -> None:
        self.name, self.client, self.parcels = name, client, parcels

    def remove_client(self, scheduler: Scheduler, client: str) -> None:
        if client == self.client:
            scheduler.remove_plugin(self.name)
            for name in scheduler.worker_plugins.keys() & self.parcels:
                scheduler.loop.add_callback(scheduler.unregister_worker_plugin, None, name)


def _work(job: Job, parcels: list[str], device: DeviceChoice) -> Done | Exception:
    """Run one job on all the cores that the worker was given, and no more."""
    worker = get_worker()
    cores = worker.state.nthreads
    with _ONE_JOB_AT_A_TIME:
        parts: list[Any] = [worker.plugins[name] for name in parcels]
        if parts[0].problem is None:
            parts[0].problem = pickle.loads(b"".join(vars(part).pop("content") for part in parts))
        os.environ.setdefault("PJRT_NPROC", str(cores))  # JAX reads it when it starts
        numba.set_num_threads(min(cores, numba.config.NUMBA_NUM_THREADS))  # type: ignore[attr-defined]
        try:
            if resolve_device(device) == "gpu":
                import jax

                # dask-cuda shows each worker every card, its own first.
                jax.config.update("jax_cuda_visible_devices", "0")
            with threadpool_limits(cores):
                return execute(job, parts[0].problem, device)
        except (InputError, MemoryError) as error:
            return error  # raising it here would print a traceback in the worker's log


@dataclass(frozen=True)
class OnCluster:
    client: Client
    parcels: list[str]
    device: DeviceChoice

    def run(self, jobs: Sequence[Job]) -> Iterator[tuple[Job, Done]]:
        """Keep one job on each worker: the costliest, among those it has compiled for if any."""
        waiting = sorted(jobs, key=lambda job: -job.cost)
        running: dict[Any, tuple[Job, str]] = {}
        compiled: dict[str, Hashable] = {}
        try:
            finished: list[tuple[Job, Done]] = []
            while waiting or running:
                busy = {worker for _, worker in running.values()}
                for worker in sorted(self.client.nthreads().keys() - busy)[: len(waiting)]:
                    job = _next_job(waiting, compiled, worker)
                    waiting.remove(job)
                    compiled[worker] = job.shape
                    running[self._submit(job, worker)] = job, worker
                # Only now, so that the workers are busy while the checkpoints are written.
                yield from finished
                finished = [(running.pop(f)[0], _outcome(f)) for f in self._finished(list(running))]
            yield from finished
        finally:
            for future in running:
                future.release()

    def _submit(self, job: Job, worker: str) -> Any:
        arguments = job, self.parcels, self.device
        placing = {"workers": [worker], "allow_other_workers": True}
        return self.client.submit(_work, *arguments, key=f"genesift-{uuid.uuid4().hex}", **placing)

    def _finished(self, futures: list[Any]) -> list[Any]:
        """Wait a moment at most, so that a worker that joins soon gets a job."""
        if not futures:
            log.info("waiting for a worker to join %s", self.client.scheduler.address)
            self.client.wait_for_workers(1)
        with self.client.as_current(), suppress(TimeoutError):
            wait(futures, timeout=1, return_when="FIRST_COMPLETED")
        return [future for future in futures if future.done()]


def _next_job(waiting: list[Job], compiled: dict[str, Hashable], worker: str) -> Job:
    taken = set(compiled.values())
    own = (job for job in waiting if worker in compiled and job.shape == compiled[worker])
    return next(own, None) or next((job for job in waiting if job.shape not in taken), waiting[0])


def _outcome(future: Any) -> Done:
    if future.cancelled():
        raise ConnectionError("the scheduler dropped the sweep; run it again to resume")
    try:
        outcome = future.result()
    except KilledWorker:
        raise MemoryError("A task killed every worker that it ran on; give them more.") from None
    if isinstance(outcome, Exception):
        raise outcome
    return outcome


@contextmanager
def on_cluster(client: Client, problem: Problem, device: DeviceChoice) -> Iterator[OnCluster]:
    """Send the problem to every worker, and free their memory afterwards."""
    content = pickle.dumps(problem, protocol=5)
    starts = range(0, len(content), _PARCEL_BYTES)
    name = f"genesift-{uuid.uuid4().hex}"
    parcels = [f"{name}-{start}" for start in starts]
    client.register_plugin(_Courier(name, client.id, parcels))
    try:
        for parcel, start in zip(parcels, starts, strict=True):
            client.register_plugin(_Parcel(content[start : start + _PARCEL_BYTES]), name=parcel)
        del content
        yield OnCluster(client, parcels, device)
    finally:
        with suppress(OSError, ValueError):  # the scheduler is gone, or a parcel was never sent
            if client.status == "running":
                client.unregister_scheduler_plugin(name)
                for parcel in parcels:
                    client.unregister_worker_plugin(parcel)


@contextmanager
def joined_client(address: str) -> Iterator[Client]:
    try:
        client = Client(address, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"cannot join the scheduler at {address}: {error}") from None
    with client:
        yield client


@contextmanager
def local_client(n_workers: int, device: DeviceChoice) -> Iterator[Client]:
    """A cluster on loopback whose workers share out the cores, and get one GPU each."""
    options = {
        "threads_per_worker": max(1, CPU_COUNT // n_workers),
        "memory_limit": 0,
        "host": "127.0.0.1",
        "dashboard_address": None,
        "scheduler_kwargs": {"dashboard": False, "dashboard_address": "127.0.0.1:0"},
        # Ctrl-C reaches the whole process group, but is the driver's to handle.
        "preload": ["import signal; signal.signal(signal.SIGINT, signal.SIG_IGN)"],
        "silence_logs": logging.CRITICAL,
    }
    quiet = {
        # dask's default makes malloc return every large array to the system at once.
        "distributed.nanny.pre-spawn-environ.MALLOC_TRIM_THRESHOLD_": None,
        # Kernels hold the interpreter for seconds, which must not count as a dead worker.
        "distributed.scheduler.worker-ttl": None,
        "distributed.worker.profile.enabled": False,
    }
    with dask.config.set(quiet):
        if resolve_device(device) == "cpu":
            cluster = LocalCluster(n_workers=n_workers, **options)
        else:
            cluster = _gpu_cluster(n_workers, options)
        with cluster, Client(cluster, set_as_default=False) as client:
            try:
                yield client
            finally:
                # Workers hold nothing worth keeping, and would finish their job before closing.
                for nanny in cluster.workers.values():
                    cluster.sync(_stop, nanny)


async def _stop(nanny: Nanny) -> None:
    await nanny.close(timeout=0.1)


def _gpu_cluster(n_workers: int, options: dict[str, Any]) -> SpecCluster:
    n_cards = namespace("gpu").cuda.runtime.getDeviceCount()
    if n_workers > n_cards:
        raise InputError(f"{n_workers} workers need one GPU each, but there are {n_cards}")
    if find_spec("dask_cuda"):
        from dask_cuda import LocalCUDACluster

        return LocalCUDACluster(n_workers=n_workers, **options)
    cluster = LocalCluster(n_workers=0, **options)
    visible = os.environ.get("CUDA_VISIBLE_DEVICES")
    cards = visible.split(",") if visible else list(map(str, range(n_cards)))
    for card in cards[:n_workers]:
        pinned = {**cluster.new_spec["options"], "env": {"CUDA_VISIBLE_DEVICES": card}}
        cluster.worker_spec[card] = {**cluster.new_spec, "options": pinned}
    cluster.scale(n_workers)
    return cluster
