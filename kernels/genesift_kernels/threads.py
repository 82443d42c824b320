"""Running compiled code on several threads.

These are Python's threads. Of Numba's own, OpenMP's do not survive a fork, and the work queue
aborts when two threads call it at once.
"""

import os
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import contextmanager
from contextvars import ContextVar, copy_context
from functools import partial
from queue import SimpleQueue
from threading import Thread
from typing import Any

from genesift_kernels.cancelling import stop_if_cancelled
from genesift_kernels.limits import usable_cores

_OPERATIONS_PER_THREAD = 1 << 20

_bound: ContextVar[int | None] = ContextVar("thread_bound", default=None)
_idle: defaultdict[int, list[SimpleQueue]] = defaultdict(list)
"""The inboxes of waiting threads, by process: a fork inherits the inboxes but not the threads."""


def thread_count() -> int:
    """The most threads that the calling thread may keep busy."""
    return _bound.get() or usable_cores()


@contextmanager
def at_most(n_threads: int | None) -> Iterator[None]:
    """Lower `thread_count` for the calling thread alone. None leaves it as it is."""
    token = _bound.set(min(n_threads or thread_count(), thread_count()))
    try:
        yield
    finally:
        _bound.reset(token)


def parts_for(n_operations: float) -> int:
    """How many threads this much work is worth. Waking one costs more than a tiny loop does."""
    return min(thread_count(), 1 + int(n_operations) // _OPERATIONS_PER_THREAD)


def in_parts(kernel: Callable[..., None], n_parts: int, *arguments: Any) -> None:
    """Call `kernel(part, n_parts, *arguments)` for every part at once, a thread for each.

    Parameters
    ----------
    kernel : callable
        A `compiled` function. The parts write to separate places in its arguments.
    n_parts : int
        From `parts_for` or `thread_count`.
    *arguments
        The same for every part.
    """
    stop_if_cancelled()
    idle, errors = _idle[os.getpid()], SimpleQueue[BaseException | None]()
    for part in range(1, n_parts):
        try:
            inbox = idle.pop()
        except IndexError:
            inbox = SimpleQueue()
            Thread(target=_serve, args=(inbox, idle), name="genesift", daemon=True).start()
        inbox.put((partial(kernel, part, n_parts, *arguments), errors))
    kernel(0, n_parts, *arguments)
    for _ in range(1, n_parts):
        if error := errors.get():
            raise error


def _serve(inbox: SimpleQueue, idle: list[SimpleQueue]) -> None:
    """Run calls for ever. An executor's futures would cost more than a short kernel does."""
    while True:
        call, errors = inbox.get()
        failure = None
        try:
            call()
        except BaseException as error:
            failure = error
        del call  # Frees the arrays.
        idle.append(inbox)
        errors.put(failure)


def share(part: int, n_parts: int, n_items: int) -> range:
    """One part's run of `range(n_items)`. Compiled code may call it."""
    return range(n_items * part // n_parts, n_items * (part + 1) // n_parts)


def thread_pool(n_threads: int | None = None) -> ThreadPoolExecutor:
    """At most `n_threads` in the caller's context, which share out its `thread_count`."""
    n_threads = min(n_threads or thread_count(), thread_count())
    variables = {**copy_context(), _bound: thread_count() // n_threads}

    def inherit() -> None:
        for variable, value in variables.items():
            variable.set(value)

    return ThreadPoolExecutor(n_threads, initializer=inherit)


def in_threads[Job, Result](
    run: Callable[[Job], Result], jobs: Iterable[Job], cancel: Callable[[], None] = lambda: None
) -> list[Result]:
    """Run long jobs of uneven length on `thread_count` threads.

    Parameters
    ----------
    run : callable
        Does one job. The kernels that it calls stay on its thread.
    jobs : iterable
        Started in order.
    cancel : callable, optional
        Tells running jobs to stop. The caller only waits, so it sees Ctrl-C or a stop signal
        at once.

    Returns
    -------
    list
        Each job's result.
    """
    with thread_pool() as pool:
        try:
            results = []
            for future in [pool.submit(run, job) for job in jobs]:
                stop_if_cancelled()
                while not wait([future], timeout=0.2).done:
                    stop_if_cancelled()
                results.append(future.result())
            return results
        except BaseException:
            cancel()
            pool.shutdown(cancel_futures=True)
            raise
