"""Borrowing process-wide settings from the program that calls us."""

import warnings
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from threading import Lock

from threadpoolctl import threadpool_limits

_lock, _borrowed, _borrowers = Lock(), ExitStack(), []


@contextmanager
def borrowed_settings() -> Iterator[None]:
    """One BLAS thread, and no warnings from the tools, until the last caller leaves."""
    with _lock:
        if not _borrowers:
            _borrowed.enter_context(warnings.catch_warnings())
            warnings.filterwarnings("ignore", module="pydeseq2|edgepython|pylimma|genesift.differ")
            _borrowed.enter_context(threadpool_limits(1))
        _borrowers.append(None)
    try:
        yield
    finally:
        with _lock:
            _borrowers.pop()
            if not _borrowers:
                _borrowed.close()
