"""Where JAX runs the networks, and what it keeps of their compiled programs."""

import logging
from collections.abc import Callable, Hashable
from functools import cache, lru_cache, partial
from importlib.util import find_spec
from itertools import count
from threading import Lock
from typing import Any

import jax

from genesift.device import Device, DeviceChoice, resolve_device
from genesift.errors import InputError
from genesift.forks import require_usable_jax
from genesift.notices import Notices
from genesift_kernels.cache import cache_folder

log = Notices(__name__)

_PROGRAMS_IN_MEMORY = 8
"""Each holds about 17 MB and several hundred memory maps."""
_PROGRAMS_BETWEEN_CLEARINGS = 64
"""JAX keeps the traces of its own functions for every shape, about 0.5 MB for each program."""
_DISK_BYTES = 2**29
_n_made = count(1)
_lock = Lock()


def jax_device(device: Device) -> Any:
    """JAX's first device of this kind; an `InputError` if it has none."""
    require_usable_jax()
    faults: list[logging.LogRecord] = []

    def is_harmless(record: logging.LogRecord) -> bool:
        if record.exc_info:
            faults.append(record)
        return not record.exc_info

    # A CUDA plugin that cannot start logs a traceback, even if only the CPU is wanted.
    start_up = logging.getLogger("jax._src.xla_bridge")
    start_up.addFilter(is_harmless)
    try:
        return jax.local_devices(backend=device)[0]
    except RuntimeError:
        cause = "".join(f" ({record.exc_info[1]})" for record in faults if record.exc_info)
        raise InputError(
            f"JAX finds no {device.upper()}{cause}; the cuda12 or cuda13 extra installs its plugin"
        ) from None
    finally:
        start_up.removeFilter(is_harmless)


def network_device(choice: DeviceChoice) -> Device:
    """`resolve_device`, but `auto` gives the CPU, with a notice, if only CuPy has a card."""
    device = resolve_device(choice)
    try:
        jax_device(device)
    except InputError as error:
        if choice != "auto" or device == "cpu":
            raise
        log.warning(f"the network runs on the CPU: {error}")
        return "cpu"
    return device


def run(function: Callable[..., Any], settings: Hashable, arrays: Any, device: Device) -> Any:
    """Call `function(settings, *arrays)` as a compiled program.

    Parameters
    ----------
    function : callable
        A pure JAX function.
    settings : hashable
        Constants of the program.
    arrays : tuple of pytrees
        Those that are not yet on the device are sent there.
    device : {"cpu", "gpu"}
    """
    placed = jax.device_put(arrays, jax_device(device))
    leaves, structure = jax.tree.flatten(placed)
    signature = device, structure, *((leaf.shape, leaf.dtype) for leaf in leaves)
    with _lock:
        _keep_programs_on_disk()
        program = _program(function, settings, signature)
    return program(*placed)


@lru_cache(_PROGRAMS_IN_MEMORY)
def _program(function: Callable[..., Any], settings: Hashable, signature: Hashable) -> Any:
    """A function of its own for each signature: JAX keeps a program while its function lives."""
    if next(_n_made) % _PROGRAMS_BETWEEN_CLEARINGS == 0:
        jax.clear_caches()
    return jax.jit(partial(function, settings))


@cache
def _keep_programs_on_disk() -> None:
    """Turn on JAX's persistent cache, unless the user has set one up or turned it off."""
    config: Any = jax.config
    if config.jax_compilation_cache_dir is not None or not config.jax_enable_compilation_cache:
        return
    # JAX needs filelock to bound the cache, and fails on entries that were written without it.
    is_bounded = find_spec("filelock") is not None
    if folder := cache_folder("jax", jax.__version__ + ("" if is_bounded else "-unbounded")):
        config.update("jax_compilation_cache_max_size", _DISK_BYTES if is_bounded else -1)
        config.update("jax_persistent_cache_min_compile_time_secs", 0.2)
        config.update("jax_compilation_cache_dir", str(folder))
