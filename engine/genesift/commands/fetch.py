"""Filling a folder with the public files that a study needs."""

import json
import re
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from filelock import FileLock

from genesift.errors import InputError
from genesift.host import entry_point
from genesift.io.addresses import Remote, remotes
from genesift.io.downloads import download, require_whole
from genesift.io.files import file_hash, require_writable, write_json
from genesift.io.streams import parsing, unpacked
from genesift.notices import Notices
from genesift.options.genes import Release
from genesift.progress import Progress, tracking

log = Notices(__name__)

MANIFEST = "downloads.json"
FORMAT = 1
KEGG_PAUSE = 0.35
"""KEGG blocks clients that make more than three calls a second."""
KEGG_LICENCE = (
    "KEGG's service is for academic use by people at academic institutions; "
    "others need a licence: https://www.kegg.jp/kegg/legal.html"
)


@entry_point
def fetch(out: str | Path, *, progress: Progress | None = None, **options: Any) -> dict[str, Path]:
    """Download the public files that a folder lacks, and note each one's origin and hash.

    Parameters
    ----------
    out : str or Path
        The folder.
    progress : callable, optional
        As for `ifs`. Each file is a stage, counted in bytes.
    **options
        The command's: `taxon`, `string`, `go`, `atlas`, `kegg`, `addresses`, `timeout`, `retries`.

    Returns
    -------
    dict of str to Path
        By role: `network`, `aliases`, `info`, `gaf` and `obo`; `atlas` for humans; and `kegg` and
        `kegg_names` if they were asked for.
    """
    release, folder = Release.of(options), Path(out).expanduser()
    wanted = remotes(release)
    require_writable(folder / MANIFEST)
    folder.mkdir(parents=True, exist_ok=True)
    if release.kegg:
        log.info(KEGG_LICENCE)
    paths = {}
    weights = {remote.name: 1 for remote in wanted.values()}
    with FileLock(folder / ".downloads.lock"), tracking(progress, weights) as progress:
        entries = _read_manifest(folder / MANIFEST)
        for role, remote in wanted.items():
            path = paths[role] = folder / remote.name
            entry = entries.get(remote.name)
            if path.exists() and entry is not None and entry["url"] in (remote.url, None):
                _require_unchanged(path, entry)
                continue
            if path.exists() and entry is None:
                require_whole(path)
                entries[remote.name] = _describe(path, remote) | {"url": None}
            else:
                log.info("downloading %s", remote.url)
                download(
                    remote.url,
                    path,
                    pause=KEGG_PAUSE if role.startswith("kegg") else 0,
                    timeout=release.timeout,
                    retries=release.retries,
                    progress=progress,
                )
                entries[remote.name] = _describe(path, remote)
            write_json({"format": FORMAT, "files": entries}, folder / MANIFEST)
    return paths


def _read_manifest(path: Path) -> dict[str, Any]:
    if not path.exists():
        return {}
    with parsing(path, ValueError):
        manifest = json.loads(path.read_bytes())
        if not isinstance(manifest, dict) or manifest.get("format") != FORMAT:
            raise InputError("is not a record of downloads that this release of genesift reads")
    return manifest["files"]


def _require_unchanged(path: Path, entry: dict[str, Any]) -> None:
    if file_hash(path) != entry["sha256"]:
        raise InputError(f"{path}: has changed since it was fetched; delete it to fetch it again")


def _describe(path: Path, remote: Remote) -> dict[str, Any]:
    with unpacked(path) as stream:
        # GO's files name the release that "current" stood for.
        dated = re.search(rb"(?:data-version|date-generated): *([!-~]+)", stream.read(2**14))
    return {
        "url": remote.url,
        "release": dated[1].decode() if dated else remote.release,
        "sha256": file_hash(path),
        "date": datetime.now(UTC).date().isoformat(),
    }
