"""Running long calls on other threads, so that the caller can report progress and cancel."""

from collections.abc import Callable, Generator, Hashable, Iterable
from concurrent.futures import Future, ThreadPoolExecutor
from contextvars import copy_context
from queue import Empty, SimpleQueue
from threading import Event

from genesift_kernels.cancelling import stop_signal

REPORT_SECONDS = 0.5


def as_finished[Result](
    calls: Iterable[tuple[Hashable, Callable[[], Result]]], waiting: Callable[[], None]
) -> Generator[Result]:
    """The results of some calls, as they finish.

    An error, here or in `waiting`, cancels the rest; so does closing the generator. A running call
    then ends at its next `stop_if_cancelled`, and is waited for.

    Parameters
    ----------
    calls : iterable of (queue, callable)
        Calls of one queue run in order, on a thread of their own, in the caller's context.
    waiting : callable
        Called on the caller's thread twice a second, while nothing finishes.
    """
    threads: dict[Hashable, ThreadPoolExecutor] = {}
    finished, n_left = SimpleQueue[Future[Result]](), 0
    context, stop = copy_context(), Event()
    context.run(stop_signal.set, stop)
    try:
        for queue, call in calls:
            thread = threads.setdefault(queue, ThreadPoolExecutor(1))
            thread.submit(context.copy().run, call).add_done_callback(finished.put)
            n_left += 1
        while n_left:
            try:
                future = finished.get(timeout=REPORT_SECONDS)
            except Empty:
                waiting()
            else:
                n_left -= 1
                yield future.result()
    finally:
        stop.set()
        for is_waiting in False, True:
            for thread in threads.values():
                thread.shutdown(is_waiting, cancel_futures=True)
