"""Compiling JAX programs for an H100 that is not there. It needs JAX's CUDA plugin and ptxas."""

from collections.abc import Callable
from functools import cache
from typing import Any

import jax
from jax.experimental.topologies import get_topology_desc

MEMORY_BYTES = 84_942_979_072

_CARD = {
    "core_count": 132,
    "fpus_per_core": 128,
    "clock_rate_ghz": 1.98,
    "device_memory_size": MEMORY_BYTES,
    "memory_bandwidth": 3_352_320_000_000,
    "l2_cache_size": 50 * 2**20,
    "threads_per_warp": 32,
    "threads_per_block_limit": 1024,
    "threads_per_core_limit": 2048,
    "registers_per_block_limit": 2**16,
    "registers_per_core_limit": 2**16,
    "shared_memory_per_block": 48 * 2**10,
    "shared_memory_per_block_optin": 227 * 2**10,
    "shared_memory_per_core": 228 * 2**10,
    "block_dim_limit_x": 2**31 - 1,
    "block_dim_limit_y": 2**16 - 1,
    "block_dim_limit_z": 2**16 - 1,
    "cuda_compute_capability": "{major: 9 feature_extension: ACCELERATED_FEATURES}",
}
"""The SXM card with 80 GB, in the fields of XLA's `GpuDeviceInfoProto`."""


def open_no_card() -> None:
    """Start JAX on the CPU alone. Its CUDA plugin then loads without a driver.

    This must come before any other use of JAX in the process.
    """
    jax.config.update("jax_platforms", "cpu")
    jax.config.update("jax_enable_compilation_cache", False)
    jax.devices()


def compile_for_h100(function: Callable[..., Any], arguments: Any) -> Any:
    """The `jax.stages.Compiled` program, for arguments that need only have shapes and dtypes.

    Nothing is autotuned, so a real card may choose other kernels.
    """
    placed = jax.tree.map(
        lambda array: jax.ShapeDtypeStruct(array.shape, array.dtype, sharding=_card()), arguments
    )
    return jax.jit(function).lower(*placed).compile()


def memory_bytes(program: Any) -> int:
    """What a compiled program needs of the card: its arguments, results and temporaries."""
    sizes = program.memory_analysis()
    return sizes.argument_size_in_bytes + sizes.output_size_in_bytes + sizes.temp_size_in_bytes


@cache
def _card() -> jax.sharding.Sharding:
    fields = " ".join(f"{name}: {value}" for name, value in _CARD.items())
    description = (
        f'platform_name: "CUDA" device_description_str: "NVIDIA H100 80GB HBM3" '
        f"dnn_version_info {{major: 9 minor: 10}} gpu_device_info {{{fields}}}"
    )
    devices = get_topology_desc("h100", "cuda", target_config=description, topology="1x1x1").devices
    return jax.sharding.NamedSharding(jax.sharding.Mesh(devices, "card"), jax.P())
