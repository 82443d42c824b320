"""Guarding a results folder against other runs, half-written files and overwriting."""

import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from genesift.errors import InputError, listing
from genesift.io.files import require_writable
from genesift.results.summary import SUMMARY, read_summary


@contextmanager
def claimed(folder: Path) -> Iterator[None]:
    """Keep other runs out of `folder`. The system frees the lock however this process ends."""
    require_writable(folder / SUMMARY)
    folder.mkdir(parents=True, exist_ok=True)
    lock = FileLock(folder / ".lock", is_singleton=True)
    try:
        lock.acquire(blocking=False)
    except Timeout:
        raise InputError(f"{folder}: another run is using this folder") from None
    try:
        if lock.lock_counter == 1:
            _remove_partial_files(folder)
        yield
    finally:
        lock.release()


def _remove_partial_files(folder: Path) -> None:
    """Those that a killed run left. Other subfolders may belong to other runs."""
    shutil.rmtree(folder / ".staged", ignore_errors=True)
    for path in (*folder.glob(".partial-*"), *folder.glob("checkpoints/**/.partial-*")):
        path.unlink()


@contextmanager
def publishing(folder: Path) -> Iterator[Path]:
    """A staging folder whose files move into `folder`, summary last, once all are written."""
    with claimed(folder):
        staged = folder / ".staged"
        staged.mkdir(exist_ok=True)
        try:
            yield staged
            files = (path for path in staged.rglob("*") if path.is_file())
            for path in sorted(files, key=lambda path: path.name == SUMMARY):
                target = folder / path.relative_to(staged)
                target.parent.mkdir(exist_ok=True)
                path.replace(target)
        finally:
            shutil.rmtree(staged, ignore_errors=True)


def refusal(folder: Path, held: str) -> InputError:
    return InputError(f"{folder}: already holds {held}; choose another --out, or pass --overwrite")


def earlier_summary(folder: Path, study: str, files: Iterable[str]) -> dict[str, Any] | None:
    """This study's summary in `folder`, if any. Another study or the user's files are refused."""
    if not (folder / SUMMARY).exists():
        if present := [name for name in (*files, "report.html") if (folder / name).exists()]:
            raise refusal(folder, listing(present))
        return None
    earlier = read_summary(folder)
    if earlier["study"] != study:
        raise refusal(folder, f"the results of {earlier['study']}")
    return earlier
