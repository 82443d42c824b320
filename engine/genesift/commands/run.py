"""A whole study from its config, reusing each stage while its inputs are unchanged."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from genesift.commands.config import ExpressionConfig, TableConfig, load_config
from genesift.commands.encode import encode_files
from genesift.commands.fetch import fetch
from genesift.commands.label import label_genes
from genesift.commands.panel import panel_files, panel_table
from genesift.commands.stages import Stages
from genesift.commands.sweep import sweep_files, sweep_table
from genesift.device import DeviceChoice, resolve_device
from genesift.errors import InputError
from genesift.host import entry_point
from genesift.io.streams import require_file
from genesift.library.loading import Saved, load
from genesift.notices import Notices, collecting
from genesift.options.base import Options
from genesift.options.genes import Sources
from genesift.options.sweep import Compute
from genesift.progress import Progress, as_stage, silent, tracking
from genesift.results.contents import INNER_PANEL, stage_files
from genesift.results.folder import claimed, require_room
from genesift.results.schema import Summary

log = Notices(__name__)


@entry_point
def run(
    config: str | Path,
    out: str | Path,
    *,
    data: str | Path | None = None,
    seed: int | None = None,
    overwrite: bool = False,
    device: DeviceChoice = "auto",
    threads: int | None = None,
    workers: int | None = None,
    client: Any = None,
    progress: Progress | None = None,
) -> Saved:
    """Run a whole study from a config. Running it again resumes it.

    Parameters
    ----------
    config : str or Path
        A TOML file, or the name of a shipped config.
    out : str or Path
        The results folder.
    data : str or Path, optional
        The folder of its input files; by default the config's.
    seed : int, optional
        Replaces the config's seed.
    overwrite : bool
        Whether results from other data or settings may be replaced.
    device, threads, workers, client, progress : optional
        As for `ifs`: where and how the work runs.

    Returns
    -------
    Saved
        The results in `out`.
    """
    compute = Compute(device=device, threads=threads, workers=workers, client=client)
    inputs, folder = None if data is None else Path(data).expanduser(), Path(out).expanduser()
    study = load_config(Path(config).expanduser(), inputs, seed)
    run_study(study, folder, compute, overwrite=overwrite, progress=progress or silent)
    return load(folder)


def run_study(
    config: TableConfig | ExpressionConfig,
    out: Path,
    compute: Compute,
    *,
    overwrite: bool = False,
    progress: Progress = silent,
    notes: Mapping[str, Any] | None = None,
) -> Summary:
    """Fetch, label, encode, find a panel and sweep, as `config` asks. Returns `out`'s summary."""
    if isinstance(config, ExpressionConfig):
        if compute.workers is not None or compute.client is not None:
            raise InputError("--workers and --scheduler apply to sweeps only")
        options = {"device": compute.device, "seed": config.seed, "overwrite": overwrite}
        return config.run(config.settings, out, progress=progress, **options)
    stages, table = Stages(out, overwrite), config.source
    if config.sweep is not None and config.sweep.ranking is not None:
        require_file(config.sweep.ranking)
    require_study_room(config, out)
    weights = {"fetch": bool(config.fetch), "encode": isinstance(table, Sources)}
    plans = {"panel": 2 * bool(config.panel), "sweep": 6 * bool(config.sweep)}
    with claimed(out), tracking(progress, weights | plans) as progress:
        with collecting() as notices:
            if isinstance(table, Sources):
                table = _encoded(config, table, stages, compute, progress)
        earlier = {"seconds": stages.seconds, "earlier_notices": notices}
        notes = {**config.captions, **(notes or {}), **earlier}
        how: dict[str, Any] = {"overwrite": overwrite, "notes": notes}
        if config.panel is not None:
            folder, how["progress"] = _panel_folder(config, out), as_stage(progress, "panel")
            summary = panel_table(table, folder, config.panel, config.columns, compute, **how)
            notes["panel"] = summary["panel"]
        if config.sweep is not None:
            how["progress"] = as_stage(progress, "sweep")
            summary = sweep_table(table, out, config.sweep, config.columns, compute, **how)
        return summary


def require_study_room(config: TableConfig, out: Path) -> None:
    """Refuse, before any work, a folder in which a run of `config` would harm a file."""
    stages = {"label": config.label is not None, "encode": isinstance(config.source, Sources)}
    staged = (name for stage, runs in stages.items() if runs for name in stage_files(stage))
    swept = sweep_files(config.sweep) if config.sweep else []
    require_room(out, [*staged, *swept], _inputs(config))
    if config.panel is not None:
        require_room(_panel_folder(config, out), panel_files(config.panel), _inputs(config))


def _panel_folder(config: TableConfig, out: Path) -> Path:
    return out if config.sweep is None else out / INNER_PANEL


def _inputs(config: TableConfig) -> list[Path]:
    groups = (group for group in vars(config).values() if isinstance(group, Options))
    table = [config.source] if isinstance(config.source, Path) else []
    return [*table, *(path for group in groups for path in group.files().values())]


def _encoded(
    config: TableConfig, sources: Sources, stages: Stages, compute: Compute, progress: Progress
) -> Path:
    # With a scheduler, --device speaks of the workers, and this may be a login node.
    device = resolve_device(
        "auto" if compute.client and compute.device == "gpu" else compute.device
    )
    if config.fetch is not None:
        fetch(config.data, **vars(config.fetch), progress=as_stage(progress, "fetch"))
    for path in sources.files().values():
        require_file(path)
    if config.label is not None:
        labels = stages.ensure("label", config.label, partial(label_genes, config.label))
        sources = replace(sources, labels=labels)
    return stages.ensure(
        "encode",
        sources,
        lambda to: encode_files(sources, to, device=device, progress=as_stage(progress, "encode")),
    )
