"""Versioned HDF5 files of plain arrays and JSON settings. Loading one runs no code."""

import io
import json
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Any

import h5py
import numpy as np

from genesift.errors import InputError
from genesift.io.files import replacing, to_json

_VERSIONS = {"model": 2, "cnn": 2}
"""The version that is written, where it is not 1. Every earlier one can be read."""


def write_arrays(
    path: Path,
    kind: str,
    arrays: Mapping[str, np.ndarray],
    details: Mapping[str, Any] | None = None,
    *,
    compress: bool = False,
) -> None:
    """Write numeric arrays, whose names may hold slashes, and a JSON document of `details`."""
    # HDF5 can crash on a full disk, so it only ever writes to memory.
    content = io.BytesIO()
    with h5py.File(content, "w") as file:
        file.attrs.update(format=f"genesift {kind}", version=_VERSIONS.get(kind, 1))
        file["details"] = to_json(details or {})
        group = file.create_group("arrays")
        for name, array in arrays.items():
            packing = {"compression": 1} if compress and np.size(array) > 2**16 else {}
            group.create_dataset(name, data=array, **packing)
    with replacing(path) as partial:
        partial.write_bytes(content.getbuffer())


def read_arrays(
    path: Path, kind: str, *, only: Collection[str] | None = None
) -> tuple[dict[str, np.ndarray], dict[str, Any]]:
    """The arrays (all, or those named in `only`) and the details of a `write_arrays` file."""
    arrays: dict[str, np.ndarray] = {}

    def collect(name: str, item: Any) -> None:
        if isinstance(item, h5py.Dataset) and (only is None or name in only):
            arrays[name] = np.asarray(item[()])

    with path.open("rb") as stream:
        try:
            with h5py.File(stream) as file:
                if file.attrs.get("format") != f"genesift {kind}":
                    raise InputError(f"{path}: is not a genesift {kind} file")
                require_version(path, file.attrs["version"], _VERSIONS.get(kind, 1))
                file["arrays"].visititems(collect)
                return arrays, json.loads(file["details"][()])
        except (OSError, KeyError, RuntimeError, json.JSONDecodeError) as error:
            raise InputError(f"{path}: is damaged or not HDF5: {error}") from None


def kind_of(path: Path) -> str | None:
    """The `kind` that `write_arrays` stored in a file, or None for any other file."""
    try:
        with h5py.File(path, locking=False) as file:
            found = str(file.attrs.get("format"))
    except OSError:
        return None
    return found.removeprefix("genesift ") if found.startswith("genesift ") else None


def require_version(path: Path, found: object, supported: int) -> None:
    """Refuse a file whose format is newer than this release reads."""
    if found not in range(1, supported + 1):
        raise InputError(
            f"{path}: has format version {found}, but this release reads version {supported}; "
            "upgrade genesift"
        )
