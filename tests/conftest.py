import shutil
import sys
from importlib import import_module
from importlib.util import find_spec

import pytest

from genesift_kernels.device import gpu_available


@pytest.fixture
def genesift():
    """Run a command in this process. It must succeed, or with `fails` end in a clean error."""
    # Imported here, so that the GPU tests run on nodes that have only the numeric libraries.
    testing = pytest.importorskip("typer.testing")
    from genesift.cli import app

    def run(*arguments, fails=False):
        result = testing.CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)
        assert (result.exit_code != 0) == fails, result.output
        return result.output

    return run


@pytest.fixture
def emulated_gpu(monkeypatch):
    """Put a stand-in in CuPy's place, which runs the CUDA kernels on the CPU, and return it."""
    if shutil.which("g++") is None:
        pytest.skip("emulating a GPU needs g++")
    from emulation import cupy

    # On its first import anndata looks for CuPy, and would then want parts that the stand-in lacks.
    if find_spec("anndata"):
        import_module("anndata")
    monkeypatch.setitem(sys.modules, "cupy", cupy)
    return cupy


@pytest.fixture(params=["cpu", "emulated", pytest.param("gpu", marks=pytest.mark.gpu)])
def device(request):
    """The device's name, as the library takes it: "cpu", then "gpu" emulated, then "gpu" real."""
    if request.param == "emulated":
        request.getfixturevalue("emulated_gpu")
    elif request.param == "gpu" and not gpu_available():
        pytest.skip("no CUDA device")
    return "cpu" if request.param == "cpu" else "gpu"


@pytest.fixture
def jax_device(device, monkeypatch):
    """`device`, for networks. Under emulation the CPU trains them in a GPU's batches."""
    import jax

    from genesift.models.neural import programs

    if device == "gpu" and sys.modules["cupy"].__version__ == "emulated":
        cpus = [programs.jax_device("cpu")]
        monkeypatch.setattr(jax, "local_devices", lambda backend=None: cpus)
    # A GPU would otherwise round the factors of each product to ten bits. JAX's context manager
    # would not reach the threads that train.
    before = jax.config.jax_default_matmul_precision
    jax.config.update("jax_default_matmul_precision", "highest")
    yield device
    jax.config.update("jax_default_matmul_precision", before)
