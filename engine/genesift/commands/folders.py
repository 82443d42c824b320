"""Filling the results folder of a study that has no checkpoints, or reusing what it holds."""

from collections.abc import Callable, Mapping
from pathlib import Path

from genesift import __version__
from genesift.io.files import file_hash, provenance
from genesift.io.streams import require_file
from genesift.library.result import Result
from genesift.notices import Notices
from genesift.options.base import Options, as_plain
from genesift.report.page import write_report
from genesift.results.contents import all_files
from genesift.results.folder import claimed, require_room
from genesift.results.reuse import earlier_results, refusal
from genesift.results.schema import Summary
from genesift.results.summary import read_summary

log = Notices(__name__)


def run_into(
    out: Path,
    study: str,
    options: Options,
    seed: int,
    inputs: Mapping[str, Path],
    work: Callable[[], Result],
    notices: list[str],
    *,
    overwrite: bool,
) -> Summary:
    """Save the result of `work`, with the command's `notices`, in `out`. Returns the summary.

    Results of the same options, seed and inputs are reused, and other results are protected.
    """
    for path in inputs.values():
        require_file(path)
    require_room(out, all_files(study), inputs.values())
    # Files are known by their hashes, so only their names are kept.
    settings = {**as_plain(options), "seed": seed}
    with claimed(out):
        earlier = None if overwrite else earlier_results(out, study, settings, options.given())
        if earlier and _is_current(out, earlier, inputs):
            log.info(f"{out}: already holds these results; pass --overwrite to compute them again")
            write_report(out)
        else:
            result = work().noting(notices, settings=settings, inputs=provenance(inputs))
            result.save(out, overwrite=True)
        return read_summary(out)


def _is_current(out: Path, earlier: Summary, inputs: Mapping[str, Path]) -> bool:
    hashes = sorted(entry["sha256"] for entry in earlier["inputs"].values())
    if hashes != sorted(map(file_hash, inputs.values())):
        raise refusal(out, "results from other data")
    is_whole = all((out / name).exists() for name in earlier["files"])
    return is_whole and earlier["versions"]["genesift"] == __version__
