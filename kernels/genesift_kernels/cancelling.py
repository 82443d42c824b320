"""Stopping work that runs on another thread, at its next convenient point."""

from concurrent.futures import CancelledError
from contextvars import ContextVar
from threading import Event

stop_signal: ContextVar[Event | None] = ContextVar("stop_signal", default=None)
"""Whoever starts a thread puts an event here, and sets it to cancel that thread's work."""


def stop_if_cancelled() -> None:
    """Raise `CancelledError` if the calling thread's result is no longer wanted."""
    if (signal := stop_signal.get()) and signal.is_set():
        raise CancelledError
