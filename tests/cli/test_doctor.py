import re
from types import SimpleNamespace

import numpy as np
import pytest

from genesift.models.neural import programs
from genesift_kernels.hypergeom import gpu


@pytest.fixture(autouse=True)
def any_jax_device(monkeypatch):
    """The emulated GPU is CuPy's alone."""
    monkeypatch.setattr(programs, "jax_device", lambda device: SimpleNamespace(device_kind="card"))


def test_a_sound_installation_passes(genesift, device):
    output = genesift("doctor", "--device", device)
    assert f"numpy {np.__version__}" in output
    assert re.search(f"kernels run on +{device}", output)
    assert output.count("agree with") == (2 if device == "cpu" else 4)


def test_a_gpu_that_gives_wrong_scores_fails(genesift, emulated_gpu, monkeypatch):
    score_cells = gpu.score_cells

    def off_by_a_little(*arguments):
        score_cells(*arguments)
        arguments[-1][-1] += 0.01

    monkeypatch.setattr(gpu, "score_cells", off_by_a_little)
    output = genesift("doctor", fails=True)
    assert re.search("GPU scores +FAILED: values differ from the CPU's", output)
    assert re.search("GPU mRMR +order and values agree", output)


def test_a_gpu_that_cannot_run_is_reported(genesift, emulated_gpu, monkeypatch):
    def broken(*arguments):
        raise RuntimeError("the driver is too old")

    monkeypatch.setattr(gpu, "launch", broken)
    assert "FAILED: the driver is too old" in genesift("doctor", fails=True)
