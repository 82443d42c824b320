"""The user's cache folder, where compiled code is kept from one run to the next."""

import os
import shutil
import tempfile
import time
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path

_KEPT_SECONDS = 30 * 24 * 3600


@cache
def cache_folder(kind: str, key: str) -> Path | None:
    """The folder for one version of one kind of compiled code, made if need be.

    Folders of that kind which no process has asked for in 30 days are deleted.

    Parameters
    ----------
    kind : str
        What is kept, such as "kernels" or "jax".
    key : str
        Changes whenever older contents are of no more use.

    Returns
    -------
    Path or None
        None if there is nowhere to write.
    """
    for root in _roots():
        with suppress(OSError):
            root.mkdir(mode=0o700, parents=True, exist_ok=True)
            # The contents are run as code, so another user must not have put them there.
            if hasattr(os, "geteuid") and root.lstat().st_uid != os.geteuid():
                continue
            folder = root / kind / key
            folder.mkdir(parents=True, exist_ok=True)
            os.utime(folder)
            if os.access(folder, os.W_OK):
                _delete_unused(folder.parent)
                return folder
    return None


def _roots() -> Iterator[Path]:
    with suppress(RuntimeError, OSError):  # The user has no home.
        if chosen := os.environ.get("XDG_CACHE_HOME"):
            yield Path(chosen, "genesift")
        elif Path.home().is_dir():
            yield Path.home() / ".cache/genesift"
    with suppress(OSError):
        user = os.geteuid() if hasattr(os, "geteuid") else "cache"
        yield Path(tempfile.gettempdir(), f"genesift-{user}")


def _delete_unused(parent: Path) -> None:
    for folder in parent.iterdir():
        with suppress(OSError):  # Another process may be deleting it too.
            if folder.stat().st_mtime < time.time() - _KEPT_SECONDS:
                shutil.rmtree(folder)
