"""The error that users can fix, and the phrases that its messages share."""

from collections.abc import Iterable
from difflib import get_close_matches


class InputError(ValueError):
    """A file, array or setting cannot be used. The message says where, why, and what to do."""


def listing(items: Iterable[object], most: int = 5) -> str:
    """The first few items, quoted, and a count of the rest."""
    names = [repr(str(item)) for item in items]
    rest = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(names[:most]) + rest


def unknown(kind: str, name: object, valid: Iterable[object]) -> str:
    """A message for a name that is not among `valid`, with the nearest one that is."""
    choices = [str(choice) for choice in valid]
    if nearest := get_close_matches(str(name), choices, n=1):
        return f"unknown {kind} {str(name)!r}; did you mean {nearest[0]!r}?"
    return f"unknown {kind} {str(name)!r}; choose from {listing(choices, most=20)}"


def require_choice(kind: str, name: object, valid: Iterable[object]) -> None:
    """Refuse a `name` that is not among `valid`, naming the nearest one that is."""
    choices = list(valid)
    if name not in choices:
        raise InputError(unknown(kind, name, choices))


def require_at_least(minimum: float, **settings: float | None) -> None:
    """Check each setting that is given, naming it by its keyword."""
    for name, value in settings.items():
        if value is not None and not value >= minimum:
            raise InputError(f"{name} must be at least {minimum}, not {value}")
