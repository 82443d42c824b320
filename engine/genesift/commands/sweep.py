"""From a table to a results folder."""

import json
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from genesift.commands.named import build_sweep
from genesift.data.reading import read_dataset
from genesift.device import namespace, resolve_device
from genesift.io.files import to_json
from genesift.io.genes.rankings import read_ranking
from genesift.io.streams import blaming
from genesift.library.described import describe
from genesift.library.sweep import run_sweep
from genesift.notices import Notices, collecting
from genesift.options.data import Columns
from genesift.options.sweep import Compute, Search, SweepPlan
from genesift.progress import Progress, silent
from genesift.results.checkpoints import remove_other_checkpoints
from genesift.results.contents import CHECKPOINTS, all_files
from genesift.results.folder import claimed, require_room
from genesift.results.reuse import earlier_results, refusal
from genesift.results.schema import Summary
from genesift.results.summary import read_summary
from genesift.sweep.study import prepare
from genesift_kernels.threads import thread_count

log = Notices(__name__)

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
) -> Summary:
    """Sweep the table at `path`, resuming any work that `out` holds. Returns the summary.

    `notes` go into the summary, and may hold earlier stages' `seconds` and `earlier_notices`.
    """
    compute = _with_every_gpu(compute)
    models, rankers = build_sweep(plan)
    require_room(out, sweep_files(plan), [path, *plan.files().values(), *columns.files().values()])
    with collecting() as notices:
        data = read_dataset(path, replace(columns, keep=(*columns.keep, *map(str, plan.always))))
        require_room(out, sweep_files(plan), data.files.values())
        order = data.names[read_ranking(plan.ranking, data.names)] if plan.ranking else None
        if plan.ranking:
            data = replace(data, files=data.files | {"ranking": plan.ranking})
        with blaming(path):
            options = vars(Search.within(plan))
            study = prepare(data, None, models, rankers=rankers or None, ranking=order, **options)
        with claimed(out):
            if not overwrite:
                _protect_results(out, describe(study), plan.given() - {"models", "rankers"})
            sweep = run_sweep(study, compute, out / CHECKPOINTS, progress)
            sweep.noting(notices, **notes or {}).save(out, overwrite=True)
            if overwrite:
                remove_other_checkpoints(out, study.identity)
            return read_summary(out)


def sweep_files(plan: SweepPlan) -> list[str]:
    """The paths that a sweep may write within its folder."""
    return [*all_files("sweep", plan.models, plan.rankers), f"{CHECKPOINTS}/*"]


def _with_every_gpu(compute: Compute) -> Compute:
    if compute.client is None and resolve_device(compute.device) == "gpu":
        n_cards = namespace("gpu").cuda.runtime.getDeviceCount()
        if compute.workers is None and n_cards > 1:
            return replace(compute, workers=min(n_cards, thread_count()))
    return compute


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
