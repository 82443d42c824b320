"""Telling a results folder's checkpoints from other files, and deleting outdated ones."""

from contextlib import suppress
from pathlib import Path

from genesift.io.arrays import kind_of
from genesift.results.contents import CHECKPOINTS


def is_checkpoint(path: Path) -> bool:
    """Checkpoints are too many for the manifest, but each says what it is."""
    return path.suffix == ".h5" and kind_of(path) == "checkpoint"


def remove_other_checkpoints(folder: Path, identity: str) -> None:
    """Delete the checkpoints in a results folder, except those of the sweep with `identity`."""
    for sweep in (folder / CHECKPOINTS).glob("[0-9a-f]" * len(identity) + "*/"):
        if not sweep.name.startswith(identity):
            for parent, _, names in sweep.walk(top_down=False):
                for path in filter(is_checkpoint, map(parent.joinpath, names)):
                    path.unlink()
                with suppress(OSError):  # it holds someone else's files
                    parent.rmdir()
