"""Choosing between the CPU and the GPU."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from types import ModuleType
from typing import Literal, get_args

from genesift.errors import InputError, require_choice

Device = Literal["cpu", "gpu"]
DeviceChoice = Literal["auto", "cpu", "gpu"]

_OUT_OF_MEMORY = re.compile(
    "RESOURCE_EXHAUSTED|[Oo]ut of memory|OUT_OF_MEMORY|ALLOC_FAILED|MemoryAllocation|bad_alloc"
)


def resolve_device(choice: DeviceChoice) -> Device:
    """The device to run on. Asking for a GPU that is not there is an error."""
    from genesift_kernels.device import gpu_available

    require_choice("device", choice, get_args(DeviceChoice))
    # JAX would otherwise claim three quarters of a card, which starves CuPy and other workers.
    # It opens the card on device "cpu" too.
    os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
    if choice != "cpu" and gpu_available():
        return "gpu"
    if choice == "gpu":
        raise InputError(
            "device 'gpu' was asked for, but CuPy finds no CUDA device. "
            "Install the cuda12 or cuda13 extra on a GPU node, or use device 'cpu'. "
            "If it is installed, python -c 'import cupy; cupy.show_config()' shows the cause."
        )
    return "cpu"


def namespace(device: Device) -> ModuleType:
    """CuPy for the GPU, NumPy for the CPU."""
    if device != "gpu":
        return import_module("numpy")
    from genesift_kernels.device import pool_allocations

    cupy = import_module("cupy")
    pool_allocations(cupy)
    return cupy


@contextmanager
def raising_memory_error() -> Iterator[None]:
    """Turn each way in which JAX and CuPy report a lack of memory into a `MemoryError`.

    CuPy's pool raises one itself. CUDA's driver and libraries give a `RuntimeError` that names a
    status. So does JAX, except on a repeated call, where it is a `ValueError`.
    """
    try:
        yield
    except (RuntimeError, ValueError) as error:
        if isinstance(error, InputError) or not _OUT_OF_MEMORY.search(str(error)):
            raise
        raise MemoryError(str(error)) from None


def release_card_memory(device: Device) -> None:
    """Give back what CuPy's pool holds idle, which JAX could not use."""
    if device == "gpu":
        namespace(device).get_default_memory_pool().free_all_blocks()
