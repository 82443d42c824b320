"""The decorator of every CPU kernel: Numba's compiler, with a cache outside the installation."""

import hashlib
import pickle
import sys
import uuid
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

import llvmlite
import numba
import numpy as np
from numba.core import serialize
from numba.core.caching import NullCache
from numba.core.compiler import CompileResult
from numba.extending import register_jitable

from genesift_kernels.cache import cache_folder
from genesift_kernels.threads import share

# Here, so that `threads` can be imported without Numba.
register_jitable(share)


def compiled(
    function: Callable[..., Any] | None = None,
    *,
    allocates: bool = True,
    inner: bool = False,
    **options: Any,
) -> Any:
    """Compile a function on its first call, or load it from the user's cache folder.

    It releases the GIL, and divides by zero as NumPy does. It runs on the calling thread:
    `threads.in_parts` spreads it over more. Only this package's functions are cached.

    Parameters
    ----------
    function : callable, optional
        Left out in the form `@compiled(inline="always")`.
    allocates : bool
        False for a function that makes no array. It then keeps no reference counts, which threads
        contend for, and which can keep a loop from being vectorised.
    inner : bool
        True for a function that only compiled code calls, which then compiles sooner. Python
        cannot call it.
    **options
        Further options of `numba.njit`.
    """
    if function is None:
        return partial(compiled, allocates=allocates, inner=inner, **options)
    options |= {"no_cfunc_wrapper": True, "no_cpython_wrapper": inner}
    if not allocates:
        options["_nrt"] = False
    # Machine code is linked by name, so each closure over other constants needs its own.
    for cell in function.__closure__ or ():
        function.__qualname__ += f"_{cell.cell_contents}"
    dispatcher: Any = numba.njit(nogil=True, error_model="numpy", **options)(function)
    if function.__module__.startswith(f"{__package__}.") and not inner:
        dispatcher._cache = _FilePerSignature(f"{function.__module__}.{function.__qualname__}")
    return dispatcher


class _FilePerSignature(NullCache):
    """Numba's own cache has an index, which two processes can leave pointing at the wrong code."""

    def __init__(self, name: str) -> None:
        self._name = name

    def load_overload(self, signature: Any, context: Any) -> Any:
        context.refresh()
        if path := self._path(signature, context.codegen()):
            with suppress(OSError, EOFError, pickle.UnpicklingError):
                return CompileResult._rebuild(context, *pickle.loads(path.read_bytes()))
        return None

    def save_overload(self, signature: Any, result: Any) -> None:
        path = self._path(signature, result.codegen)
        if path and not result.library.has_dynamic_globals:
            scratch = path.with_name(uuid.uuid4().hex)
            with suppress(OSError):  # A full disk costs only the time to compile again.
                scratch.write_bytes(serialize.dumps(result._reduce()))
                scratch.replace(path)

    def _path(self, signature: Any, codegen: Any) -> Path | None:
        # The nodes of a cluster share a home, but not always a kind of CPU.
        variant = _digest(repr((self._name, signature, codegen.magic_tuple())).encode())
        folder = cache_folder("kernels", _SOURCE_KEY)
        return folder and folder / variant


def _digest(*parts: bytes) -> str:
    return hashlib.sha256(b"\0".join(parts)).hexdigest()[:32]


def _source_key() -> str:
    """Changes with any file of the package, since kernels take in each other's code."""
    versions = sys.implementation.cache_tag, numba.__version__, llvmlite.__version__, np.__version__
    sources = sorted(Path(__file__).parent.rglob("*.py"))
    return _digest(repr(versions).encode(), *map(Path.read_bytes, sources))


# Read at import, so that it describes the code that runs even if the files change later.
_SOURCE_KEY = _source_key()
