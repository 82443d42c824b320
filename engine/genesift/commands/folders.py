"""Filling the results folder of an expression study, without harm to what it already holds."""

import logging
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from genesift import __version__
from genesift.commands.settings import as_plain
from genesift.io.files import file_hash, provenance
from genesift.io.streams import require_file
from genesift.options.base import Options
from genesift.report.page import write_report
from genesift.results.contents import all_files
from genesift.results.folder import claimed, publishing, require_room
from genesift.results.reuse import earlier_results, refusal
from genesift.results.summary import complete_summary, read_summary, write_summary

log = logging.getLogger(__name__)


def fill_folder(
    out: Path,
    study: str,
    options: Options,
    seed: int,
    inputs: Mapping[str, Path],
    work: Callable[[Path], dict[str, Any]],
    *,
    overwrite: bool,
) -> dict[str, Any]:
    """Publish the files that `work` writes and the summary that it returns, with their report.

    Results of the same options, seed and inputs are reused, and other results are protected.
    """
    for path in inputs.values():
        require_file(path)
    require_room(out, all_files(study), inputs.values())
    # Files are known by their hashes, so only their names are kept.
    settings = {**as_plain(options, lambda path: path.name), "seed": seed}
    with claimed(out):
        earlier = None if overwrite else earlier_results(out, study, settings, options.given())
        if earlier and _is_current(out, earlier, inputs):
            log.info(f"{out}: already holds these results; pass --overwrite to compute them again")
        else:
            with publishing(out, "results") as staged:
                content = {"settings": settings, **work(staged), "inputs": provenance(inputs)}
                write_summary(staged, complete_summary(study, content))
        write_report(out)
        return read_summary(out)


def _is_current(out: Path, earlier: dict[str, Any], inputs: Mapping[str, Path]) -> bool:
    hashes = sorted(entry["sha256"] for entry in earlier["inputs"].values())
    if hashes != sorted(map(file_hash, inputs.values())):
        raise refusal(out, "results from other data")
    is_whole = all((out / name).exists() for name in earlier["files"])
    return is_whole and earlier["versions"]["genesift"] == __version__
