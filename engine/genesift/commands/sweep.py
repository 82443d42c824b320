"""From a table to a results folder."""

import json
import logging
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from genesift.commands import export
from genesift.commands.named import build_sweep
from genesift.data.reading import read_dataset
from genesift.device import namespace, resolve_device
from genesift.io.files import provenance, to_json
from genesift.io.genes.rankings import read_ranking
from genesift.io.streams import blaming
from genesift.options.data import Columns
from genesift.options.sweep import Compute, Search, SweepPlan
from genesift.progress import Progress, silent
from genesift.report.page import write_report
from genesift.results.checkpoints import remove_other_checkpoints
from genesift.results.contents import CHECKPOINTS, all_files
from genesift.results.folder import claimed, publishing, require_room
from genesift.results.reuse import earlier_results, refusal
from genesift.results.summary import complete_summary, read_summary, write_summary
from genesift.sweep.search import search
from genesift.sweep.study import prepare

log = logging.getLogger(__name__)

_GRID = ("step", "sizes", "max_size")


def sweep_table(
    path: Path,
    out: Path,
    plan: SweepPlan,
    columns: Columns,
    compute: Compute,
    *,
    overwrite: bool = False,
    progress: Progress = silent,
    notes: Mapping[str, Any] | None = None,
) -> dict[str, Any]:
    """Sweep the table at `path`, resuming any work that `out` holds. Returns the summary.

    `notes` go into the summary, and may hold the `seconds` of earlier stages.
    """
    compute = _with_every_gpu(compute)
    models, rankers = build_sweep(plan)
    require_room(out, sweep_files(plan), [path, *plan.files().values(), *columns.files().values()])
    data = read_dataset(path, replace(columns, keep=(*columns.keep, *map(str, plan.always))))
    require_room(out, sweep_files(plan), data.files.values())
    order = data.names[read_ranking(plan.ranking, data.names)] if plan.ranking else None
    with blaming(path):
        options = vars(Search.within(plan))
        study = prepare(data, None, models, rankers=rankers or None, ranking=order, **options)
    described = export.describe(study)
    grouped_by = described["data"]["grouped_by"]
    described["settings"] |= {"label": data.label, "groups": grouped_by}
    with claimed(out):
        if not overwrite:
            _protect_results(out, described, plan.given() - {"models", "rankers"})
        sweep = search(study, compute, out / CHECKPOINTS, progress)
        content = {
            **described,
            **export.summarize(sweep),
            "encoding": data.record or None,
            **(notes or {}),
        }
        content["seconds"] = content["seconds"] | sweep.seconds
        with publishing(out, "results") as staged:
            export.write_files(sweep, data.features, data.samples.index, staged)
            content["inputs"] = provenance({**_by_role(data.files, path), "ranking": plan.ranking})
            write_summary(staged, complete_summary("sweep", content))
        if overwrite:
            remove_other_checkpoints(out, study.identity)
        write_report(out)
        return read_summary(out)


def sweep_files(plan: SweepPlan) -> list[str]:
    """The paths that a sweep may write within its folder."""
    return [*all_files("sweep", plan.models, plan.rankers), f"{CHECKPOINTS}/*"]


def _with_every_gpu(compute: Compute) -> Compute:
    if compute.client is None and resolve_device(compute.device) == "gpu":
        n_cards = namespace("gpu").cuda.runtime.getDeviceCount()
        if compute.workers is None and n_cards > 1:
            return replace(compute, workers=n_cards)
    return compute


def _by_role(files: Mapping[str, Path], path: Path) -> dict[str, Path]:
    return {"table" if file == path else role: file for role, file in files.items()}


def _protect_results(out: Path, described: dict[str, Any], given: set[str]) -> None:
    """Refuse to replace anything that the checkpoints of this sweep could not bring back."""
    new = json.loads(to_json(described["settings"]))
    del new["ranking"]["method"]  # Rankers come and go as models do.
    fixed = {key: value for key, value in new.items() if key not in _GRID}
    if (earlier := earlier_results(out, "sweep", fixed, given)) is None:
        return
    if earlier["identity"] != described["identity"]:
        raise refusal(out, "results from other data")
    old = earlier["settings"]
    tried = {*old["models"], *old.get("rankers", [old["ranking"]["method"]])}
    if tried - {*new["models"], *new["rankers"]} or any(old[key] != new[key] for key in _GRID):
        log.info(
            "%s: the results will cover the rankers, models and sizes asked for now; "
            "earlier ones stay in checkpoints/, and come back when asked for again",
            out,
        )
