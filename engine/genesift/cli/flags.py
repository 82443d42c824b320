"""The fields of `Options` classes as Typer's parameters, and parsed values back as `Options`."""

from collections.abc import Iterator
from dataclasses import MISSING, Field
from inspect import Parameter
from pathlib import Path
from types import NoneType
from typing import Annotated, Any, Literal, get_args, get_origin

import typer

from genesift.errors import InputError
from genesift.options.base import Options, default_of, types_of

_METAVARS = {int: "N", float: "X", Path: "FILE"}


def is_group(hint: Any) -> bool:
    """Whether an annotation is an `Options` class."""
    return isinstance(hint, type) and issubclass(hint, Options)


def parameters(group: type[Options]) -> Iterator[Parameter]:
    """A parameter for each option of `group`, then for those of the groups inside it."""
    shown = _shown(group)
    for field, hint in sorted(shown, key=lambda pair: default_of(pair[0]) is not MISSING):
        if not is_group(hint):
            yield _parameter(field, hint)
    for _, hint in shown:
        if is_group(hint):
            yield from parameters(hint)


def parsed[Group: Options](group: type[Group], arguments: dict[str, Any]) -> Group:
    """The options of `group`, from the values that Typer gave for its `parameters`."""
    return group(**_given(group, arguments))


def _given(group: type[Options], arguments: dict[str, Any]) -> dict[str, Any]:
    given = {}
    for field, hint in _shown(group):
        if is_group(hint):
            if inner := _given(hint, arguments):
                given[field.name] = hint(**inner)
        elif (value := arguments[field.name]) is not None and value != default_of(field):
            given[field.name] = _converted(field, hint, value)
    return given


def _shown(group: Any) -> list[tuple[Field[Any], Any]]:
    """Each field that has a flag, with the type in which the command line takes it."""
    return [
        (field, next(hint for hint in types_of(group)[name] if hint is not NoneType))
        for name, field in group.__dataclass_fields__.items()
        if field.metadata.get("flag", "") is not None
    ]


def _flag(field: Field[Any]) -> str:
    return field.metadata.get("flag") or "--" + field.name.replace("_", "-")


def _parameter(field: Field[Any], hint: Any) -> Parameter:
    default, single = default_of(field), hint
    if hint is Any or hint == tuple[int, ...]:
        hint = single = str
    elif get_origin(hint) in (tuple, dict):
        single = get_args(hint)[0]
        single = str if str in get_args(single) else single
        hint = list[single]  # type: ignore[valid-type]
        default = default if default is MISSING else None
    details = {"help": field.metadata["help"]}
    if not field.kw_only:
        declared = typer.Argument(**details)
    else:
        if get_origin(hint) is not Literal:
            details["metavar"] = field.metadata.get("metavar", _METAVARS.get(single))
        declared = typer.Option(_flag(field), **details)
    return Parameter(
        field.name,
        Parameter.KEYWORD_ONLY,
        default=Parameter.empty if default is MISSING else default,
        annotation=Annotated[hint, declared],
    )


def _converted(field: Field[Any], hint: Any, value: Any) -> Any:
    expected = f"{_flag(field)} takes {field.metadata.get('metavar')}"
    if hint == tuple[int, ...]:
        try:
            return tuple(map(int, value.split(",")))
        except ValueError:
            raise InputError(f"{expected} or other whole numbers, not {value!r}") from None
    if get_origin(hint) is not dict:
        return value
    pairs = {}
    for pair in value:
        key, _, text = (part.strip() for part in pair.partition("="))
        if not (key and text):
            raise InputError(f"{expected}, not {pair!r}")
        pairs[key] = text
    return pairs
