"""Settings as users type them, checked and turned into the stages' own dataclasses."""

from collections.abc import Mapping
from dataclasses import MISSING, fields, is_dataclass
from pathlib import Path
from typing import Any

from genesift.errors import InputError, listing, require_choice
from genesift.options.base import checked, default_of, types_of


def build[Settings](kind: type[Settings], values: Any, place: str, base: Path = Path()) -> Settings:
    """A dataclass `kind` from plain values, with paths from `base`. Errors start with `place`."""
    try:
        return _built(kind, values, base)
    except InputError as error:
        raise InputError(f"{place}: {error}") from None


def _built(kind: Any, values: Any, base: Path) -> Any:
    if not isinstance(values, Mapping):
        raise InputError(f"expected a section of keys and values, not {values!r}")
    given = {}
    for key, value in values.items():
        require_choice("key", key, types_of(kind))
        if nested := next(filter(is_dataclass, types_of(kind)[key]), None):
            given[key] = value if is_dataclass(value) else _built(nested, value, base)
        else:
            given[key] = _from_base(checked(kind, key, value), base)
    required = (field.name for field in fields(kind) if default_of(field) is MISSING)
    if missing := [name for name in required if name not in given]:
        raise InputError(f"{listing(missing)} is required")
    return kind(**given)


def _from_base(value: Any, base: Path) -> Any:
    if isinstance(value, tuple):
        return tuple(_from_base(item, base) for item in value)
    return base / value if isinstance(value, Path) else value
