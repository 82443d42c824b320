"""Importing large libraries on first use, from any thread.

Python locks each module by itself. Two threads that enter one package at different modules can each
hold a lock that the other needs, and one then fails. So late imports take turns.
"""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from threading import RLock
from types import ModuleType

_lock = RLock()


@contextmanager
def importing() -> Iterator[None]:
    """Wraps an import within a function, if it may load a large library."""
    with _lock:
        yield


def imported(name: str) -> ModuleType:
    """The module with this full name."""
    with importing():
        return import_module(name)


def _after_fork() -> None:
    global _lock
    _lock = RLock()  # The thread that held it is gone.


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_after_fork)
