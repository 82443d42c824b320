"""Running compiled jobs of uneven length on Numba's number of threads."""

from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor

import numba


def thread_count() -> int:
    return int(numba.get_num_threads())


def in_threads[Job, Result](
    run: Callable[[Job], Result], jobs: Iterable[Job], cancel: Callable[[], None] = lambda: None
) -> list[Result]:
    """Each job's result. The caller only waits, so it sees Ctrl-C at once and calls `cancel`."""
    with ThreadPoolExecutor(thread_count()) as pool:
        try:
            return list(pool.map(run, jobs))
        except BaseException:
            cancel()
            pool.shutdown(cancel_futures=True)
            raise
