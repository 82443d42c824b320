"""Settings as users type them, checked and turned into the stages' own dataclasses."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import asdict, fields, is_dataclass
from pathlib import Path
from typing import Any, TypeVar, get_args, get_type_hints

from pydantic import TypeAdapter, ValidationError

from genesift.errors import InputError, require_choice
from genesift.models.base import Model
from genesift.models.registry import model_class

Settings = TypeVar("Settings")


def build(kind: type[Settings], values: Any, place: str, base: Path = Path()) -> Settings:
    """A `kind` from plain values, with paths taken from `base`. Errors start with `place`."""
    try:
        return TypeAdapter(kind).validate_python(_prepared(kind, values, base))
    except InputError as error:
        raise InputError(f"{place}: {error}") from None
    except ValidationError as error:
        first = error.errors()[0]
        cause = first.get("ctx", {}).get("error") or first["msg"].lower()
        key = "".join(f" {part}" for part in first["loc"][:1])
        found = "" if first["type"] in ("missing", "value_error") else f", not {first['input']!r}"
        raise InputError(f"{place}{key}: {cause}{found}") from None


def _prepared(kind: Any, values: Any, base: Path) -> dict[str, Any]:
    if not isinstance(values, Mapping):
        raise InputError(f"expected a section of keys and values, not {values!r}")
    hints, prepared = get_type_hints(kind), {}
    for key, value in values.items():
        require_choice("key", key, (field.name for field in fields(kind)))
        if nested := list(filter(is_dataclass, (hints[key], *get_args(hints[key])))):
            value = _prepared(nested[0], value, base)
        elif hints[key] in (Path, Path | None) and isinstance(value, str | Path):
            value = base / Path(value).expanduser()
        elif hints[key] == tuple[Path, ...]:
            paths = value if isinstance(value, list) else [value]
            value = [base / Path(str(path)).expanduser() for path in paths]
        prepared[key] = value
    return prepared


def build_models(names: Iterable[str], settings: Mapping[str, Any]) -> dict[str, Model]:
    """The named models, each with its own entry of `settings`."""
    kinds = {name: model_class(name) for name in names}
    if not kinds:
        raise InputError("at least one model is needed")
    for name in settings.keys() - kinds.keys():
        model_class(name)
        raise InputError(f"there are settings for {name!r}, but it is not among the models")
    return {name: build(kind, settings.get(name, {}), name) for name, kind in kinds.items()}


def parse_assignments(assignments: Iterable[str]) -> dict[str, dict[str, str]]:
    """Settings by model, from texts such as `lstm.units=64`."""
    settings: dict[str, dict[str, str]] = {}
    for assignment in assignments:
        name, _, value = assignment.partition("=")
        model, _, key = name.strip().partition(".")
        if not (key and value):
            raise InputError(
                f"expected MODEL.SETTING=VALUE, like lstm.units=64, not {assignment!r}"
            )
        settings.setdefault(model, {})[key] = value.strip()
    return settings


def as_plain(settings: Any, stand_in: Callable[[Path], str]) -> dict[str, Any]:
    """A dataclass as dictionaries and lists, with each path replaced by what stands for it."""

    def plain(value: Any) -> Any:
        if isinstance(value, dict):
            return {key: plain(item) for key, item in value.items()}
        if isinstance(value, tuple | list):
            return list(map(plain, value))
        return stand_in(value) if isinstance(value, Path) else value

    return plain(asdict(settings))
