"""Declaring options, and checking their values against their types and limits."""

import math
import os
from collections.abc import Callable, Iterable, Mapping
from dataclasses import MISSING, Field, dataclass, field, fields, is_dataclass
from functools import cache
from inspect import cleandoc
from numbers import Integral, Real
from pathlib import Path
from types import NoneType, UnionType
from typing import (
    Any,
    Literal,
    Self,
    Union,
    dataclass_transform,
    get_args,
    get_origin,
    get_type_hints,
)

from genesift.errors import InputError, require_choice

LARGEST_COUNT = 2**31 - 1
"""Compiled code counts in 32 bits."""


def option(default: Any, help: str, *, positional: bool = False, **details: Any) -> Any:
    """Declare a field of an `Options` class.

    Parameters
    ----------
    default : object
        The value when none is given, or `dataclasses.MISSING` if one is required.
    help : str
        What the option means, as `--help` shows it.
    positional : bool
        Whether it comes without a name, on the command line and in Python.
    **details
        `least` and `most` bound a number, or each of several. `metavar` names the value in
        `--help`, and `flag` replaces the field's name there, or with None hides the option.
    """
    metadata = {"help": help, **details}
    if isinstance(default, dict):
        return field(default_factory=default.copy, metadata=metadata)
    return field(default=default, kw_only=not positional, metadata=metadata)


@dataclass_transform(kw_only_default=True, eq_default=False, field_specifiers=(field,))
class Options:
    """A group of options. A subclass becomes a dataclass whose values are checked when it is made.

    The command line, configs, functions and estimators all make these, and so accept and refuse
    the same values.
    """

    __dataclass_fields__: dict[str, Field[Any]]

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        text = cleandoc(cls.__doc__ or "")
        dataclass(cls, kw_only=True, eq=False, repr=False)
        # `help` shows the declarations, so that no docstring repeats them.
        head, mark, attributes = text.partition("\n\nAttributes\n")
        entries = "".join(map(_documented, cls.__dataclass_fields__.values()))
        cls.__doc__ = f"{head}\n\nParameters\n----------{entries}{mark}{attributes}"

    def __post_init__(self) -> None:
        for name in self.__dataclass_fields__:
            setattr(self, name, checked(type(self), name, getattr(self, name)))

    @classmethod
    def of(cls, values: Mapping[str, Any]) -> Self:
        """The options with these values by name; an unknown name is an `InputError`."""
        for name in values:
            require_choice("option", name, cls.__dataclass_fields__)
        return cls(**values)

    @classmethod
    def within(cls, other: "Options") -> Self:
        """This group's share of a larger one."""
        return cls(**{name: getattr(other, name) for name in cls.__dataclass_fields__})

    def changed(self) -> dict[str, Any]:
        """The values that are not the defaults, by name."""
        values = ((field, getattr(self, field.name)) for field in fields(self))  # type: ignore[arg-type]
        return {field.name: value for field, value in values if value != default_of(field)}

    def given(self) -> set[str]:
        """The names in `changed`, with those of the groups inside this one."""
        inner = (value.given() for value in vars(self).values() if isinstance(value, Options))
        return set(self.changed()).union(*inner)

    def files(self) -> dict[str, Path]:
        """Every file that these options name, by its role. Several of one role are numbered."""
        found: dict[str, Path] = {}
        for name, value in vars(self).items():
            if isinstance(value, Options):
                found |= value.files()
            elif isinstance(value, Path):
                found[name] = value
            elif isinstance(value, tuple) and value and isinstance(value[0], Path):
                found |= {f"{name} {number}": path for number, path in enumerate(value, 1)}
        return found

    def __repr__(self) -> str:
        values = (f"{name}={value!r}" for name, value in self.changed().items())
        return f"{type(self).__name__}({', '.join(values)})"


def default_of(field: Field[Any]) -> Any:
    """A field's default, or `MISSING`."""
    return field.default if field.default_factory is MISSING else field.default_factory()


def _documented(field: Field[Any]) -> str:
    default = default_of(field)
    usual = "required" if default is MISSING else f"default={default!r}"
    return f"\n{field.name} : {usual}\n    {field.metadata.get('help', '')}".rstrip()


@cache
def types_of(kind: type) -> dict[str, tuple[Any, ...]]:
    """For each field of a dataclass, the types that its annotation allows."""
    hints = get_type_hints(kind)
    return {field.name: _alternatives(hints[field.name]) for field in fields(kind)}


def _alternatives(hint: Any) -> tuple[Any, ...]:
    return get_args(hint) if get_origin(hint) in (Union, UnionType) else (hint,)


def checked(kind: Any, name: str, value: Any) -> Any:
    """`value` as field `name` of the dataclass `kind` holds it, or an `InputError` if it cannot."""
    return _checked(name, value, types_of(kind)[name], kind.__dataclass_fields__[name].metadata)


def _checked(name: str, value: Any, allowed: tuple[Any, ...], limits: Mapping[str, Any]) -> Any:
    if getattr(value, "shape", None) == () and Any not in allowed:
        value = value.item()  # a NumPy scalar
    for hint in allowed:
        origin = get_origin(hint)
        if origin is Literal:
            if isinstance(value, str):
                require_choice(name, value, get_args(hint))
                return value
        elif origin is tuple and value is not None:
            is_several = isinstance(value, Iterable) and not isinstance(value, str)
            items, kinds = value if is_several else [value], _alternatives(get_args(hint)[0])
            return tuple(_checked(name, item, kinds, limits) for item in items)
        elif hint in (int, float):
            if isinstance(value, Integral if hint is int else Real) and not isinstance(value, bool):
                return _within(name, value, hint, limits)
        elif hint is Path and isinstance(value, str | os.PathLike):
            return Path(value).expanduser()
        elif hint is Any or isinstance(value, origin or hint):
            return value
    wanted = " or ".join(_described(hint) for hint in allowed if hint is not NoneType)
    raise InputError(f"{name} must be {wanted}, not {value!r}")


def _within(name: str, value: Any, kind: type, limits: Mapping[str, Any]) -> Any:
    least = limits.get("least", -math.inf)
    most = limits.get("most", LARGEST_COUNT if kind is int else 1e300)
    if not least <= value <= most:
        bound = f"at least {least:,}" if value < least else f"at most {most:,}"
        raise InputError(f"{name} must be {bound}, not {value}")
    return kind(value)


def _described(hint: Any) -> str:
    if get_origin(hint) is Literal:
        return " or ".join(map(repr, get_args(hint)))
    if is_dataclass(hint) or get_origin(hint) is dict:
        return "a section of keys and values"
    words = {int: "a whole number", float: "a number", bool: "true or false", Path: "a path"}
    return words.get(hint, "text")


def from_text(kind: type, name: str, text: str) -> Any:
    """What typed text means for field `name` of `kind`. Text that does not fit is left as it is."""
    for hint in types_of(kind).get(name, ()):
        if hint is bool:
            return {"true": True, "false": False}.get(text.lower(), text)
        if hint in (int, float):
            try:
                return hint(text)
            except ValueError:
                continue
    return text


class Threads(Options):
    """How much of the machine a job takes, which never changes what it computes."""

    threads: int | None = option(None, "Use at most N cores.  [default: all]", least=1)


def as_plain(value: Any, stand_in: Callable[[Path], str] = lambda path: path.name) -> Any:
    """Settings as JSON's values. A path becomes `stand_in(path)`, and an estimator its `repr`."""
    if is_dataclass(value):
        return {f.name: as_plain(getattr(value, f.name), stand_in) for f in fields(value)}
    if isinstance(value, dict):
        return {key: as_plain(item, stand_in) for key, item in value.items()}
    if isinstance(value, tuple | list):
        return [as_plain(item, stand_in) for item in value]
    if isinstance(value, Path):
        return stand_in(value)
    return value if isinstance(value, str | Real | None) else repr(value)


class Seeded(Options):
    """The seed of a study."""

    seed: int = option(0, "Seed for all random choices.", least=0, metavar="N")
