"""The record of which files in a results folder genesift wrote."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from pathlib import Path, PurePosixPath

from filelock import FileLock

from genesift.errors import InputError
from genesift.io.arrays import require_version
from genesift.io.files import file_hash, write_json
from genesift.results.adoption import recognised_files

PRIVATE = ".genesift"
"""The subfolder for the manifest, the locks, and files that are not yet published."""
MANIFEST = f"{PRIVATE}/files.json"
MANIFEST_VERSION = 1


@dataclass(frozen=True)
class Entry:
    """One file that genesift wrote."""

    part: str
    """The files of a part, such as `results` or `report`, are replaced together."""
    hashes: list[str]
    """The SHA-256 of its content; while it is being replaced, of the old and of the new."""

    def matches(self, path: Path) -> bool:
        """Whether `path` still holds what genesift wrote."""
        return path.is_file() and file_hash(path) in self.hashes


def read_manifest(folder: Path) -> dict[str, Entry]:
    """The files that genesift wrote, by their paths within `folder`. Empty for other folders."""
    path = folder / MANIFEST
    if not path.is_file():
        found = recognised_files(folder).items()
        return {
            name: Entry(part, [file_hash(folder / name)])
            for name, part in found
            if _is_inside(name) and (folder / name).is_file()
        }
    try:
        content = json.loads(path.read_bytes())
        version, files = content["format"], content["files"]
        require_version(path, version, MANIFEST_VERSION)
        return {name: Entry(**entry) for name, entry in files.items() if _is_inside(name)}
    except (json.JSONDecodeError, UnicodeError, AttributeError, KeyError, TypeError) as error:
        raise InputError(f"{path}: is damaged ({error}); delete it, and run again") from None


def _is_inside(name: str) -> bool:
    """A folder may come from anyone, and must not make genesift delete files elsewhere."""
    path = PurePosixPath(name)
    return not path.is_absolute() and ".." not in path.parts


@contextmanager
def updating_manifest(folder: Path) -> Iterator[dict[str, Entry]]:
    """The entries of `read_manifest`, to change in place; they are saved afterwards."""
    with FileLock(folder / PRIVATE / "files.lock"):
        entries = read_manifest(folder)
        yield entries
        files = {name: asdict(entry) for name, entry in sorted(entries.items())}
        write_json({"format": MANIFEST_VERSION, "files": files}, folder / MANIFEST)
