"""What the tasks of one sweep work out once and share, such as the matrix's copy on the card."""

import weakref
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from contextvars import ContextVar
from typing import Any

_opened: "ContextVar[Memo | None]" = ContextVar("memo", default=None)


class Memo:
    """Results of `remembered`, each kept while this and the arrays that it came from live.

    Those arrays must not change meanwhile.
    """

    def __init__(self) -> None:
        self._entries: dict[tuple, tuple[list[weakref.ref], Any]] = {}

    @contextmanager
    def opened(self) -> Iterator[None]:
        """Make this the memo of the calling thread."""
        token = _opened.set(self)
        try:
            yield
        finally:
            _opened.reset(token)

    def call[Result](self, function: Callable[..., Result], *arrays: Any) -> Result:
        """`function(*arrays)`, or its earlier result for these very objects."""
        key = function, *map(id, arrays)
        if (entry := self._entries.get(key)) and _alive(entry[0]):
            return entry[1]
        # Another object may take the id of one that is gone.
        self.drop(lambda _, sources: not _alive(sources))
        result = function(*arrays)
        self._entries[key] = list(map(weakref.ref, arrays)), result
        return result

    def drop(self, is_unwanted: Callable[[tuple, list[weakref.ref]], bool]) -> None:
        """Forget some results, given their key and their arrays."""
        for key, (sources, _) in self._entries.copy().items():
            if is_unwanted(key, sources):
                self._entries.pop(key, None)


def remembered[Result](function: Callable[..., Result], *arrays: Any) -> Result:
    """`function(*arrays)`, worked out once for each open `Memo`, or every time if none is open.

    Parameters
    ----------
    function : callable
        Its result must not refer to the arrays, or they would never be freed.
    *arrays : ndarray or sparse array
        Told apart by identity, not by value.
    """
    memo = _opened.get()
    return function(*arrays) if memo is None else memo.call(function, *arrays)


def forget(function: Callable[..., Any]) -> None:
    """Drop all of this function's results from the open `Memo`."""
    if memo := _opened.get():
        memo.drop(lambda key, _: key[0] is function)


def sharing() -> AbstractContextManager[None]:
    """Keep the open `Memo`, or else open one for the length of a `with` block."""
    return (_opened.get() or Memo()).opened()


def _alive(references: list[weakref.ref]) -> bool:
    return all(reference() is not None for reference in references)
