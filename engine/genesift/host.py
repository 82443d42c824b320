"""Sharing a process with the program that calls us, and with its other calls to us.

Thread pools and warnings filters belong to the whole process. If each of two overlapping calls
saved and restored them, the second to end would put back the first one's changes for good. So
calls are counted, and the last to end restores what the first one found.
"""

import os
import sys
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import lru_cache, wraps
from threading import Lock
from typing import Any

from threadpoolctl import ThreadpoolController

from genesift.errors import InputError
from genesift.imports import imported
from genesift.options.base import Threads
from genesift.progress import tracking
from genesift_kernels.threads import at_most, thread_count

_lock = Lock()
_bounds: list[int] = []
_sizes_found: dict[str, int] = {}
_filters_found: list[list[Any]] = []


def entry_point[**Arguments, Result](
    function: Callable[Arguments, Result],
) -> Callable[Arguments, Result]:
    """Run a public function within its keyword `threads`, and track its keyword `progress`."""

    @wraps(function)
    def call(*arguments: Arguments.args, **keywords: Arguments.kwargs) -> Result:
        progress = keywords.get("progress")
        if not (progress is None or callable(progress)):
            raise InputError(f"progress must be a function or None, not {progress!r}")
        threads = Threads.of({"threads": keywords.get("threads")}).threads
        with kept_filters(), bounded(threads), tracking(progress) as report:
            if "progress" in keywords:
                keywords["progress"] = report
            return function(*arguments, **keywords)

    return call


@contextmanager
def bounded(threads: int | None) -> Iterator[None]:
    """Keep the kernels, OpenMP, BLAS and Arrow to this many threads, or to the usable cores."""
    with at_most(threads), shared_pools(thread_count()):
        # Unlike the others, OpenMP keeps a bound for each calling thread.
        openmp = _libraries(len(sys.modules)).select(user_api="openmp")
        sizes = [library["num_threads"] for library in openmp.info()]
        with openmp.limit(limits=min([thread_count(), *sizes])):
            yield


@contextmanager
def bounded_from_start() -> Iterator[None]:
    """Pass the present bound on to XLA and OpenMP, which read it once, when they are loaded.

    Only for a process that is ours: a host's JAX would keep the bound for good.
    """
    names = "PJRT_NPROC", "OMP_NUM_THREADS"
    with kept_environment(*names):
        for name in names:
            value = os.environ.get(name, "")
            if not (value.isdecimal() and int(value) < thread_count()):
                os.environ[name] = str(thread_count())
        yield


@contextmanager
def kept_environment(*names: str) -> Iterator[None]:
    """Put these environment variables back afterwards. Calls must not overlap."""
    found = {name: os.environ.get(name) for name in names}
    try:
        yield
    finally:
        for name, value in found.items():
            if value is None:
                os.environ.pop(name, None)
            else:
                os.environ[name] = value


@contextmanager
def shared_pools(threads: int) -> Iterator[None]:
    """Keep BLAS and Arrow to this many threads. Of several calls' bounds, the lowest holds."""
    imported("scipy.linalg")  # It has a BLAS of its own, which is found only once loaded.
    try:
        with _lock:
            _bounds.append(threads)
            _resize_pools()
        yield
    finally:
        with _lock:
            _bounds.remove(threads)
            _resize_pools()


def _resize_pools() -> None:
    blas = _libraries(len(sys.modules)).select(user_api="blas").lib_controllers
    pools = {each.filepath: (each.num_threads, each.set_num_threads) for each in blas}
    if resize := getattr(arrow := sys.modules.get("pyarrow"), "set_cpu_count", None):
        pools["arrow"] = arrow.cpu_count(), resize  # type: ignore[union-attr]
    for name, (size, resize) in pools.items():
        if (wanted := min([_sizes_found.setdefault(name, size), *_bounds])) != size:
            resize(wanted)
    if not _bounds:
        _sizes_found.clear()


@lru_cache(maxsize=1)
def _libraries(n_modules: int) -> ThreadpoolController:
    """The search takes milliseconds, so it is repeated only after an import."""
    return ThreadpoolController()


@contextmanager
def ignoring(message: str = "", *, module: str = "") -> Iterator[None]:
    """Hide the warnings whose message and module start with these patterns."""
    with kept_filters():
        warnings.filterwarnings("ignore", message, module=module)
        yield


@contextmanager
def kept_filters() -> Iterator[None]:
    """Take back the warnings filters that we or our libraries add, when the last call ends."""
    with _lock:
        _filters_found.append(_filters_found[0] if _filters_found else list(warnings.filters))
    try:
        yield
    finally:
        with _lock:
            found = _filters_found.pop()
            if not _filters_found and warnings.filters != found:
                # One that is gone by now was the host's for a while, and must not come back.
                kept = [entry for entry in found if entry in warnings.filters]
                warnings.resetwarnings()
                warnings.filters[:] = kept  # type: ignore[index]


def _after_fork() -> None:
    global _lock
    _lock = Lock()  # The thread that held it is gone.


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_after_fork)
