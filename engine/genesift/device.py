"""Choosing between the CPU and the GPU."""

import os
from importlib import import_module
from types import ModuleType
from typing import Literal, get_args

from genesift.errors import InputError, require_choice

Device = Literal["cpu", "gpu"]
DeviceChoice = Literal["auto", "cpu", "gpu"]


def resolve_device(choice: DeviceChoice) -> Device:
    """The device to run on. Asking for a GPU that is not there is an error."""
    from genesift_kernels.device import gpu_available

    require_choice("device", choice, get_args(DeviceChoice))
    if choice != "cpu" and gpu_available():
        # JAX would otherwise claim three quarters of the card and starve CuPy.
        os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
        return "gpu"
    if choice == "gpu":
        raise InputError(
            "device 'gpu' was asked for, but CuPy finds no CUDA device. "
            "Install the cuda12 or cuda13 extra on a GPU node, or use device 'cpu'."
        )
    return "cpu"


def namespace(device: Device) -> ModuleType:
    """CuPy for the GPU, NumPy for the CPU."""
    return import_module("cupy" if device == "gpu" else "numpy")
