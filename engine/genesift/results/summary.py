"""A results folder's `summary.json`."""

import json
import platform
from collections.abc import Mapping
from importlib.metadata import version
from pathlib import Path
from typing import Any, cast

from genesift import __version__
from genesift.errors import InputError
from genesift.io.arrays import require_version
from genesift.io.files import to_json, write_json
from genesift.results.contents import SUMMARY
from genesift.results.schema import Summary

SUMMARY_VERSION = 1
_LIBRARIES = ("numpy", "scipy", "pandas", "numba", "scikit-learn", "jax", "flax", "optax")


def complete_summary(study: str, content: Mapping[str, Any]) -> Summary:
    """A study's `content`, as JSON's values, with the format's and the libraries' versions."""
    versions = {"genesift": __version__, "python": platform.python_version()}
    versions |= {name: version(name) for name in _LIBRARIES}
    known = {"format": SUMMARY_VERSION, "study": study, "inputs": {}, "versions": versions}
    return json.loads(to_json(known | dict(content)))


def write_summary(folder: Path, summary: Summary) -> None:
    """Write `summary` into a folder that holds only the files that it describes, and list those."""
    files = (path.relative_to(folder).as_posix() for path in folder.rglob("*") if path.is_file())
    write_json({**summary, "files": sorted(files)}, folder / SUMMARY)


def read_summary(folder: Path) -> Summary:
    """The summary in `folder`. One that is absent, damaged or too new is an `InputError`."""
    path = folder / SUMMARY
    if not path.is_file():
        raise InputError(f"{folder}: holds no {SUMMARY}, so it is not a finished results folder")
    try:
        summary = json.loads(path.read_text(encoding="utf-8"))
    except ValueError as error:
        raise InputError(f"{path}: is damaged: {error}") from None
    if not isinstance(summary, dict) or not {"format", "study"} <= summary.keys():
        raise InputError(f"{path}: was not written by genesift")
    require_version(path, summary["format"], SUMMARY_VERSION)
    return cast(Summary, summary)
