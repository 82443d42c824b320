"""From a table to a panel's results folder."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from genesift.commands.named import build_sweep
from genesift.data.reading import read_dataset
from genesift.io.streams import blaming
from genesift.library.panel import describe_panel, run_panel
from genesift.notices import collecting
from genesift.options.data import Columns
from genesift.options.panel import PanelPlan
from genesift.options.sweep import Compute
from genesift.progress import Progress, silent
from genesift.results.checkpoints import remove_other_checkpoints
from genesift.results.contents import CHECKPOINTS, all_files
from genesift.results.folder import claimed, require_room
from genesift.results.reuse import earlier_results, refusal
from genesift.results.schema import Summary
from genesift.results.summary import read_summary
from genesift.sweep.panel import prepare_panel

_TRIED = ("models", "rankers")


def panel_table(
    path: Path,
    out: Path,
    plan: PanelPlan,
    columns: Columns,
    compute: Compute,
    *,
    overwrite: bool = False,
    progress: Progress = silent,
    notes: Mapping[str, Any] | None = None,
) -> Summary:
    """Find a panel in the table at `path`, resuming any work that `out` holds. Returns the summary.

    `notes` go into the summary, and may hold earlier stages' `seconds` and `earlier_notices`.
    """
    models, rankers = build_sweep(plan.named())
    require_room(out, panel_files(plan), [path, *columns.files().values()])
    with collecting() as notices:
        data = read_dataset(path, replace(columns, keep=(*columns.keep, *map(str, plan.always))))
        require_room(out, panel_files(plan), data.files.values())
        with blaming(path):
            study = prepare_panel(data, plan, models, rankers)
        with claimed(out):
            if not overwrite:
                _protect_results(out, describe_panel(study, plan))
            panel = run_panel(study, plan, compute, out / CHECKPOINTS, progress)
            panel.noting(notices, **notes or {}).save(out, overwrite=True)
            if overwrite:
                remove_other_checkpoints(out, study.identity)
            return read_summary(out)


def panel_files(plan: PanelPlan) -> list[str]:
    """The paths that a panel may write within its folder."""
    return [*all_files("panel", plan.named().models), f"{CHECKPOINTS}/*"]


def _protect_results(out: Path, described: dict[str, Any]) -> None:
    settings = {key: value for key, value in described["settings"].items() if key != "sizes"}
    if earlier := earlier_results(out, "panel", settings, settings):
        if earlier["identity"] != described["identity"]:
            raise refusal(out, "results from other data")
        if any(earlier["settings"][key].keys() != settings[key].keys() for key in _TRIED):
            raise refusal(out, "results from other models or rankers")
