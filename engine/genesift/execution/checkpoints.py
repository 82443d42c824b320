"""Finished jobs on disk, filed under a fingerprint of everything that they depend on."""

import hashlib
import json
from collections.abc import Iterator
from dataclasses import dataclass, fields, is_dataclass
from pathlib import Path
from typing import Any

import numpy as np

from genesift.arrays import is_sparse
from genesift.errors import InputError
from genesift.execution.code_identity import code_digest
from genesift.execution.runner import Done
from genesift.io.arrays import read_arrays, write_arrays
from genesift.notices import Notices

log = Notices(__name__)

_UNKNOWN = "code-that-cannot-be-read"


def fingerprint(*parts: Any) -> str:
    """A hash of arrays, dataclasses and plain values that is the same in every process.

    It covers the code of the caller's own estimators. Where that cannot be read, it is a mark
    under which `Checkpoints` keeps nothing.
    """
    text = json.dumps(parts, default=_content)
    return _UNKNOWN if _UNKNOWN in text else hashlib.sha256(text.encode()).hexdigest()[:20]


def versioned(name: str, algorithm: Any) -> str:
    """A folder's name for the checkpoints of a model or ranker, in this `version` of it."""
    version = getattr(algorithm, "version", 1)
    return name if version == 1 else f"{name}-v{version}"


def _content(part: Any) -> Any:
    if is_sparse(part):
        return part.shape, part.data, part.indices, part.indptr
    if isinstance(part, np.ndarray):
        digest = hashlib.sha256(np.ascontiguousarray(part).data).hexdigest()
        return part.dtype.str, part.shape, digest
    if isinstance(part, np.generic):
        return part.item()
    if is_dataclass(part) and type(part).__module__.startswith("genesift."):
        values = ((getattr(part, f.name), "optional" in f.metadata) for f in fields(part))
        # An optional field that is not set leaves earlier fingerprints as they were.
        return type(part).__name__, [v for v, optional in values if v is not None or not optional]
    return code_digest(part) or _UNKNOWN


@dataclass(frozen=True)
class Checkpoints:
    """One whole file per job, renamed into place: a kill cannot damage one that is there."""

    folder: Path | None
    """None keeps nothing."""

    def save(self, key: str, done: Done, *, compress: bool) -> None:
        if self.folder is not None and _UNKNOWN not in str(self.folder / key):
            path, details = self.folder / f"{key}.h5", {"device": done.device}
            write_arrays(path, "checkpoint", done.arrays, details, compress=compress)

    def load(self, pattern: str) -> Iterator[Done]:
        """The results whose keys match a glob pattern."""
        for path in sorted(self.folder.glob(f"{pattern}.h5")) if self.folder else ():
            try:
                arrays, details = read_arrays(path, "checkpoint")
            except InputError as error:
                log.warning("%s; its work is done again", error)
            else:
                yield Done(arrays, details["device"])
