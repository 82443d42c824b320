"""A results folder's `summary.json`."""

import json
import platform
from collections.abc import Mapping
from importlib.metadata import version
from pathlib import Path
from typing import Any

from genesift import __version__
from genesift.errors import InputError
from genesift.io.arrays import require_version
from genesift.io.files import provenance, write_json
from genesift.results.contents import SUMMARY

SUMMARY_VERSION = 1
_LIBRARIES = ("numpy", "scipy", "pandas", "numba", "scikit-learn", "jax", "flax", "optax")


def write_summary(
    folder: Path, study: str, content: Mapping[str, Any], inputs: Mapping[str, Path | None]
) -> None:
    """Write `content` with the format's version, the libraries' and the hashes of `inputs`."""
    versions = {"genesift": __version__, "python": platform.python_version()}
    written = filter(Path.is_file, folder.rglob("*"))
    summary = {
        "format": SUMMARY_VERSION,
        "study": study,
        **content,
        "files": sorted(path.relative_to(folder).as_posix() for path in written),
        "inputs": provenance(inputs),
        "versions": versions | {name: version(name) for name in _LIBRARIES},
    }
    write_json(summary, folder / SUMMARY)


def read_summary(folder: Path) -> dict[str, Any]:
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
    return summary
