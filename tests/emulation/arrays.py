"""The stand-in for `cupy.ndarray`: it neither mixes with NumPy arrays nor turns into one."""

import operator

import numpy as np

METHODS = """all any argmax argmin argsort astype clip copy cumsum diagonal dot fill flatten max
    mean min nonzero prod ravel repeat reshape round searchsorted sort squeeze std sum swapaxes
    take trace transpose var view"""
BINARY = "add sub mul truediv floordiv mod pow and or xor lshift rshift"
OTHER_OPERATORS = "eq ne lt le gt ge neg abs invert matmul"


class ndarray:
    __module__ = "cupy"
    __slots__ = ("_host",)
    __hash__ = None
    # NumPy's operators then defer to the reflected ones here.
    __array_ufunc__ = None

    def __init__(self, host):
        if host.dtype.kind not in "biufc":
            raise ValueError(f"Unsupported dtype {host.dtype}")
        self._host = host

    def __array__(self, dtype=None, copy=None):
        raise TypeError("Implicit conversion to a NumPy array is not allowed. Please use `.get()`")

    def get(self, *, order="C", out=None):
        if out is None:
            return np.array(self._host, order=order)
        if (out.dtype, out.shape) != (self.dtype, self.shape) or not out.flags.forc:
            raise TypeError("`out` must be contiguous, with the array's dtype and shape")
        out[...] = self._host
        return out

    def set(self, arr):
        if (arr.dtype, arr.shape) != (self.dtype, self.shape):
            raise TypeError("`arr` must have the array's dtype and shape")
        note_upload(arr.nbytes)
        self._host[...] = arr

    def __getitem__(self, index):
        found = self._host[_index(index)]
        # One element stays on the device, as a view.
        if isinstance(found, np.generic):
            found = self._host[(*np.index_exp[_index(index)], ...)]
        return wrap(found)

    def __setitem__(self, index, value):
        if isinstance(value, list | tuple):
            raise TypeError("a sequence cannot be assigned to a device array")
        self._host[_index(index)] = unwrap(value)

    def __dlpack__(self, **options):
        return self._host.__dlpack__(**options)

    def __dlpack_device__(self):
        return self._host.__dlpack_device__()

    def __iter__(self):
        return (self[i] for i in range(len(self)))

    @property
    def T(self):
        return ndarray(self._host.T)


def note_upload(n_bytes):
    """Hears of every transfer from the host; `python -m bench --rehearse` counts them."""


def wrap(value):
    if isinstance(value, np.ndarray | np.generic):
        return ndarray(np.asarray(value))
    return type(value)(map(wrap, value)) if type(value) in (list, tuple) else value


def unwrap(value):
    if isinstance(value, np.ndarray):
        raise TypeError(f"Unsupported type {type(value)}")
    if type(value) in (list, tuple):
        return type(value)(map(unwrap, value))
    return value._host if isinstance(value, ndarray) else value


def on_device(function):
    """A NumPy function that takes and gives device arrays."""

    def call(*args, **kwargs):
        return wrap(function(*unwrap(args), **{key: unwrap(kwargs[key]) for key in kwargs}))

    return call


def _index(index):
    """CuPy does take host arrays as indices."""
    if isinstance(index, tuple):
        return tuple(map(_index, index))
    if isinstance(index, np.ndarray):
        note_upload(index.nbytes)
    return index._host if isinstance(index, ndarray) else index


def _add_members():
    operators = [*OTHER_OPERATORS.split(), *(p + name for name in BINARY.split() for p in "ri")]
    for name in [*METHODS.split(), *(f"__{name}__" for name in [*operators, *BINARY.split()])]:
        setattr(ndarray, name, on_device(getattr(np.ndarray, name)))
    for name in ["shape", "ndim", "size", "dtype", "itemsize", "nbytes", "strides", "flags"]:
        setattr(ndarray, name, property(operator.attrgetter(f"_host.{name}")))
    for name in ["item", "tolist", "__len__", "__bool__", "__int__", "__float__", "__repr__"]:
        setattr(ndarray, name, lambda self, name=name: getattr(self._host, name)())


_add_members()
