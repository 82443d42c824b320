"""Choosing a device, and living beside the other GPU libraries."""

import os
import sys
from types import SimpleNamespace

import numpy as np
import pytest

from genesift.device import namespace, resolve_device
from genesift.errors import InputError
from genesift.models.base import Split
from genesift.models.knn import Knn


def test_a_cupy_that_cannot_load_means_no_gpu(tmp_path, monkeypatch):
    (tmp_path / "cupy.py").write_text("raise ImportError('libcudart.so.13: no such file')")
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.delitem(sys.modules, "cupy", raising=False)
    assert resolve_device("auto") == "cpu"
    with pytest.raises(InputError, match="show_config"):
        resolve_device("gpu")


def test_jax_claims_no_card_on_the_cpu_either(monkeypatch):
    monkeypatch.delenv("XLA_PYTHON_CLIENT_PREALLOCATE", raising=False)
    resolve_device("cpu")
    assert os.environ["XLA_PYTHON_CLIENT_PREALLOCATE"] == "false"


@pytest.mark.parametrize(
    ("allocator", "resource", "is_replaced"),
    [("rmm", "plain", True), ("rmm", "pool", False), ("the program's", "plain", False)],
)
def test_only_rmm_without_a_pool_gives_way_to_cupys_pool(
    emulated_gpu, monkeypatch, allocator, resource, is_replaced
):
    kinds, chosen = {name: type(name, (), {}) for name in ("plain", "pool")}, []
    resources = SimpleNamespace(
        CudaMemoryResource=kinds["plain"], get_current_device_resource=kinds[resource]
    )
    monkeypatch.setitem(sys.modules, "rmm.mr", resources)
    monkeypatch.setitem(
        sys.modules, "rmm.allocators.cupy", SimpleNamespace(rmm_cupy_allocator="rmm")
    )
    monkeypatch.setattr(emulated_gpu.cuda, "get_allocator", lambda: allocator, raising=False)
    monkeypatch.setattr(emulated_gpu.cuda, "set_allocator", chosen.append, raising=False)
    namespace("gpu")
    assert chosen == [emulated_gpu.get_default_memory_pool().malloc] * is_replaced


def test_knn_takes_a_numpy_integer(device):
    X, rows = np.arange(12.0).reshape(-1, 1), np.arange(12)
    split = Split(X, rows // 6, rows[1:-1], rows[[0, -1]], rows[:1], 2, False, 0, device)
    assert Knn(np.int64(3)).scores(split, np.array([1])).tolist() == [[[1, 0], [0, 1]]]
