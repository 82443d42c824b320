"""Notices: they go to the `genesift` logger, and to the result of the job that gave them."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

_LISTS: ContextVar[tuple[list[str], ...]] = ContextVar("notices", default=())


class Notices(logging.LoggerAdapter[logging.Logger]):
    """A module's logger. Jobs get its notices whatever level the host program has set."""

    def __init__(self, module: str) -> None:
        super().__init__(logging.getLogger(module))

    def log(self, level: int, msg: object, *args: object, **details: Any) -> None:
        for notices in _LISTS.get():
            notices.append(str(msg) % args if args else str(msg))
        super().log(level, msg, *args, **details)


@contextmanager
def collecting() -> Iterator[list[str]]:
    """A list that gathers the notices of this block, and none of another thread's job."""
    notices: list[str] = []
    token = _LISTS.set((*_LISTS.get(), notices))
    try:
        yield notices
    finally:
        _LISTS.reset(token)
