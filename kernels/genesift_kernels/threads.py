"""Giving a threaded loop no more threads than its work is worth."""

from collections.abc import Iterator
from contextlib import contextmanager

from numba import get_num_threads, set_num_threads

_OPERATIONS_PER_THREAD = 1 << 20


@contextmanager
def threads_for(n_operations: int) -> Iterator[None]:
    """On a busy machine, a tiny loop would wait milliseconds for threads that it does not need."""
    available = get_num_threads()
    set_num_threads(min(available, 1 + int(n_operations) // _OPERATIONS_PER_THREAD))
    try:
        yield
    finally:
        set_num_threads(available)
