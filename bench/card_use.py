"""How busy the card is, as its driver's management library (NVML) reports it."""

import ctypes
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from threading import Event, Thread
from typing import Any

from genesift_kernels.device import gpu_available

_SAMPLE_SECONDS = 0.05
_FEWEST_SAMPLES = 20
"""The driver averages over up to a second, so it says nothing about shorter jobs."""


@contextmanager
def sampling(samples: list[int]) -> Iterator[None]:
    """Meanwhile, keep adding the percentage of the time in which a kernel ran."""
    if (opened := _open_card()) is None:
        yield
        return
    (nvml, card), stop = opened, Event()

    def sample() -> None:
        rates = (ctypes.c_uint * 2)()
        while not stop.wait(_SAMPLE_SECONDS):
            if nvml.nvmlDeviceGetUtilizationRates(card, rates) == 0:
                samples.append(rates[0])

    thread = Thread(target=sample, daemon=True)
    thread.start()
    try:
        yield
    finally:
        stop.set()
        thread.join()


def busy_share(samples: list[int]) -> float | None:
    """The samples' mean, from 0 to 1; None if there are too few."""
    return sum(samples) / len(samples) / 100 if len(samples) >= _FEWEST_SAMPLES else None


def _open_card() -> tuple[Any, ctypes.c_void_p] | None:
    if gpu_available():
        import cupy

        with suppress(OSError):
            nvml, card = ctypes.CDLL("libnvidia-ml.so.1"), ctypes.c_void_p()
            # NVML numbers the cards without regard to CUDA_VISIBLE_DEVICES.
            address = cupy.cuda.Device().pci_bus_id.encode()
            nvml.nvmlInit_v2()
            if nvml.nvmlDeviceGetHandleByPciBusId_v2(address, ctypes.byref(card)) == 0:
                return nvml, card
    return None
