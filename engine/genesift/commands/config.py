"""A study's TOML file, checked in full before any work starts."""

import tomllib
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from importlib.resources import files
from pathlib import Path
from typing import Any

from genesift.commands.named import build_sweep
from genesift.commands.settings import build
from genesift.errors import InputError, require_choice, unknown
from genesift.io.addresses import remotes
from genesift.io.streams import blaming, read_utf8
from genesift.options.base import Seeded
from genesift.options.cnn import CnnFiles
from genesift.options.data import Columns
from genesift.options.differential import DegnetFiles
from genesift.options.genes import BreadthFile, Release, Sources
from genesift.options.ranking import MrmrOptions
from genesift.options.sweep import SweepPlan
from genesift.results.schema import Summary

CONFIG_VERSION = 1
_SECTIONS = (
    "fetch",
    "label",
    "encode",
    "table",
    "rank",
    "sweep",
    "models",
    "rankers",
    "degnet",
    "cnn",
)
_CAPTIONS = ("title", "class_names")


class TableSection(Columns):
    """A config's `[table]`."""

    path: Path


@dataclass(frozen=True, kw_only=True)
class SweepConfig:
    data: Path
    fetch: Release | None
    label: BreadthFile | None
    source: Sources | Path
    """What to encode, or a table that is ready."""
    plan: SweepPlan
    columns: Columns
    captions: dict[str, Any] = field(default_factory=dict)
    """The title and the class names, for the report."""


@dataclass(frozen=True)
class Captions:
    title: str | None = None
    class_names: dict[str, str] | None = None


@dataclass(frozen=True)
class ExpressionConfig:
    run: Callable[..., Summary]
    settings: Any
    seed: int


def shipped_configs() -> dict[str, Path]:
    found = (Path(str(file)) for file in files("genesift.configs").iterdir())
    return {path.stem: path for path in sorted(found) if path.suffix == ".toml"}


def load_config(
    config: Path, data: Path | None = None, seed: int | None = None
) -> SweepConfig | ExpressionConfig:
    """Read a file, or a shipped config by name.

    Paths in it start from `data`; by default from the file's folder, or for a name from here.
    """
    if config.is_file():
        data = data or config.parent
    elif shipped := shipped_configs().get(str(config).removesuffix(".toml")):
        config, data = shipped, data or Path()
    else:
        raise InputError(
            f"{config}: no such file, and {unknown('config name', config, shipped_configs())}"
        )
    with blaming(config):
        try:
            content = tomllib.loads(read_utf8(config).decode())
        except tomllib.TOMLDecodeError as error:
            raise InputError(str(error)) from None
        if (version := content.pop("format", CONFIG_VERSION)) != CONFIG_VERSION:
            raise InputError(f"has format {version!r}, but this release reads {CONFIG_VERSION}")
        captions = {key: content.pop(key) for key in _CAPTIONS if key in content}
        build(Captions, captions, "top level")
        for name, section in content.items():
            require_choice("section", name, _SECTIONS + _CAPTIONS)
            if not isinstance(section, dict):
                raise InputError(f"{name} must be a section, [{name}]")
        if not content.keys() & {"degnet", "cnn"}:
            return replace(_sweep_config(content, data, seed), captions=captions)
        if len(content) > 1 or captions:
            raise InputError("a [degnet] or [cnn] section must stand alone")
        return _expression_config(*content.popitem(), data, seed)


def _expression_config(
    name: str, section: dict[str, Any], data: Path, seed: int | None
) -> ExpressionConfig:
    from genesift.commands.cnn import run_cnn
    from genesift.commands.degnet import run_degnet

    own_seed = build(Seeded, {"seed": section.pop("seed", Seeded.seed)}, f"[{name}]").seed
    kind, run = (CnnFiles, run_cnn) if name == "cnn" else (DegnetFiles, run_degnet)
    settings = build(kind, section, f"[{name}]", data)
    return ExpressionConfig(run, settings, own_seed if seed is None else Seeded(seed=seed).seed)


def _sweep_config(content: dict[str, Any], data: Path, seed: int | None) -> SweepConfig:
    def section(kind: Any, name: str, **defaults: Any) -> Any:
        return build(kind, defaults | content.get(name, {}), f"[{name}]", data)

    builds_features = bool(content.keys() & {"fetch", "label", "encode"})
    if builds_features == ("table" in content):
        raise InputError("needs either a [table] section, or [encode] or [fetch] to make one")
    settings: dict[str, Any] = {}
    for role in ("models", "rankers"):
        for name, own in content.get(role, {}).items():
            if not isinstance(own, dict):
                raise InputError(f"{role}.{name} must be a section, [{role}.{name}]")
            settings |= {f"{role}.{name}.{key}": value for key, value in own.items()}
    # The groups are written under [sweep], since encoded genes have no [table].
    grouping = {
        key: content["sweep"].pop(key) for key in ["groups"] if key in content.get("sweep", {})
    }
    plan = section(SweepPlan, "sweep", settings=settings, mrmr=section(MrmrOptions, "rank"))
    plan = plan if seed is None else replace(plan, seed=seed)
    build_sweep(plan)
    common = {"data": data, "plan": plan}
    if not builds_features:
        table = section(TableSection, "table", **grouping)
        return SweepConfig(fetch=None, label=None, source=table.path, columns=table, **common)

    release = section(Release, "fetch") if "fetch" in content else None
    fetched = {role: remote.name for role, remote in remotes(release).items()} if release else {}
    atlas = {"expression": fetched.pop("atlas")} if "atlas" in fetched else {}
    label = section(BreadthFile, "label", **atlas) if "label" in content else None
    sources = section(Sources, "encode", **fetched)
    if (label is None) == ((sources.labels or sources.positives) is None):
        raise InputError("needs either labels or positives in [encode], or a [label] section")
    columns = build(Columns, grouping, "[sweep]")
    return SweepConfig(fetch=release, label=label, source=sources, columns=columns, **common)
