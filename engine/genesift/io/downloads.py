"""Downloading one file through pooch, so that only a whole, sound reply is kept."""

import time
from dataclasses import dataclass
from pathlib import Path

import pooch
import requests
from urllib3.exceptions import InvalidHeader
from urllib3.util import Retry

from genesift import __version__
from genesift.errors import InputError
from genesift.io.addresses import COMPRESSED
from genesift.io.files import replacing
from genesift.io.streams import unpacked
from genesift.io.tables.records import peek
from genesift.notices import Notices
from genesift.progress import Progress, silent

log = Notices(__name__)

LONGEST_WAIT = 600
"""A server that asks for more seconds than this is not waited for."""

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
    """Fetch a file, whole or not at all.

    Parameters
    ----------
    url : str
        Its address.
    path : Path
        Where it is saved.
    pause : float
        Seconds to wait before each attempt, unless the server asked for more with `Retry-After`.
    timeout : float
        Seconds that the server may stay silent.
    retries : int
        Further attempts after a fault that may pass.
    progress : callable
        Called with the file's name, the bytes that have arrived and their total.
    """
    headers, asked = {"User-Agent": f"genesift/{__version__}"}, 0.0
    if path.suffix in COMPRESSED:
        headers["Accept-Encoding"] = "identity"

    def attempt(url: str, scratch: str, cache: pooch.Pooch) -> None:
        nonlocal asked
        if asked:
            log.info(f"{url}: waiting {asked:.0f} s, as the server asks")
        time.sleep(max(pause, asked))
        asked = 0
        # pooch creates it readable by its owner alone, which a shared data folder cannot use.
        Path(scratch).unlink()
        http = pooch.HTTPDownloader(
            progressbar=_Bar(path.name, progress),
            chunk_size=2**18,
            timeout=timeout,
            headers=headers,
        )
        try:
            http(url, scratch, cache)
        except requests.HTTPError as error:
            status = 500 if error.response is None else error.response.status_code
            if not (status >= 500 or status in (408, 429)):
                raise _Refused(f"status {status}: {_ADVICE.get(status, error)}") from None
            if (asked := _wait_asked(error.response)) > LONGEST_WAIT:
                raise _Refused(f"status {status}: try again in {asked / 60:.0f} minutes") from None
            raise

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


def _wait_asked(reply: requests.Response | None) -> float:
    """The seconds that `Retry-After` gives as a number or a date; 0 without a valid one."""
    try:
        return 0 if reply is None else Retry().get_retry_after(reply.raw) or 0
    except InvalidHeader:
        return 0


def require_whole(path: Path) -> None:
    """Refuse an empty file, an error page, and a file that stops short."""
    # Any byte is Latin-1. Whether the text is sound is for the file's reader to say.
    peek(path, encoding="latin-1")
    with unpacked(path) as stream:
        last = b""
        while block := stream.read(2**22):
            last = block
        if path.suffix not in COMPRESSED and not last.endswith(b"\n"):
            raise InputError("stops in the middle of a line")
