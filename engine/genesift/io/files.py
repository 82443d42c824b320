"""Writing files whole or not at all, and hashing inputs."""

import hashlib
import json
import os
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from threading import get_native_id
from typing import Any

from genesift.errors import InputError


def require_writable(path: Path) -> None:
    """Fail now, not after the work, if a file cannot be written at `path`."""
    if path.is_dir():
        raise InputError(f"{path}: is a folder, but a file name is needed")
    folder = next(parent for parent in path.absolute().parents if parent.exists())
    if not (folder.is_dir() and os.access(folder, os.W_OK)):
        raise InputError(f"{path}: cannot be written, since {folder} is not a writable folder")


def require_distinct(out: Path, inputs: Iterable[Path]) -> None:
    """Refuse to write a result over one of its inputs."""
    if out.exists() and any(path.exists() and out.samefile(path) for path in inputs):
        raise InputError(f"{out}: is an input; choose another --out")


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A temporary path, with the same suffixes, that becomes `path` if the block succeeds."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".partial-{os.getpid()}-{get_native_id()}-{path.name}")
    try:
        yield partial
        with partial.open("rb+") as written:
            os.fsync(written.fileno())
        partial.replace(path)
    except OSError as error:
        if error.errno is None or error.filename not in (None, str(partial)):
            raise
        raise OSError(error.errno, os.strerror(error.errno), str(path)) from error
    finally:
        partial.unlink(missing_ok=True)


def write_json(content: Any, path: Path) -> None:
    """Write `to_json(content)`, whole or not at all."""
    with replacing(path) as partial:
        partial.write_text(to_json(content) + "\n", encoding="utf-8")


def to_json(content: Any) -> str:
    """JSON that may also hold paths and NumPy values."""
    return json.dumps(content, indent=2, allow_nan=False, default=_plain)


def _plain(value: Any) -> Any:
    return str(value) if isinstance(value, Path) else value.tolist()


def file_hash(path: Path) -> str:
    """The SHA-256 of a file's bytes, in hexadecimal."""
    with path.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()


def provenance(inputs: Mapping[str, Path | None]) -> dict[str, dict[str, str]]:
    """The name and hash of each file that was given, by its role."""
    given = ((role, path) for role, path in inputs.items() if path is not None)
    return {role: {"file": path.name, "sha256": file_hash(path)} for role, path in given}
