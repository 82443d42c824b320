"""A GPU trains folds and sizes side by side, and must learn what the CPU learns one at a time."""

import numpy as np
import pytest
from scipy import sparse

from genesift import InputError, ifs
from genesift.models.neural import network, trainer
from genesift.models.neural.cnn import HeatmapCNN
from genesift.models.neural.degnet import DEGnet
from genesift.models.neural.lstm import Lstm
from genesift.models.neural.preset_network import train_folds

on_a_gpu = pytest.mark.parametrize(
    "device", ["emulated", pytest.param("gpu", marks=pytest.mark.gpu)], indirect=True
)


def table():
    rng = np.random.default_rng(0)
    y = np.arange(90) % 3
    X = rng.normal(size=(90, 30)).astype(np.float32)
    X[:, :3] += 3 * np.eye(3)[y]
    return sparse.csr_array(X * (X > 0.3)), y


@on_a_gpu
def test_a_whole_sweep_finds_the_same(jax_device, monkeypatch):
    # Room for two sizes at a time, so that the last batch is filled up; and more folds than
    # host arrays, so that those are used again.
    monkeypatch.setattr(network, "_GPU_WEIGHT_ROWS", 2 * 6 * 30)
    models = [Lstm(small_table_steps=64, learning_rate=0.01), "svm"]
    found, expected = (
        ifs(*table(), models, sizes=[3, 4, 9, 20, 30], folds=6, device=device)
        for device in (jax_device, "cpu")
    )
    assert found.devices == dict.fromkeys(["ranking", "lstm", "svm"], "gpu")
    assert found.ranking.equals(expected.ranking)
    for name, model in found.models.items():
        assert model.scores == pytest.approx(expected.models[name].scores, abs=5e-3)
        assert model.metrics["acc"] > 0.8


@on_a_gpu
@pytest.mark.parametrize(
    ("module", "shape"), [(DEGnet(8), (5,)), (HeatmapCNN(2), (4, 4, 3))], ids=["degnet", "cnn"]
)
def test_the_expression_networks_learn_the_same(jax_device, module, shape):
    inputs, rows = np.random.default_rng(0).random((40, *shape), np.float32), np.arange(40)
    folds = [
        trainer.Examples(inputs, rows % 2, rows[cut:], rows[:cut], np.ones(2), seed=cut)
        for cut in (8, 11)
    ]
    training = trainer.Training(epochs=2, batch=16, learning_rate=0.01, epsilon=1e-4)
    found, expected = (train_folds(module, folds, training, device=d) for d in (jax_device, "cpu"))
    for (_, scores), (_, reference) in zip(found, expected, strict=True):
        assert scores == pytest.approx(reference, abs=1e-3)
        assert np.ptp(scores[:, 1]) > 0


def test_a_gpu_that_jax_cannot_use_is_refused_before_the_ranking(emulated_gpu, monkeypatch):
    def no_backend(backend):
        raise RuntimeError(f"Unknown backend {backend}")

    monkeypatch.setattr("jax.local_devices", no_backend)
    monkeypatch.setattr("genesift.execution.jobs.rank", None)
    with pytest.raises(InputError, match="JAX finds no GPU"):
        ifs(*table(), "lstm", device="gpu")
