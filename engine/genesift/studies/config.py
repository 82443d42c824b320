"""A study's TOML file, checked in full before any work starts."""

import tomllib
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from importlib.resources import files
from pathlib import Path
from typing import Any

from genesift.errors import InputError, require_choice, unknown
from genesift.io.addresses import Release
from genesift.io.frames import AUTOMATIC, Layout
from genesift.io.streams import blaming
from genesift.ranking.mrmr import Mrmr
from genesift.studies.encoding import Sources
from genesift.studies.labelling import Categories
from genesift.studies.settings import build, build_models
from genesift.studies.sweeping import SweepPlan
from genesift.sweep.settings import Search

CONFIG_VERSION = 1
_SECTIONS = ("fetch", "label", "encode", "table", "rank", "sweep", "models", "degnet", "cnn")
_CAPTIONS = ("title", "class_names")


@dataclass(frozen=True, kw_only=True)
class LabelSection:
    expression: Path
    threshold: float | None = None
    categories: Categories = "tissue"
    value: str | None = None
    layout: Layout = AUTOMATIC


@dataclass(frozen=True, kw_only=True)
class TableSection:
    path: Path
    label: str | None = None
    layout: Layout = AUTOMATIC


@dataclass(frozen=True, kw_only=True)
class SweepSection(Search):
    models: tuple[str, ...]
    groups: str | None = None
    ranking: Path | None = None


@dataclass(frozen=True, kw_only=True)
class SweepConfig:
    data: Path
    fetch: Release | None
    label: LabelSection | None
    source: Sources | Path
    """What to encode, or a table that is ready."""
    plan: SweepPlan
    captions: dict[str, Any] = field(default_factory=dict)
    """The title and the class names, for the report."""


@dataclass(frozen=True)
class Captions:
    title: str | None = None
    class_names: dict[str, str] | None = None


@dataclass(frozen=True)
class ExpressionConfig:
    run: Callable[..., dict[str, Any]]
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
        content = tomllib.loads(config.read_text(encoding="utf-8-sig"))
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
    from genesift.studies.cnn_files import CnnSettings, run_cnn
    from genesift.studies.degnet_files import DegnetSettings, run_degnet

    own_seed = build(Search, {"seed": section.pop("seed", 0)}, f"[{name}]").seed
    kind, run = (CnnSettings, run_cnn) if name == "cnn" else (DegnetSettings, run_degnet)
    settings = build(kind, section, f"[{name}]", data)
    return ExpressionConfig(run, settings, own_seed if seed is None else seed)


def _sweep_config(content: dict[str, Any], data: Path, seed: int | None) -> SweepConfig:
    def section(kind: Any, name: str, **defaults: Any) -> Any:
        return build(kind, defaults | content.get(name, {}), f"[{name}]", data)

    builds_features = bool(content.keys() & {"fetch", "label", "encode"})
    if builds_features == ("table" in content):
        raise InputError("needs either a [table] section, or [encode] or [fetch] to make one")
    sweep = section(SweepSection, "sweep")
    if sweep.ranking and "rank" in content:
        raise InputError("[rank] has no effect, since [sweep] gives a ranking")
    search = Search(**{key: getattr(sweep, key) for key in vars(Search())})
    plan = SweepPlan(
        models=build_models(sweep.models, content.get("models", {})),
        search=search if seed is None else replace(search, seed=seed),
        ranking=sweep.ranking or section(Mrmr, "rank"),
        groups=sweep.groups,
    )
    if not builds_features:
        table = section(TableSection, "table")
        plan = replace(plan, label=table.label, layout=table.layout)
        return SweepConfig(data=data, fetch=None, label=None, source=table.path, plan=plan)

    release = section(Release, "fetch") if "fetch" in content else None
    fetched = {role: remote.name for role, remote in release.remotes().items()} if release else {}
    atlas = {"expression": fetched.pop("atlas")} if "atlas" in fetched else {}
    label = section(LabelSection, "label", **atlas) if "label" in content else None
    sources = section(Sources, "encode", **fetched)
    if (label is None) == (sources.labels is None):
        raise InputError("needs either labels in [encode], or a [label] section to make them")
    return SweepConfig(data=data, fetch=release, label=label, source=sources, plan=plan)
