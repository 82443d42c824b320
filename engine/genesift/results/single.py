"""An output that is one file, which may happen to lie in a results folder."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path

from genesift.errors import InputError
from genesift.io.files import file_hash, require_distinct, require_writable
from genesift.io.tables.writing import require_table_name
from genesift.results.adoption import recognised_files
from genesift.results.checkpoints import is_checkpoint
from genesift.results.contents import REPORT, SUMMARY
from genesift.results.folder import require_room
from genesift.results.manifest import MANIFEST, PRIVATE, Entry, read_manifest, updating_manifest

_PART = "single"


@contextmanager
def single_output(out: Path, inputs: Collection[Path]) -> Iterator[None]:
    """Wrap the work that writes `out` from `inputs`, after checking that nothing would be lost.

    A file outside any results folder is replaced. Inside one, only an earlier single output is.
    """
    require_distinct(out, inputs)
    place = out.parent.resolve() / out.name
    # No file of a results folder lies deeper than in one subfolder, checkpoints aside.
    for folder in filter(_holds_results, place.parents[:2]):
        name = place.relative_to(folder).as_posix()
        entry = read_manifest(folder).get(name)
        if (entry and entry.part != _PART) or name in (SUMMARY, REPORT) or PRIVATE in place.parts:
            raise InputError(f"{out}: belongs to the results in {folder}; choose another --out")
    if is_checkpoint(out):
        raise InputError(f"{out}: is a sweep's checkpoint; choose another --out")
    (require_writable if out.suffix.lower() == ".h5ad" else require_table_name)(out)
    if not _holds_results(place.parent):
        yield
        return
    require_room(out.parent, [out.name])
    yield
    with updating_manifest(out.parent) as entries:
        entries[out.name] = Entry(_PART, [file_hash(out)])


def _holds_results(folder: Path) -> bool:
    return (folder / MANIFEST).is_file() or bool(recognised_files(folder))
