"""Launching the kernels of a `.cu` file, with the argument checks that CuPy leaves out.

Kernels are `extern "C"`, include no headers, and take plain C numbers and pointers to them.
"""

import operator
import re
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from types import ModuleType
from typing import Any

import numpy as np

from genesift_kernels.cancelling import stop_if_cancelled
from genesift_kernels.device import on_gpu

COMPILER_OPTIONS = ("--std=c++17",)

_C_TYPES = {
    "bool": np.bool_,
    "signed char": np.int8,
    "unsigned char": np.uint8,
    "short": np.int16,
    "unsigned short": np.uint16,
    "int": np.int32,
    "unsigned": np.uint32,
    "unsigned int": np.uint32,
    "long long": np.int64,
    "unsigned long long": np.uint64,
    "float": np.float32,
    "double": np.float64,
}
_HOST_NUMBERS: Any = (int, float, np.number, np.bool_)
_COMMENT = re.compile(r"//[^\n]*|/\*.*?\*/", re.DOTALL)
_ALIAS = re.compile(r"using\s+(\w+)\s*=\s*([\w ]+);")
_KERNEL = re.compile(r"__global__\s+void\s+(?:__launch_bounds__\([^)]*\)\s*)?(\w+)\s*\(([^)]*)\)")


@dataclass(frozen=True)
class Parameter:
    """One parameter of a CUDA kernel, as its source declares it."""

    name: str
    dtype: np.dtype
    is_pointer: bool

    def checked(self, value: Any) -> Any:
        """The value as CuPy must get it: it would pass any other type's bytes unchanged."""
        if self.is_pointer:
            if not on_gpu(value):
                raise TypeError(f"{self.name} must be a CuPy array, not {type(value)}")
            if value.dtype != self.dtype:
                raise TypeError(f"{self.name} must hold {self.dtype}, not {value.dtype}")
            if not value.flags.c_contiguous:
                raise TypeError(f"{self.name} must be C-contiguous")
            return value
        if not isinstance(value, _HOST_NUMBERS):
            raise TypeError(f"{self.name} must be a number on the host, not {type(value)}")
        # From a Python int, NumPy raises on overflow where it would wrap its own integers.
        return self.dtype.type(operator.index(value) if self.dtype.kind in "iu" else value)


@cache
def signatures(source: str) -> dict[str, list[Parameter]]:
    """The parameters of each kernel in some CUDA source."""
    code = _COMMENT.sub("", source)
    types = _C_TYPES | {alias: _C_TYPES[c] for alias, c in _ALIAS.findall(code) if c in _C_TYPES}

    def parameter(declaration: str) -> Parameter:
        *words, name = re.findall(r"\w+", declaration)
        c_type = " ".join(word for word in words if word not in ("const", "__restrict__"))
        return Parameter(name, np.dtype(types[c_type]), "*" in declaration)

    return {
        name: [parameter(declaration) for declaration in declarations.split(",")]
        for name, declarations in _KERNEL.findall(code)
    }


@cache
def _module(cupy: ModuleType, path: Path) -> tuple[Any, dict[str, list[Parameter]]]:
    source = path.read_text(encoding="utf-8")
    return cupy.RawModule(code=source, options=COMPILER_OPTIONS), signatures(source)


@cache
def _kernel(cupy: ModuleType, path: Path, name: str) -> tuple[Any, list[Parameter]]:
    module, parameters = _module(cupy, path)
    return module.get_function(name), parameters[name]


def launch(
    path: Path,
    name: str,
    grid: int | tuple[int, ...],
    block: int | tuple[int, ...],
    *arguments: Any,
    shared_bytes: int = 0,
) -> None:
    """Queue a kernel on the current stream, with up to 48 KiB of dynamic shared memory."""
    import cupy

    stop_if_cancelled()
    kernel, parameters = _kernel(cupy, path, name)
    if len(arguments) != len(parameters):
        raise TypeError(f"{name} takes {len(parameters)} arguments, not {len(arguments)}")
    values = tuple(map(Parameter.checked, parameters, arguments))
    kernel(_dimensions(grid), _dimensions(block), values, shared_mem=shared_bytes)


def _dimensions(extent: int | tuple[int, ...]) -> tuple[int, ...]:
    return tuple(map(int, extent)) if isinstance(extent, tuple) else (int(extent),)
