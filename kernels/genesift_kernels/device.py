"""Telling NumPy arrays from CuPy arrays, without importing CuPy before it is needed."""

import sys
from importlib.util import find_spec
from types import ModuleType
from typing import Any, TypeAlias

import numpy as np

Array: TypeAlias = Any
"""A NumPy or a CuPy array."""


def gpu_available() -> bool:
    if "cupy" not in sys.modules and find_spec("cupy") is None:
        return False
    import cupy

    return bool(cupy.cuda.is_available())


def on_gpu(array: Array) -> bool:
    return "cupy" in sys.modules and isinstance(array, sys.modules["cupy"].ndarray)


def array_module(array: Array) -> ModuleType:
    return sys.modules["cupy"] if on_gpu(array) else np


def to_host(array: Array) -> np.ndarray:
    return array.get() if on_gpu(array) else np.asarray(array)


def free_memory(xp: ModuleType) -> int:
    """Bytes that new arrays of this module can still take."""
    if xp is np:
        import psutil

        return int(psutil.virtual_memory().available)
    unclaimed, _ = xp.cuda.runtime.memGetInfo()
    return int(unclaimed + xp.get_default_memory_pool().free_bytes())
