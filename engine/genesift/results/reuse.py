"""Whether a run may take up a folder's earlier results, or needs `--overwrite` to replace them."""

import json
from collections.abc import Collection, Iterator, Mapping
from pathlib import Path
from typing import Any

from genesift.errors import InputError, listing
from genesift.io.files import to_json
from genesift.results.contents import REPORT, SUMMARY
from genesift.results.schema import Summary
from genesift.results.summary import read_summary


def refusal(folder: Path, held: str) -> InputError:
    """The error for earlier results that a run would replace."""
    return InputError(f"{folder}: already holds {held}; choose another --out, or pass --overwrite")


def earlier_results(
    folder: Path, study: str, settings: Mapping[str, Any], given: Collection[str]
) -> Summary | None:
    """The summary of what `folder` holds, if anything. Results of another kind are refused.

    Parameters
    ----------
    folder : Path
    study : str
        The kind of results that the run would write.
    settings : mapping
        Those of its settings that must be as they were.
    given : collection of str
        The names of those that are not at their defaults. Another release may not have recorded
        the others.
    """
    if not (folder / SUMMARY).exists():
        if (folder / REPORT).exists():
            raise refusal(folder, "a comparison")
        return None
    earlier = read_summary(folder)
    if earlier["study"] != study:
        raise refusal(folder, f"the results of {earlier['study']}")
    if changed := sorted(_changed(earlier["settings"], json.loads(to_json(settings)), given)):
        raise refusal(folder, f"results from other settings for {listing(changed)}")
    return earlier


def _changed(
    old: Mapping[str, Any], new: Mapping[str, Any], given: Collection[str]
) -> Iterator[str]:
    for key, value in new.items():
        before = old.get(key)
        if isinstance(before, dict) and isinstance(value, dict):
            yield from _changed(before, value, given)
        elif value not in (before, [before]) and (before is not None or key in given):
            yield key
