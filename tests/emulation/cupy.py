"""A strict stand-in for CuPy, on the CPU. Add a name only after finding it in CuPy's source."""

from contextlib import nullcontext
from types import SimpleNamespace

import numpy as np

from emulation import arrays
from emulation.arrays import ndarray, on_device, unwrap
from emulation.compiler import RawModule as RawModule

_SHARED_WITH_NUMPY = """bool_ int8 int16 int32 int64 intp uint8 uint16 uint32 uint64 float32 float64
    dtype finfo iinfo inf nan newaxis pi"""
_CREATING = "arange eye full linspace ones zeros"
_ELEMENTWISE = """abs add arcsinh bitwise_and bitwise_count bitwise_or ceil divide exp floor
    isfinite isnan log log1p log2 log10 logical_and logical_not logical_or maximum minimum multiply
    negative rint sign sqrt square subtract where"""
_ON_ARRAYS = """all amax amin any argmax argmin array_equal ascontiguousarray
    asfortranarray bincount broadcast_to clip concatenate copyto count_nonzero cumsum diag diagonal
    diff dot fill_diagonal flatnonzero full_like hstack matmul max mean min moveaxis nonzero
    ones_like outer pad quantile repeat reshape searchsorted split stack std sum take
    take_along_axis tile transpose unique var vstack zeros_like"""
_LINALG = "cholesky eigh inv norm qr svd"
FROM_NUMPY = " ".join([_SHARED_WITH_NUMPY, _CREATING, _ELEMENTWISE, _ON_ARRAYS]).split()

__version__ = "emulated"


def _needing_an_array(function):
    def call(first, *args, **kwargs):
        if not isinstance(first[0] if isinstance(first, list | tuple) else first, ndarray):
            raise TypeError(f"{function.__name__} needs a device array, not {type(first)}")
        return on_device(function)(first, *args, **kwargs)

    return call


def __getattr__(name):
    if name in _SHARED_WITH_NUMPY.split():
        return getattr(np, name)
    if name in _CREATING.split() + _ELEMENTWISE.split():
        return on_device(getattr(np, name))
    if name in _ON_ARRAYS.split():
        return _needing_an_array(getattr(np, name))
    raise AttributeError(f"the stand-in for CuPy has no {name!r}")


def asarray(a, dtype=None, order=None):
    if isinstance(a, ndarray):
        return ndarray(np.asarray(a._host, dtype, order))
    copy = ndarray(np.array(a, dtype, order=order or "K"))
    arrays.note_upload(copy.nbytes)
    return copy


def array(obj, dtype=None, *, order="K"):
    return asarray(obj, dtype).copy(order)


def asnumpy(a):
    return a.get() if isinstance(a, ndarray) else np.asarray(a)


def empty(shape, dtype=float, order="C"):
    """Filled with garbage, so that reading an unwritten cell shows."""
    host = np.empty(unwrap(shape), dtype, order)
    host.ravel("K").view(np.uint8).fill(0x7B)
    return ndarray(host)


def empty_like(prototype, dtype=None):
    return empty(prototype.shape, dtype or prototype.dtype)


def _sorting(function):
    def call(a, axis=-1, kind=None):
        if kind not in (None, "stable"):
            raise ValueError("kind can only be None or 'stable'")
        return _needing_an_array(function)(a, axis, "stable")

    return call


sort, argsort = _sorting(np.sort), _sorting(np.argsort)


def partition(a, kth, axis=-1):
    # CuPy iterates over any `kth` but a Python int, so NumPy's integers fail.
    return _needing_an_array(np.partition)(a, [kth] if isinstance(kth, int) else list(kth), axis)


def einsum(subscripts, *operands):
    return on_device(np.einsum)(subscripts, *operands)


def get_default_memory_pool():
    sizes = dict.fromkeys(["free_bytes", "used_bytes", "total_bytes"], lambda: 0)
    return SimpleNamespace(malloc=empty, free_all_blocks=lambda: None, **sizes)


class _Device(nullcontext):
    id, pci_bus_id = 0, "0000:00:00.0"

    def __init__(self):
        super().__init__(self)
        self.attributes = {"MultiProcessorCount": 2}

    def synchronize(self):
        pass


cuda = SimpleNamespace(
    is_available=lambda: True,
    Device=_Device,
    runtime=SimpleNamespace(
        memGetInfo=lambda: (2**30, 2**30),
        getDeviceCount=lambda: 1,
        getDeviceProperties=lambda device: {"name": b"emulated GPU"},
    ),
)
linalg = SimpleNamespace(
    **{name: _needing_an_array(getattr(np.linalg, name)) for name in _LINALG.split()}
)
random = SimpleNamespace(
    default_rng=lambda seed: SimpleNamespace(
        standard_normal=on_device(np.random.default_rng(seed).standard_normal)
    )
)
