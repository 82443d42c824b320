"""From a file, maybe compressed, to its text. Every reader of text starts here."""

import io
import lzma
import unicodedata
import zipfile
import zlib
from collections.abc import Iterator
from compression import bz2, zstd
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import IO, Any

from isal import igzip, isal_zlib

from genesift.errors import InputError, listing

MAX_TEXT_BYTES = 4 * 2**30
MAX_LINE = 2**24
UNCOUNTED_BYTES = 2**27
"""How much of a file may be held before its whole size is checked."""
CODECS: dict[str, Any] = {".gz": igzip, ".bgz": igzip, ".bz2": bz2, ".xz": lzma, ".zst": zstd}
"""ISA-L unpacks twice as fast as zlib."""
SPREADSHEETS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
PARQUET = (".parquet", ".pq")

_BLOCK = 2**22
_DAMAGE: tuple[Any, ...] = (
    *(EOFError, OSError, zipfile.BadZipFile),
    *(isal_zlib.error, zlib.error, lzma.LZMAError, zstd.ZstdError),
)


@contextmanager
def blaming(path: Path) -> Iterator[None]:
    """Put the file's name before an `InputError`. Any other error is a bug, and passes."""
    try:
        yield
    except InputError as error:
        if str(error).startswith(f"{path}: "):
            raise
        raise InputError(f"{path}: {error}") from None


@contextmanager
def parsing(path: Path, *errors: type[Exception]) -> Iterator[None]:
    """Wrap a library's reader, which reports a damaged file through one of `errors`."""
    require_file(path)
    with blaming(path):
        try:
            yield
        except InputError:
            raise
        except errors as error:
            if isinstance(error, OSError) and error.filename:
                raise InputError(error.strerror) from None
            raise InputError(f"is truncated, damaged or not what its name says ({error})") from None


def require_file(path: Path) -> None:
    """Refuse a path at which there is no regular file."""
    if not path.is_file():
        cause = "is not a regular file" if path.exists() else "no such file"
        raise InputError(f"{path}: {cause}")


def inner_suffix(path: Path) -> str:
    """The suffix that tells the format, in lower case: `.csv` for `table.CSV.gz`."""
    is_packed = path.suffix.lower() in (*CODECS, ".zip")
    return (path.with_suffix("") if is_packed else path).suffix.lower()


def is_spreadsheet(path: Path) -> bool:
    """Whether the name is a workbook's."""
    return path.suffix.lower() in SPREADSHEETS


def is_text(path: Path) -> bool:
    """Whether the name is neither a workbook's nor a Parquet file's."""
    return inner_suffix(path) not in (*SPREADSHEETS, *PARQUET)


@contextmanager
def unpacked(path: Path) -> Iterator[IO[bytes]]:
    """The file's bytes, decompressed as its suffix says."""
    suffix = path.suffix.lower()
    with parsing(path, *_DAMAGE), ExitStack() as stack:
        if suffix == ".zip":
            archive = stack.enter_context(zipfile.ZipFile(path))
            yield stack.enter_context(_only_member(archive))
        else:
            yield stack.enter_context(CODECS.get(suffix, io).open(path, "rb"))


def _only_member(archive: zipfile.ZipFile) -> IO[bytes]:
    names = [
        name
        for name in archive.namelist()
        if not (name.endswith("/") or Path(name).name.startswith("."))
    ]
    if len(names) != 1:
        raise InputError(f"one file is needed in the archive, but it holds [{listing(names)}]")
    try:
        return archive.open(names[0])
    except RuntimeError as error:
        raise InputError(f"cannot be unpacked ({error}); unpack it first") from None


def text_blocks(path: Path, encoding: str = "utf-8", size: int = _BLOCK) -> Iterator[bytes]:
    """A file's text, in blocks of whole lines.

    Parameters
    ----------
    path : Path
        The file, compressed or not.
    encoding : str
        Its encoding. A byte that does not fit it is an error.
    size : int
        About how many characters a block holds.

    Yields
    ------
    bytes
        Composed UTF-8, with plain line ends and no byte-order mark.
    """
    with unpacked(path) as stream:
        if not is_text(path):
            raise InputError(f"cannot be read as {inner_suffix(path)} here; save it as .tsv")
        text, mark = io.TextIOWrapper(stream, encoding), "\ufeff"
        try:
            while start := text.read(size):
                if len(end := text.readline(MAX_LINE)) == MAX_LINE:
                    raise InputError(f"has a line of over {MAX_LINE:,} characters; use .h5ad")
                block, mark = start.removeprefix(mark) + end, ""
                if "\0" in block:
                    raise InputError(
                        "holds NUL bytes, so it is not plain text; for a table in UTF-16, "
                        "pass --encoding utf-16"
                    )
                yield unicodedata.normalize("NFC", block).encode()
        except UnicodeError:
            raise InputError(
                f"line {_undecodable_line(path, encoding):,} is not {encoding} text; save the file "
                "as UTF-8, or for a table name its encoding with --encoding (cp1252, utf-16, ...)"
            ) from None


def _undecodable_line(path: Path, encoding: str) -> int:
    """Lines are counted only now, since that would slow down every sound file."""
    number = 1
    with unpacked(path) as stream:
        text = io.TextIOWrapper(stream, encoding)
        try:
            while line := text.readline(MAX_LINE):
                number += line.endswith("\n")
        except UnicodeDecodeError as error:
            number += error.object.count(b"\n", 0, error.start)
    return number


def read_start(path: Path, encoding: str = "utf-8", size: int = 2**17) -> bytes:
    """The first of `text_blocks`: whole lines, with at least `size` characters if there are."""
    return next(text_blocks(path, encoding, size), b"")


def read_utf8(path: Path, encoding: str = "utf-8") -> bytes:
    """All of `text_blocks` in one piece. More than `MAX_TEXT_BYTES` is refused."""
    whole, is_counted = io.BytesIO(), False
    for block in text_blocks(path, encoding):
        whole.write(block)
        if not is_counted and whole.tell() > UNCOUNTED_BYTES:
            require_within_limit(path)
            is_counted = True
    return whole.getvalue()


def require_within_limit(path: Path) -> None:
    """An archive does not tell how much it holds, so it is unpacked once without being kept."""
    with unpacked(path) as stream:
        stream.seek(MAX_TEXT_BYTES)
        if stream.read(1):
            limit = f"{MAX_TEXT_BYTES / 2**30:g} GiB"
            raise InputError(f"holds more than {limit} of text; use Parquet or .h5ad")
