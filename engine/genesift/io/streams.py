"""Opening files that may be compressed, and turning a failed read into a message."""

import lzma
import unicodedata
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import IO

import pyarrow as pa

from genesift.errors import InputError, listing

MAX_TEXT_BYTES = 4 * 2**30
_ARROW_CODECS = {".gz": "gzip", ".bgz": "gzip", ".bz2": "bz2", ".zst": "zstd"}


@contextmanager
def blaming(path: Path) -> Iterator[None]:
    """Put the file's name before whatever goes wrong while it is read."""
    try:
        yield
    except (ValueError, EOFError, OSError, zlib.error, lzma.LZMAError, zipfile.BadZipFile) as error:
        if str(error).startswith(f"{path}: "):
            raise
        if isinstance(error, ValueError):
            cause = str(error)
        elif isinstance(error, OSError) and error.filename:
            cause = str(error.strerror)
        else:
            cause = f"is truncated, damaged or not what its name says ({error})"
        raise InputError(f"{path}: {cause}") from None


def require_file(path: Path) -> None:
    if not path.is_file():
        cause = "is not a regular file" if path.exists() else "no such file"
        raise InputError(f"{path}: {cause}")


def require_distinct(out: Path, inputs: Iterable[Path]) -> None:
    """Refuse to write a result over one of its inputs."""
    if out.exists() and any(path.exists() and out.samefile(path) for path in inputs):
        raise InputError(f"{out}: is an input; choose another --out")


@contextmanager
def unpacked(path: Path) -> Iterator[IO[bytes]]:
    """The file's bytes, decompressed as its suffix says."""
    require_file(path)
    suffix = path.suffix.lower()
    with blaming(path), ExitStack() as stack:
        if suffix == ".zip":
            archive = stack.enter_context(zipfile.ZipFile(path))
            yield stack.enter_context(archive.open(_only_member(archive)))
        elif suffix == ".xz":
            yield stack.enter_context(lzma.open(path))
        else:
            # Arrow's own streams let its parser run without the interpreter's lock.
            codec = _ARROW_CODECS.get(suffix)
            yield stack.enter_context(pa.input_stream(path.absolute(), compression=codec))


def _only_member(archive: zipfile.ZipFile) -> str:
    names = [
        name
        for name in archive.namelist()
        if not (name.endswith("/") or Path(name).name.startswith("."))
    ]
    if len(names) != 1:
        raise InputError(f"one file is needed in the archive, but it holds [{listing(names)}]")
    return names[0]


def read_utf8(path: Path, encoding: str = "utf-8") -> bytes:
    """A whole text file as composed UTF-8, with plain line ends and no byte-order mark."""
    too_large = f"holds more than {MAX_TEXT_BYTES / 2**30:g} GiB of text; use Parquet or .h5ad"
    with unpacked(path) as stream:
        if path.stat().st_size > MAX_TEXT_BYTES:
            raise InputError(too_large)
        blocks = []
        while block := stream.read(max(path.stat().st_size, 2**24)):
            blocks.append(block)
            if sum(map(len, blocks)) > MAX_TEXT_BYTES:
                raise InputError(too_large)
        data = b"".join(blocks)
        if not (encoding == "utf-8" and data.isascii()):
            data = unicodedata.normalize("NFC", _decode(data, encoding)).encode()
        if b"\0" in data:
            raise InputError(
                "holds NUL bytes, so it is not plain text; for UTF-16, pass --encoding utf-16"
            )
    return plain_line_ends(data)


def plain_line_ends(data: bytes) -> bytes:
    return data.replace(b"\r\n", b"\n").replace(b"\r", b"\n") if b"\r" in data else data


def _decode(data: bytes, encoding: str) -> str:
    try:
        return data.decode(encoding).removeprefix("\ufeff")
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise InputError(
            f"line {line} is not {encoding} text; save the file as UTF-8, or for a table name "
            "its encoding with --encoding (such as cp1252 or utf-16)"
        ) from None
