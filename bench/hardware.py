"""What this machine is, and the fastest that it copies, multiplies matrices and counts bits."""

import platform
import re
from collections.abc import Callable
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np
from numba import get_num_threads, njit, prange
from numba.extending import intrinsic

from bench.harness import Work, best_time
from genesift.device import Device, namespace
from genesift_kernels.cuda import launch

SOURCE = Path(__file__).with_name("popcount.cu")
_MASKS = 16
COPY_BYTES = {"cpu": 2**30, "gpu": 2**31}
MATRIX_SIDE = {"cpu": 3072, "gpu": 8192}
GPU_BLOCKS, STEPS = 2**14, 2**12


@dataclass(frozen=True)
class Rates:
    """Per second. A copy counts the bytes that it reads and those that it writes."""

    bytes: float
    flops: float
    popcounts: float

    def floor(self, work: Work) -> float:
        """The seconds that the work's scarcest resource allows."""
        return max(getattr(work, name) / rate for name, rate in vars(self).items())

    def __str__(self) -> str:
        return (
            f"copies {self.bytes / 1e9:,.0f} GB/s, multiplies at {self.flops / 1e9:,.0f} GFLOP/s, "
            f"counts the bits of {self.popcounts / 1e9:,.0f} G words/s"
        )


def describe(device: Device) -> dict[str, Any]:
    named = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    machine = {"CPU": named[1] if named else platform.machine(), "cores": get_num_threads()}
    if device == "gpu":
        cuda = namespace(device).cuda
        machine["GPU"] = cuda.runtime.getDeviceProperties(cuda.Device().id)["name"].decode()
    libraries = {name: version(name) for name in ("numpy", "numba", "jax", "scikit-learn")}
    return {**machine, "Python": platform.python_version(), **libraries}


def rates(device: Device) -> Rates:
    return Rates(_copy_rate(device), _matrix_rate(device), _popcount_rate(device))


def _seconds(job: Callable[[], Any], device: Device) -> float:
    def finished() -> None:
        job()
        if device == "gpu":
            namespace(device).cuda.Device().synchronize()

    return best_time(finished, repeats=6)


def _copy_rate(device: Device) -> float:
    xp = namespace(device)
    source, target = xp.ones((2, COPY_BYTES[device] // 8), np.uint64)
    copy = _copy_in_threads if device == "cpu" else xp.copyto
    return 2 * source.nbytes / _seconds(lambda: copy(target, source), device)


def _matrix_rate(device: Device) -> float:
    """The faster of BLAS and JAX, in float32; on recent GPUs JAX's default is TF32."""
    import jax

    from genesift.models.neural.programs import jax_device

    side = MATRIX_SIDE[device]
    values = np.random.default_rng(0).random((side, side), np.float32)
    own, placed = namespace(device).asarray(values), jax.device_put(values, jax_device(device))
    products = lambda: own @ own, lambda: (placed @ placed).block_until_ready()
    return 2 * side**3 / min(_seconds(product, device) for product in products)


def _popcount_rate(device: Device) -> float:
    xp, chance = namespace(device), np.random.default_rng(0)
    if device == "cpu":
        words = chance.integers(2**64, size=(get_num_threads(), 2048), dtype=np.uint64)
        return 64 * STEPS * words.size / _seconds(lambda: _count_bits(words, 64 * STEPS), device)
    masks = xp.asarray(chance.integers(2**64, size=_MASKS, dtype=np.uint64))
    totals = xp.empty(256 * GPU_BLOCKS, np.int32)
    arguments = SOURCE, "count_bits", GPU_BLOCKS, 256, masks, STEPS, totals
    return len(totals) * STEPS * _MASKS / _seconds(lambda: launch(*arguments), device)


@njit(parallel=True)
def _copy_in_threads(target: np.ndarray, source: np.ndarray) -> None:
    for word in prange(len(source)):
        target[word] = source[word]


@intrinsic
def _popcount(_: Any, word: Any) -> Any:
    return word(word), lambda context, builder, signature, arguments: builder.ctpop(*arguments)


@njit(parallel=True)
def _count_bits(words: np.ndarray, n_steps: int) -> np.ndarray:
    """Each thread's row stays in its first cache."""
    totals = np.zeros(len(words), np.uint64)
    for thread in prange(len(words)):
        own, total = words[thread], np.uint64(0)
        for step in range(n_steps):
            mask = own[step % len(own)]
            for word in range(len(own)):
                total += _popcount(own[word] & mask)
        totals[thread] = total
    return totals
