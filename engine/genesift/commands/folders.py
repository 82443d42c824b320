"""Filling the results folder of an expression study, without harm to what it already holds."""

import json
import logging
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from genesift import __version__
from genesift.commands.settings import as_plain
from genesift.errors import listing
from genesift.io.files import file_hash, to_json
from genesift.io.streams import require_distinct, require_file
from genesift.report.page import write_report
from genesift.results.folder import claimed, earlier_summary, publishing, refusal
from genesift.results.summary import read_summary, write_summary

log = logging.getLogger(__name__)

_SHARED = ("metrics.tsv", "folds.tsv", "scores.h5", "dropped.tsv")
FILES = {
    "degnet": (*_SHARED, "genes.tsv", "enrichment.tsv"),
    "cnn": (*_SHARED, "loadings.tsv", "heatmaps.h5", "cnn.h5"),
}


def describe(settings: Any, seed: int) -> dict[str, Any]:
    """Settings for a summary. Files are known by their hashes, so only their names are kept."""
    return json.loads(to_json({**as_plain(settings, lambda path: path.name), "seed": seed}))


def fill_folder(
    out: Path,
    study: str,
    settings: dict[str, Any],
    inputs: Mapping[str, Path],
    work: Callable[[Path], dict[str, Any]],
    *,
    overwrite: bool,
) -> dict[str, Any]:
    """Publish the files that `work` writes and the summary that it returns.

    Results of the same settings and inputs are reused, and other results are protected.
    """
    for path in inputs.values():
        require_file(path)
    for name in FILES[study]:
        require_distinct(out / name, inputs.values())
    with claimed(out):
        if not overwrite and _is_finished(out, study, settings, inputs):
            log.info(f"{out}: already holds these results; pass --overwrite to compute them again")
            write_report(out)
            return read_summary(out)
        with publishing(out) as staged:
            content = {"settings": settings, **work(staged)}
            files = sorted(path.name for path in staged.iterdir())
            write_summary(staged, study, {**content, "files": files}, inputs)
        for outdated in set(FILES[study]) - set(files):
            (out / outdated).unlink(missing_ok=True)
        write_report(out)
        return read_summary(out)


def _is_finished(
    out: Path, study: str, settings: dict[str, Any], inputs: Mapping[str, Path]
) -> bool:
    if (earlier := earlier_summary(out, study, FILES[study])) is None:
        return False
    if changed := [key for key in settings if earlier["settings"].get(key) != settings[key]]:
        raise refusal(out, f"results for other settings of {listing(changed)}")
    hashes = {role: entry["sha256"] for role, entry in earlier["inputs"].items()}
    if hashes != {role: file_hash(path) for role, path in inputs.items()}:
        raise refusal(out, "results from other data")
    is_whole = all((out / name).exists() for name in earlier["files"])
    return is_whole and earlier["versions"]["genesift"] == __version__
