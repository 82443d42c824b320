"""Running a sweep's jobs on dask.distributed."""

import pickle
import threading
import uuid
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import Any

from distributed import (
    Client,
    KilledWorker,
    Scheduler,
    SchedulerPlugin,
    WorkerPlugin,
    get_worker,
    wait,
)
from threadpoolctl import threadpool_limits

from genesift.device import DeviceChoice, resolve_device
from genesift.errors import InputError
from genesift.execution.problem import Problem
from genesift.execution.runner import Done, Job, Queue, execute
from genesift.host import bounded, bounded_from_start
from genesift.notices import Notices
from genesift.options.sweep import OnDevice

log = Notices(__name__)

_CHUNK_BYTES = 2**28
"""dask cannot send a message of 2 GB, so a large problem is sent in chunks."""
_UNPICKLING, _CARD, _CORES = threading.Lock(), threading.Lock(), threading.Lock()


class _ProblemChunk(WorkerPlugin):
    """Part of a pickled problem. Unlike scattered data, a plugin reaches every worker exactly
    once, is never evicted, and also reaches workers that join or restart later."""

    def __init__(self, content: bytes) -> None:
        self.content = content
        self.problem: Problem | None = None


class _ChunkCleanup(SchedulerPlugin):
    """Removes a client's chunks from the workers if it disconnects, as when it is killed."""

    def __init__(self, name: str, client: str, chunks: list[str]) -> None:
        self.name, self.client, self.chunks = name, client, chunks

    def remove_client(self, scheduler: Scheduler, client: str) -> None:
        if client == self.client:
            scheduler.remove_plugin(self.name)
            for name in scheduler.worker_plugins.keys() & self.chunks:
                scheduler.loop.add_callback(scheduler.unregister_worker_plugin, None, name)


def _work(
    job: Job, chunks: list[str], device: DeviceChoice, threads: int | None
) -> Done | Exception:
    """Run one job on the cores that the worker was given, or on `threads` if those are fewer."""
    worker = get_worker()
    cores = min(worker.state.nthreads, threads or worker.state.nthreads)
    with _UNPICKLING:
        parts: list[Any] = [worker.plugins[name] for name in chunks]
        if parts[0].problem is None:
            parts[0].problem = pickle.loads(b"".join(vars(part).pop("content") for part in parts))
    try:
        if resolve_device(device) == job.device == "gpu":
            import jax

            # dask-cuda shows each worker every card, its own first.
            jax.config.update("jax_cuda_visible_devices", "0")
            with _CARD, bounded(cores):
                return execute(job, parts[0].problem, device)
        # dask starts BLAS on one thread, so it is raised first.
        with _CORES, threadpool_limits(cores), bounded(cores), bounded_from_start():
            return execute(job, parts[0].problem, device)
    except (InputError, MemoryError) as error:
        return error  # raising it here would print a traceback in the worker's log


@dataclass(frozen=True)
class OnCluster:
    """Runs jobs on a client's workers, which hold the problem as the plugins named in `chunks`."""

    client: Client
    chunks: list[str]
    where: OnDevice

    @property
    def device(self) -> DeviceChoice:
        return self.where.device

    def run(self, jobs: Sequence[Job], waiting: Callable[[], None]) -> Generator[tuple[Job, Done]]:
        """Keep one job on each worker's cores, and one on its card."""
        queues = {device: Queue(jobs, device) for device in {job.device for job in jobs}}
        running: dict[Any, tuple[Job, str]] = {}
        try:
            finished: list[tuple[Job, Done]] = []
            while running or any(queue.jobs for queue in queues.values()):
                workers = self.client.nthreads().keys()
                for device, queue in queues.items():
                    busy = {worker for job, worker in running.values() if job.device == device}
                    for worker in sorted(workers - busy)[: len(queue.jobs)]:
                        job = queue.take(worker)
                        running[self._submit(job, worker)] = job, worker
                # Only now, so that the workers are busy while the checkpoints are written.
                yield from finished
                finished = [(running.pop(f)[0], _outcome(f)) for f in self._finished(list(running))]
                if not finished:
                    waiting()
            yield from finished
        finally:
            for future in running:
                future.release()

    def _submit(self, job: Job, worker: str) -> Any:
        arguments = job, self.chunks, self.where.device, self.where.threads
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
def on_cluster(client: Client, problem: Problem, where: OnDevice) -> Iterator[OnCluster]:
    """Send the problem to every worker, and free their memory afterwards."""
    content = pickle.dumps(problem, protocol=5)
    starts = range(0, len(content), _CHUNK_BYTES)
    name = f"genesift-{uuid.uuid4().hex}"
    chunks = [f"{name}-{start}" for start in starts]
    client.register_plugin(_ChunkCleanup(name, client.id, chunks))
    try:
        for chunk, start in zip(chunks, starts, strict=True):
            client.register_plugin(_ProblemChunk(content[start : start + _CHUNK_BYTES]), name=chunk)
        del content
        yield OnCluster(client, chunks, where)
    finally:
        with suppress(OSError, ValueError):  # the scheduler is gone, or a chunk was never sent
            if client.status == "running":
                client.unregister_scheduler_plugin(name)
                for chunk in chunks:
                    client.unregister_worker_plugin(chunk)
