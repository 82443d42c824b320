"""The callback through which long stages report how far they are."""

from collections.abc import Callable

Progress = Callable[[str, float, float], None]
"""Called with a stage's name, the work done and the total work."""


def silent(stage: str, done: float, total: float) -> None:
    """The default callback."""
