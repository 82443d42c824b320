"""From a results folder and a labelled cohort to a validation's folder."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from genesift.commands.predict import read_new_rows
from genesift.device import DeviceChoice
from genesift.errors import InputError
from genesift.io.streams import blaming
from genesift.library.loading import load
from genesift.library.validation import validate
from genesift.notices import collecting
from genesift.options.data import CohortRows, Columns
from genesift.options.panel import ValidationRules
from genesift.progress import Progress, silent
from genesift.results.contents import all_files
from genesift.results.folder import require_room
from genesift.results.reuse import earlier_results
from genesift.results.schema import Summary
from genesift.results.summary import read_summary


def validate_table(
    folder: Path,
    path: Path,
    out: Path,
    rules: ValidationRules,
    rows: CohortRows,
    *,
    device: DeviceChoice = "auto",
    overwrite: bool = False,
    progress: Progress = silent,
) -> Summary:
    """Score the models in `folder` on the cohort at `path`. Returns the new summary."""
    saved = load(folder)
    features = saved.model_named().intake.wanted.names
    if out.exists() and out.samefile(folder):
        raise InputError(f"{out}: holds the models to validate; choose another --out")
    require_room(out, all_files("validation"), [path, *rows.files().values()])
    if not overwrite:
        earlier_results(out, "validation", vars(rules), rules.given())
    with collecting() as notices:
        label = rows.label or saved.summary()["settings"].get("label")
        data = read_new_rows(path, replace(Columns(**vars(rows)), label=label), features)
        with blaming(path):
            meaning: dict[str, Any] = {"groups": rows.groups, "scale": rows.scale}
            result = validate(
                saved, data, rows.label, **meaning, **vars(rules), device=device, progress=progress
            )
    result.noting(notices).save(out, overwrite=overwrite)
    return read_summary(out)
