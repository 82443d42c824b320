"""The stand-in for `cupy.RawModule`: CUDA source, compiled by g++ against `cuda.h`."""

import ctypes
import math
import re
import subprocess
from functools import cache, partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from emulation.arrays import ndarray
from genesift_kernels.cuda import signatures

COMMAND = [
    *("g++", "-std=c++20", "-O1", "-shared", "-fPIC", "-fno-strict-aliasing", "-fno-gnu-unique"),
    # A fortified longjmp refuses to switch stacks.
    "-U_FORTIFY_SOURCE",
    *("-fsanitize=bounds", "-fsanitize-undefined-trap-on-error"),
    *("-include", str(Path(__file__).with_name("cuda.h"))),
]
DYNAMIC_SHARED = re.compile(r"extern\s+__shared__\s+(?:__align__\(\d+\)\s+)?([\w ]+?)\s+(\w+)\[\];")
FAULTS = {1: "threads wait at a barrier that cannot open", 2: "a write past its shared memory"}
LARGEST_SHAPE = (2**31 - 1, 65_535, 65_535, 1024, 1024, 64)


class RawModule:
    def __init__(self, code, *, options=()):
        self._code = code

    def get_function(self, name):
        return partial(_launch, getattr(_compile(self._code), f"launch_{name}"))


@cache
def _compile(code):
    text = DYNAMIC_SHARED.sub(r"\1* \2 = (\1*)emulation::dynamic_shared;", code)
    text += "".join(f"\nEXPORT_KERNEL({name})" for name in signatures(code))
    with TemporaryDirectory() as folder:
        library = Path(folder, "kernels.so")
        subprocess.run([*COMMAND, "-o", library, "-x", "c++", "-"], input=text.encode(), check=True)
        return ctypes.CDLL(str(library))


def _launch(function, grid, block, args, *, shared_mem=0):
    shape = (*grid, 1, 1)[:3] + (*block, 1, 1)[:3]
    in_range = all(1 <= extent <= most for extent, most in zip(shape, LARGEST_SHAPE, strict=True))
    if not in_range or math.prod(block) > 1024 or shared_mem > 48 * 1024:
        raise RuntimeError(f"invalid launch: grid {grid}, block {block}, {shared_mem} shared bytes")
    values = [
        np.array(value._host.ctypes.data, np.uintp) if type(value) is ndarray else np.array(value)
        for value in args
    ]
    addresses = (ctypes.c_void_p * len(values))(*(value.ctypes.data for value in values))
    if fault := function(addresses, (ctypes.c_uint * 6)(*shape), int(shared_mem)):
        raise RuntimeError(f"{function.__name__}: {FAULTS[fault]}")
