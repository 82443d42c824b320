"""Recognising genesift's files in a folder with no manifest, by their marks and the summary.

Such a folder was written by release 0.1.0, or was copied without its hidden files.
"""

import re
from contextlib import suppress
from pathlib import Path

from genesift.errors import InputError
from genesift.results.contents import REPORT, STAGES, SUMMARY, result_files, stage_files
from genesift.results.summary import read_summary

_GENERATOR = re.compile(rb'<meta name="generator" content="genesift (\w+)">')
_STAMP = re.compile(rb"\d+ (\d+ )?[0-9a-f]{20}")
_HEAD_BYTES = 4096


def figure_mark(name: str) -> str:
    """Stored in an SVG, this marks it as the figure that a report saved under `name`."""
    return f"genesift:{name}"


def recognised_files(folder: Path) -> dict[str, str]:
    """The part that each of genesift's files belongs to, by its path within `folder`."""
    return _results(folder) | _report(folder) | _stages(folder)


def _head(path: Path) -> bytes:
    with suppress(OSError), path.open("rb") as stream:
        return stream.read(_HEAD_BYTES)
    return b""


def _results(folder: Path) -> dict[str, str]:
    try:
        summary = read_summary(folder)
        files = summary.get("files") or result_files("sweep", summary["models"])
    except (InputError, KeyError, OSError):
        return {}
    return dict.fromkeys([SUMMARY, *files], "results")


def _report(folder: Path) -> dict[str, str]:
    files = []
    if generator := _GENERATOR.search(_head(folder / REPORT)):
        if generator[1] == b"comparison":
            files += [REPORT, *result_files("comparison")]
        elif (folder / SUMMARY).exists():  # Without its results, a report is someone's copy.
            files.append(REPORT)
    for path in folder.glob("figures/*.svg"):
        if f">{figure_mark(path.stem)}<".encode() in _head(path):
            files += [f"figures/{path.stem}.svg", f"figures/{path.stem}.png"]
    return dict.fromkeys(files, "report")


def _stages(folder: Path) -> dict[str, str]:
    found: dict[str, str] = {}
    for stage in STAGES:
        output, stamp = stage_files(stage)
        if _STAMP.fullmatch(_head(folder / stamp)):
            found |= {output: stage, stamp: stage}
    return found
