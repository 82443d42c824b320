"""Downloading one file through pooch, so that only a whole, sound reply is kept."""

import time
from dataclasses import dataclass
from pathlib import Path

import pooch
import requests

from genesift.errors import InputError
from genesift.io.addresses import COMPRESSED
from genesift.io.files import replacing
from genesift.io.streams import unpacked
from genesift.io.tables.records import peek
from genesift.progress import Progress, silent

_ADVICE = {
    403: "access is refused, perhaps after too many calls",
    404: "check the species and the release; if the file has moved, give its new address",
}


class _Refused(Exception):
    """An answer that asking again will not change. pooch would retry a ValueError."""


@dataclass
class _Bar:
    """The part of tqdm's interface that pooch calls."""

    stage: str
    progress: Progress
    total: int = 0
    done: int = 0

    def update(self, amount: int) -> None:
        self.done += amount
        if self.total:
            self.progress(self.stage, min(self.done, self.total), self.total)

    def reset(self) -> None:
        self.done = 0

    close = reset


def download(
    url: str,
    path: Path,
    *,
    pause: float = 0,
    timeout: float = 60,
    retries: int = 3,
    progress: Progress = silent,
) -> None:
    """Fetch `url` to `path`, waiting `pause` seconds before each attempt."""

    def attempt(url: str, scratch: str, cache: pooch.Pooch) -> None:
        time.sleep(pause)
        # pooch creates it readable by its owner alone, which a shared data folder cannot use.
        Path(scratch).unlink()
        http = pooch.HTTPDownloader(
            progressbar=_Bar(path.name, progress),
            chunk_size=2**18,
            timeout=timeout,
            headers={"Accept-Encoding": "identity"} if path.suffix in COMPRESSED else {},
        )
        try:
            http(url, scratch, cache)
        except requests.HTTPError as error:
            status = 500 if error.response is None else error.response.status_code
            if status >= 500 or status in (408, 429):
                raise
            raise _Refused(f"status {status}: {_ADVICE.get(status, error)}") from None

    pooch.get_logger().setLevel("WARNING")
    with replacing(path) as partial:
        name = partial.name
        cache = pooch.Pooch(path.parent, "", {name: None}, {name: url}, retry_if_failed=retries)
        try:
            cache.fetch(name, downloader=attempt)
            require_whole(partial)
        except (_Refused, requests.RequestException, InputError) as error:
            cause = str(error).replace(f"{partial}:", "the reply")
            raise InputError(f"{url}: download failed: {cause}") from None


def require_whole(path: Path) -> None:
    """Refuse an empty file, an error page, and a file that stops short."""
    peek(path)
    with unpacked(path) as stream:
        last = b""
        while block := stream.read(2**22):
            last = block
        if path.suffix not in COMPRESSED and not last.endswith(b"\n"):
            raise InputError("stops in the middle of a line")
