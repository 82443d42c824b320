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
from genesift.imports import importing
from genesift.io.addresses import remotes
from genesift.io.streams import blaming, read_utf8
from genesift.options.base import Seeded
from genesift.options.cnn import CnnFiles
from genesift.options.data import Columns
from genesift.options.differential import DegnetFiles
from genesift.options.genes import BreadthFile, Release, Sources
from genesift.options.panel import PanelPlan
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
    "panel",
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
class TableConfig:
    """A panel, a sweep or both, on one table."""

    data: Path
    fetch: Release | None
    label: BreadthFile | None
    source: Sources | Path
    """What to encode, or a table that is ready."""
    panel: PanelPlan | None
    sweep: SweepPlan | None
    columns: Columns
    captions: dict[str, Any] = field(default_factory=dict)
    """The title and the class names, for the report."""


@dataclass(frozen=True)
class Captions:
    """A config's words for the report."""

    title: str | None = None
    class_names: dict[str, str] | None = None


@dataclass(frozen=True)
class ExpressionConfig:
    """A config of `degnet` or `cnn`: the command, and what it is called with."""

    run: Callable[..., Summary]
    settings: Any
    seed: int


def shipped_configs() -> dict[str, Path]:
    """The configs that come with genesift, by name."""
    found = (Path(str(file)) for file in files("genesift.configs").iterdir())
    return {path.stem: path for path in sorted(found) if path.suffix == ".toml"}


def load_config(
    config: Path, data: Path | None = None, seed: int | None = None
) -> TableConfig | ExpressionConfig:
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
            return replace(_table_config(content, data, seed), captions=captions)
        if len(content) > 1 or captions:
            raise InputError("a [degnet] or [cnn] section must stand alone")
        return _expression_config(*content.popitem(), data, seed)


def _expression_config(
    name: str, section: dict[str, Any], data: Path, seed: int | None
) -> ExpressionConfig:
    with importing():
        from genesift.commands.cnn import run_cnn
        from genesift.commands.degnet import run_degnet

    own_seed = build(Seeded, {"seed": section.pop("seed", Seeded.seed)}, f"[{name}]").seed
    kind, run = (CnnFiles, run_cnn) if name == "cnn" else (DegnetFiles, run_degnet)
    settings = build(kind, section, f"[{name}]", data)
    return ExpressionConfig(run, settings, own_seed if seed is None else Seeded(seed=seed).seed)


def _table_config(content: dict[str, Any], data: Path, seed: int | None) -> TableConfig:
    def section(kind: Any, name: str, **defaults: Any) -> Any:
        return build(kind, defaults | content.get(name, {}), f"[{name}]", data)

    builds_features = bool(content.keys() & {"fetch", "label", "encode"})
    if builds_features == ("table" in content):
        raise InputError("needs either a [table] section, or [encode] or [fetch] to make one")
    # The groups are written under [panel] or [sweep], since encoded genes have no [table].
    plans = (content.get(name, {}) for name in ("panel", "sweep"))
    groups = [plan.pop("groups") for plan in plans if "groups" in plan]
    if groups != groups[::-1]:
        raise InputError("[panel] and [sweep] must have the same groups")
    grouping = {"groups": groups[0]} if groups else {}
    common = {"data": data, **_plans(content, data, seed)}
    if not builds_features:
        table = section(TableSection, "table", **grouping)
        return TableConfig(fetch=None, label=None, source=table.path, columns=table, **common)

    release = section(Release, "fetch") if "fetch" in content else None
    fetched = {role: remote.name for role, remote in remotes(release).items()} if release else {}
    atlas = {"expression": fetched.pop("atlas")} if "atlas" in fetched else {}
    label = section(BreadthFile, "label", **atlas) if "label" in content else None
    sources = section(Sources, "encode", **fetched)
    if (label is None) == ((sources.labels or sources.positives) is None):
        raise InputError("needs either labels or positives in [encode], or a [label] section")
    columns = build(Columns, grouping, "[sweep]" if "sweep" in content else "[panel]")
    return TableConfig(fetch=release, label=label, source=sources, columns=columns, **common)


def _plans(content: dict[str, Any], data: Path, seed: int | None) -> dict[str, Any]:
    """The `panel` and the `sweep`. A model's or ranker's settings go to whichever uses it."""
    settings, seeded = _settings(content), {} if seed is None else {"seed": seed}
    mrmr = build(MrmrOptions, content.get("rank", {}), "[rank]")
    panel = sweep = None
    if "panel" in content:
        panel = build(PanelPlan, content["panel"] | seeded, "[panel]")
    if "sweep" in content or panel is None:
        given = {"mrmr": mrmr} | content.get("sweep", {}) | seeded
        sweep = build(SweepPlan, given, "[sweep]", data)
        own = _without(settings, _parts(panel.named()) - _parts(sweep) if panel else set())
        sweep = replace(sweep, settings=own | sweep.settings)
        build_sweep(sweep)
    if panel is not None:
        own = _without(settings, _parts(sweep) - _parts(panel.named()) if sweep else set())
        if sweep is None or "rankers.mrmr" in _parts(panel.named()):
            own |= {f"rankers.mrmr.{key}": value for key, value in mrmr.changed().items()}
        panel = replace(panel, settings=own | panel.settings)
        build_sweep(panel.named())
    return {"panel": panel, "sweep": sweep}


def _settings(content: dict[str, Any]) -> dict[str, Any]:
    settings: dict[str, Any] = {}
    for role in ("models", "rankers"):
        for name, own in content.get(role, {}).items():
            if not isinstance(own, dict):
                raise InputError(f"{role}.{name} must be a section, [{role}.{name}]")
            settings |= {f"{role}.{name}.{key}": value for key, value in own.items()}
    return settings


def _parts(plan: SweepPlan) -> set[str]:
    rankers = (f"rankers.{name}" for name in plan.rankers or ["mrmr"])
    return {*rankers, *(f"models.{name}" for name in plan.models)}


def _without(settings: dict[str, Any], parts: set[str]) -> dict[str, Any]:
    return {key: value for key, value in settings.items() if key.rpartition(".")[0] not in parts}
