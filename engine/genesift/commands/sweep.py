"""From a table to a results folder."""

import json
import logging
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from genesift.commands import export
from genesift.commands.named import build_sweep
from genesift.device import namespace, resolve_device
from genesift.io.expression.samples import patients
from genesift.io.files import provenance, to_json
from genesift.io.genes.rankings import read_ranking
from genesift.io.h5ad import read_record
from genesift.io.streams import blaming
from genesift.io.tables.labelled import Table, read_table
from genesift.models.base import Model
from genesift.options.data import Columns
from genesift.options.sweep import Compute, Search, SweepPlan
from genesift.progress import Progress, silent
from genesift.ranking.base import Ranker
from genesift.report.page import write_report
from genesift.results.checkpoints import remove_other_checkpoints
from genesift.results.contents import CHECKPOINTS, all_files
from genesift.results.folder import claimed, publishing, require_room
from genesift.results.reuse import earlier_results, refusal
from genesift.results.summary import complete_summary, read_summary, write_summary
from genesift.sweep.search import search
from genesift.sweep.study import Study, prepare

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
    table = read_table(path, label=columns.label, groups=plan.groups, layout=columns.layout)
    encoding = read_record(path) if path.suffix.lower() == ".h5ad" else None
    with blaming(path):
        groups = _groups(table)
    study = _prepare(path, table, groups, plan, models, rankers, is_network=bool(encoding))
    described = export.describe(study)
    described["settings"] |= {"label": table.label, "groups": getattr(groups, "name", None)}
    with claimed(out):
        if not overwrite:
            _protect_results(out, described, plan.given() - {"models", "rankers"})
        sweep = search(study, compute, out / CHECKPOINTS, progress)
        content = {**described, **export.summarize(sweep), "encoding": encoding, **(notes or {})}
        content["seconds"] = content["seconds"] | sweep.seconds
        with publishing(out, "results") as staged:
            export.write_files(sweep, table.features, table.rows.index, staged)
            content["inputs"] = provenance({"table": path, "ranking": plan.ranking})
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


def _groups(table: Table) -> pd.Series | None:
    """The column that was named, or else the patients, if one of them has several rows."""
    if table.groups is not None:
        return table.rows[table.groups]
    found = patients(table.rows.drop(columns=table.label).rename(index=str))
    if found is None or found.is_unique:
        return None
    log.info("rows with the same %r stay in one fold; --groups names another column", found.name)
    return found


def _prepare(
    path: Path,
    table: Table,
    groups: pd.Series | None,
    plan: SweepPlan,
    models: dict[str, Model],
    rankers: dict[str, Ranker],
    is_network: bool,
) -> Study:
    names, ranking = table.features.index, plan.ranking
    order = names[read_ranking(ranking, names)] if ranking else None
    with blaming(path):
        return prepare(
            table.values,
            table.rows[table.label],
            models,
            names=names,
            rankers=rankers or None,
            ranking=order,
            groups=groups,
            degree=table.rows.get("degree") if is_network else None,
            clusters=table.rows.get("cluster") if is_network else None,
            **vars(Search.within(plan)),
        )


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
