"""Telling NumPy arrays from CuPy arrays, without importing CuPy before it is needed."""

import sys
from types import ModuleType
from typing import Any

import numpy as np

from genesift_kernels.limits import usable_memory

type Array = Any
"""A NumPy or a CuPy array."""


def gpu_available() -> bool:
    """Whether CuPy loads and finds a card."""
    try:
        import cupy
    except ImportError:  # CuPy is absent, or cannot load its libraries
        return False
    return bool(cupy.cuda.is_available())


def pool_allocations(cupy: ModuleType) -> None:
    """Give CuPy its memory pool back, unless the program has set up an allocator of its own.

    Importing cuDF or cuML, as dask-cuda's workers do, hands CuPy's allocations to RMM. By default
    RMM has no pool, so every temporary array would go to the driver and wait for the device.
    """
    hook = sys.modules.get("rmm.allocators.cupy")
    if hook and cupy.cuda.get_allocator() is hook.rmm_cupy_allocator:
        resources = sys.modules["rmm.mr"]
        if isinstance(resources.get_current_device_resource(), resources.CudaMemoryResource):
            cupy.cuda.set_allocator(cupy.get_default_memory_pool().malloc)


def on_gpu(array: Array) -> bool:
    """Whether this is a CuPy array."""
    return "cupy" in sys.modules and isinstance(array, sys.modules["cupy"].ndarray)


def array_module(array: Array) -> ModuleType:
    """CuPy for a CuPy array, else NumPy."""
    return sys.modules["cupy"] if on_gpu(array) else np


def to_host(array: Array) -> np.ndarray:
    """A NumPy array of the same values, copied only from a GPU."""
    return array.get() if on_gpu(array) else np.asarray(array)


def free_memory(xp: ModuleType) -> int:
    """Bytes that new arrays of this module can still take."""
    if xp is np:
        return usable_memory()
    unclaimed, _ = xp.cuda.runtime.memGetInfo()
    return int(unclaimed + xp.get_default_memory_pool().free_bytes())
