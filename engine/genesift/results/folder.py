"""Claiming a results folder, and publishing files in it without harm to anyone else's."""

import shutil
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from genesift.errors import InputError, listing
from genesift.io.files import file_hash, require_distinct, require_writable
from genesift.results.contents import CHECKPOINTS, SUMMARY
from genesift.results.manifest import PRIVATE, Entry, read_manifest, updating_manifest


def require_room(folder: Path, outputs: Iterable[str], inputs: Collection[Path] = ()) -> None:
    """Refuse, before any work, to write over an input or a file that genesift did not write.

    Parameters
    ----------
    folder : Path
        The results folder, which need not exist. Nothing is written.
    outputs : iterable of str
        The paths within it that the command may write.
    inputs : collection of Path
        The files that the command reads.
    """
    entries, outputs = read_manifest(folder), list(outputs)
    require_writable(folder / SUMMARY)
    # A part is replaced whole, so those of its files that are not written again are deleted.
    parts = {entries[name].part for name in outputs if name in entries}
    for name in {*outputs, *(name for name, entry in entries.items() if entry.part in parts)}:
        require_distinct(folder / name, inputs)
    _require_own(folder, outputs, entries)
    for subfolder in {(folder / name).parent for name in outputs} - {folder}:
        require_writable(subfolder / SUMMARY)


def _require_own(folder: Path, names: Iterable[str], entries: Mapping[str, Entry]) -> None:
    present = [name for name in names if (folder / name).exists(follow_symlinks=False)]
    if foreign := [name for name in present if name not in entries]:
        cause = f"{listing(foreign)}, which genesift did not write there"
    elif edited := [name for name in present if not entries[name].matches(folder / name)]:
        cause = f"{listing(edited)}, changed since genesift wrote it"
    else:
        return
    raise InputError(f"{folder}: already holds {cause}; move it, or choose another --out")


@contextmanager
def claimed(folder: Path) -> Iterator[None]:
    """Keep other runs out of `folder`. The system frees the lock however this process ends."""
    require_writable(folder / PRIVATE / "lock")
    (folder / PRIVATE).mkdir(parents=True, exist_ok=True)
    lock = FileLock(folder / PRIVATE / "lock", is_singleton=True)
    try:
        lock.acquire(blocking=False)
    except Timeout:
        raise InputError(f"{folder}: another run is using this folder") from None
    try:
        if lock.lock_counter == 1:
            _remove_unfinished(folder)
        yield
    finally:
        lock.release()


def _remove_unfinished(folder: Path) -> None:
    """What a killed run left."""
    shutil.rmtree(folder / PRIVATE / "staged", ignore_errors=True)
    for path in folder.glob(f"{CHECKPOINTS}/{'[0-9a-f]' * 20}*/**/.partial-[0-9]*.h5"):
        path.unlink()


@contextmanager
def publishing(folder: Path, part: str) -> Iterator[Path]:
    """An empty staging folder. Once all its files are written, they replace `part` of `folder`.

    The summary moves last. Files of that part that are not written again are deleted, unless they
    were changed in the meantime.
    """
    with claimed(folder):
        staged = folder / PRIVATE / "staged" / part
        staged.mkdir(parents=True)
        try:
            yield staged
            _replace_part(folder, part, staged)
        except InputError as error:
            # Messages name the place that was asked for.
            error.args = (str(error).replace(str(staged), str(folder)),)
            raise
        except OSError as error:
            if isinstance(error.filename, str):
                error.filename = error.filename.replace(str(staged), str(folder))
            raise
        finally:
            shutil.rmtree(staged, ignore_errors=True)


def _files_in(folder: Path) -> list[str]:
    """The paths of all files within `folder`, sorted, with those that vouch for others last."""
    found = (path.relative_to(folder).as_posix() for path in folder.rglob("*") if path.is_file())
    return sorted(found, key=lambda name: (name == SUMMARY or name.endswith(".stamp"), name))


def _replace_part(folder: Path, part: str, staged: Path) -> None:
    new = {name: Entry(part, [file_hash(staged / name)]) for name in _files_in(staged)}
    with updating_manifest(folder) as entries:
        # Nothing is lost where a file already holds what would be written.
        differing = [name for name, entry in new.items() if not entry.matches(folder / name)]
        _require_own(folder, differing, entries)
        outdated = {n: e for n, e in entries.items() if e.part == part and n not in new}
        # After a kill among the renames, both the old and the new files are known as genesift's.
        for name, entry in new.items():
            entries[name] = Entry(part, entry.hashes + entries.get(name, entry).hashes)
    for name in differing:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (staged / name).replace(folder / name)
    with updating_manifest(folder) as entries:
        for name, entry in outdated.items():
            if entry.matches(folder / name):
                (folder / name).unlink()
            del entries[name]
        entries |= new
