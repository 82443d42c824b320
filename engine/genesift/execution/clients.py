"""Joining a dask cluster, or starting one on this machine."""

import asyncio
import logging
import os
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import find_spec
from threading import Lock
from typing import Any

import dask
from distributed import Client, LocalCluster, Nanny, SpecCluster, Status
from distributed.comm import get_address_host_port

from genesift.device import DeviceChoice, namespace, resolve_device
from genesift.errors import InputError
from genesift.execution.security import LocalSecurity
from genesift.host import kept_environment
from genesift_kernels.threads import thread_count

_ONE_STARTS = Lock()
_CLOSE_HTTP = "def dask_setup(server): server.http_server.stop()"
"""dask serves HTTP even without a dashboard, and asks for no credentials there."""


@contextmanager
def joined_client(given: object) -> Iterator[Client]:
    """The caller's own client, or one that is connected to this address for the while."""
    if isinstance(given, Client) and given.status == "running":
        yield given
        return
    if not isinstance(given, str):
        raise InputError(f"client must be a running dask Client or an address, not {given!r}")
    try:
        # A client that fails to start on a malformed address holds up the exit for a minute.
        get_address_host_port(given)
    except ValueError:
        raise InputError(f"{given!r} is not a scheduler's address, tcp://HOST:PORT") from None
    try:
        client = Client(given, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"cannot join the scheduler at {given}: {error}") from None
    with client:
        yield client


@contextmanager
def local_client(n_workers: int, device: DeviceChoice) -> Iterator[Client]:
    """A cluster on loopback whose workers share out the cores, and get one GPU each.

    Other users of the machine reach loopback too, so it takes only TLS connections, with a key
    that is made for this cluster.
    """
    options = {
        "threads_per_worker": max(1, thread_count() // n_workers),
        "memory_limit": 0,
        "host": "127.0.0.1",
        "protocol": "tls",
        "security": LocalSecurity.temporary(),
        "dashboard_address": None,
        "scheduler_kwargs": {
            "dashboard": False,
            "dashboard_address": "127.0.0.1:0",
            "preload": [_CLOSE_HTTP],
        },
        # Ctrl-C reaches the whole process group, but is the driver's to handle.
        "preload": ["import signal; signal.signal(signal.SIGINT, signal.SIG_IGN)", _CLOSE_HTTP],
        "silence_logs": logging.CRITICAL,
    }
    settings: dict[str, Any] = {
        # Nothing is served in the moment before the HTTP ports close.
        "distributed.scheduler.http.routes": [],
        "distributed.worker.http.routes": [],
        # dask's default makes malloc return every large array to the system at once.
        "distributed.nanny.pre-spawn-environ.MALLOC_TRIM_THRESHOLD_": None,
        # Kernels hold the interpreter for seconds, which must not count as a dead worker.
        "distributed.scheduler.worker-ttl": None,
        "distributed.worker.profile.enabled": False,
    }
    start = _gpu_cluster if resolve_device(device) == "gpu" else LocalCluster
    # dask passes these to its workers by changing the environment of this process.
    passed_on = "PYTHONHASHSEED", *dask.config.get("distributed.nanny.pre-spawn-environ")
    with _ONE_STARTS, dask.config.set(settings), kept_environment(*passed_on):
        cluster = start(n_workers=n_workers, **options)
    with cluster, Client(cluster, set_as_default=False) as client:
        try:
            yield client
        finally:
            for nanny in list(cluster.workers.values()):
                cluster.sync(_stop, nanny)


async def _stop(nanny: Nanny) -> None:
    """Close a worker at once: it holds nothing worth keeping, and would first finish its job."""
    # A short timeout would also kill it. But a process can be slow to die, above all with a CUDA
    # context, and a nanny whose timeout passes stays half closed, which hangs the cluster's exit.
    closing = asyncio.create_task(nanny.close(timeout=600))
    while not (await asyncio.wait([closing], timeout=0.1))[0]:
        worker = nanny.process
        if worker and worker.process and worker.status == Status.stopping:
            worker.process.kill()  # its future never ends if the process has just gone
    await closing


def _gpu_cluster(n_workers: int, **options: Any) -> SpecCluster:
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
    cluster.sync(asyncio.wait_for, cluster, None)  # Awaiting a cluster starts its workers.
    return cluster
