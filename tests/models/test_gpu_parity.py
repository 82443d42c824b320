"""A GPU trains folds and sizes side by side, and must learn what the CPU learns one at a time."""

import jax
import numpy as np
import pytest
from scipy import sparse

from genesift import InputError, ifs
from genesift.execution import padding
from genesift.models.base import Split
from genesift.models.neural import programs
from genesift.models.neural.batches import Examples, Training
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
    # Room for two sizes at a time, so that the last call is filled up.
    monkeypatch.setattr(padding, "WEIGHT_ROWS", 2 * 30)
    models = [Lstm(small_table_steps=64, learning_rate=0.01), "svm", "logistic", "bayes"]
    found, expected = (
        ifs(*table(), models, sizes=[3, 4, 9, 20, 30], folds=6, device=device)
        for device in (jax_device, "cpu")
    )
    assert found.devices == dict.fromkeys(["ranking", "lstm", *models[1:]], "gpu")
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
        Examples(inputs, rows % 2, rows[cut:], rows[:cut], np.ones(2), seed=cut) for cut in (8, 11)
    ]
    training = Training(epochs=2, batch=16, learning_rate=0.01, epsilon=1e-4)
    found, expected = (train_folds(module, folds, training, device=d) for d in (jax_device, "cpu"))
    for (_, scores), (_, reference) in zip(found, expected, strict=True):
        assert scores == pytest.approx(reference, abs=1e-3)
        assert np.ptp(scores[:, 1]) > 0


@on_a_gpu
def test_narrow_gradients_and_momentum_learn_nearly_the_same(jax_device):
    X, y = table()
    split = Split(X, y, np.arange(60), np.arange(60, 90), np.arange(30), 3, device=jax_device)
    model, sizes = Lstm(small_table_steps=64, learning_rate=0.01), np.array([4, 30])
    expected = model.scores(split, sizes)
    jax.config.update("jax_default_matmul_precision", None)
    assert 0 < np.abs(model.scores(split, sizes) - expected).max() < 0.02


def test_where_only_cupy_has_a_card_auto_trains_on_the_cpu(emulated_gpu, monkeypatch, caplog):
    cpus = [programs.jax_device("cpu")]

    def only_cpus(backend):
        if backend != "cpu":
            raise RuntimeError(f"Unknown backend {backend}")
        return cpus

    monkeypatch.setattr(jax, "local_devices", only_cpus)
    X, y = table()
    found = ifs(X, y, Lstm(small_table_steps=8), sizes=[3], folds=2)
    assert found.devices == {"ranking": "gpu", "lstm": "cpu"}
    assert "'lstm' runs on the CPU: JAX finds no GPU" in caplog.text
    assert len(found.models["lstm"].fitted.predict(X)) == len(y)
    assert programs.network_device("auto") == "cpu"
    monkeypatch.setattr("genesift.execution.jobs.rank", None)
    with pytest.raises(InputError, match="JAX finds no GPU"):
        ifs(X, y, "lstm", device="gpu")
