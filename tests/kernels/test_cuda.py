"""The launcher's checks, and the emulation that the other kernel tests rely on."""

import numpy as np
import pytest

from genesift.device import namespace, resolve_device
from genesift_kernels.cuda import launch
from genesift_kernels.device import to_host

SOURCE = """
using u64 = unsigned long long;

extern "C" __global__ void __launch_bounds__(256) total(
    const int* __restrict__ values,  // one per thread, (at most)
    int n, double scale, u64* sum) {
    extern __shared__ int partial[];
    int i = blockIdx.x * blockDim.x + threadIdx.x, value = i < n ? values[i] : 0;
    for (int step = 16; step; step /= 2) value += __shfl_down_sync(~0u, value, step);
    if (threadIdx.x % 32 == 0) partial[threadIdx.x / 32] = value;
    __syncthreads();
    if (threadIdx.x < blockDim.x / 32) atomicAdd(sum, u64(partial[threadIdx.x] * scale));
}

extern "C" __global__ void lanes(unsigned* out) {
    unsigned lane = threadIdx.x;
    out[lane] = __shfl_up_sync(~0u, lane, 3);
    out[32 + lane] = __shfl_xor_sync(~0u, lane, 5);
    out[64 + lane] = __shfl_sync(~0u, lane, 2, 8);
    out[96 + lane] = __ballot_sync(~0u, lane % 4 == 0);
    out[128 + lane] = __syncthreads_count(lane < 7);
}

extern "C" __global__ void deadlock(int half) {
    if (threadIdx.x < half) __syncwarp(); else __syncthreads();
}
"""


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    path = tmp_path_factory.mktemp("cuda") / "example.cu"
    path.write_text(SOURCE)
    return path


gpus = pytest.mark.parametrize(
    "device", ["emulated", pytest.param("gpu", marks=pytest.mark.gpu)], indirect=True
)


@gpus
def test_barriers_shared_memory_and_atomics(source, device):
    xp = namespace(resolve_device(device))
    total = xp.zeros(1, np.uint64)
    launch(
        source, "total", 4, 256, xp.arange(1000, dtype=np.int32), 1000, 2, total, shared_bytes=32
    )
    assert to_host(total).tolist() == [999_000]


@gpus
def test_warp_exchanges(source, device):
    out, lanes = namespace(device).empty((5, 32), np.uint32), np.arange(32)
    launch(source, "lanes", (1, 1), 32, out)
    expected = [np.where(lanes < 3, lanes, lanes - 3), lanes ^ 5, lanes // 8 * 8 + 2, 0x11111111, 7]
    np.testing.assert_array_equal(to_host(out), np.broadcast_arrays(*expected))


def test_arguments_are_checked_against_the_signature(source, emulated_gpu):
    values, total = emulated_gpu.zeros(8, np.int32), emulated_gpu.zeros(1, np.uint64)
    for arguments, message in [
        ((values, 8, 1.0), "takes 4 arguments, not 3"),
        ((values.get(), 8, 1.0, total), "values must be a CuPy array"),
        ((values.astype(np.int64), 8, 1.0, total), "values must hold int32, not int64"),
        ((values[::2], 4, 1.0, total), "values must be C-contiguous"),
        ((values, values.sum(), 1.0, total), "n must be a number on the host"),
        ((values, 8.5, 1.0, total), "cannot be interpreted as an integer"),
        ((values, np.int64(2**31), 1.0, total), "out of bounds for int32"),
    ]:
        with pytest.raises((TypeError, OverflowError), match=message):
            launch(source, "total", 1, 32, *arguments, shared_bytes=4)


def test_emulation_reports_faulty_launches(source, emulated_gpu):
    arguments = emulated_gpu.ones(64, np.int32), 64, 1, emulated_gpu.zeros(1, np.uint64)
    with pytest.raises(RuntimeError, match="cannot open"):
        launch(source, "deadlock", 1, 32, 16)
    with pytest.raises(RuntimeError, match="past its shared memory"):
        launch(source, "total", 1, 64, *arguments, shared_bytes=4)
    with pytest.raises(RuntimeError, match="invalid launch"):
        launch(source, "total", 0, 64, *arguments, shared_bytes=8)


@gpus
def test_device_arrays_stay_apart_from_host_arrays(device):
    xp, host = namespace(device), np.ones(3)
    array = xp.asarray(host)
    for mixing in (
        lambda: array + host,
        lambda: host * array,
        lambda: np.asarray(array),
        lambda: xp.maximum(array, host),
        lambda: range(array.argmax()),
    ):
        with pytest.raises(TypeError):
            mixing()
    array[1:] += np.float64(2) * array[0]
    assert isinstance(array.sum(), xp.ndarray)
    assert array.get().tolist() == [1, 3, 3]
    assert host.tolist() == [1, 1, 1]


@pytest.mark.gpu
def test_the_stand_in_offers_only_what_cupy_has():
    real = pytest.importorskip("cupy")
    from emulation import cupy as stand_in

    assert [name for name in stand_in.FROM_NUMPY if not hasattr(real, name)] == []
    assert {name for name in dir(stand_in.ndarray) if name[0] != "_"} <= set(dir(real.ndarray))
