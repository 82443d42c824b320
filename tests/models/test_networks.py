import gc
from dataclasses import replace

import flax.linen as nn
import jax
import jax.numpy as jnp
import numpy as np
import optax
import pytest
from scipy import sparse
from scipy.special import expit, softmax

from genesift.models.base import Split
from genesift.models.neural import programs, trainer
from genesift.models.neural.batches import Examples, Training
from genesift.models.neural.lstm import Lstm
from genesift.models.neural.mlp import Mlp
from genesift.models.neural.network import bucket

NETWORKS = [Lstm(), Lstm(time_steps=3), Mlp()]


def split(n_train=100, seed=0):
    rng = np.random.default_rng(seed)
    y = np.arange(150) % 3
    X = rng.normal(size=(150, 40)).astype(np.float32)
    X[:, :3] += 3 * np.eye(3)[y]
    return Split(X, y, np.arange(n_train), np.arange(120, 150), np.arange(40), 3, seed=seed)


@pytest.mark.parametrize("model", NETWORKS, ids=["lstm", "recurrent", "mlp"])
@pytest.mark.parametrize(
    "device", ["emulated", pytest.param("gpu", marks=pytest.mark.gpu)], indirect=True
)
def test_a_size_learns_alike_whatever_its_padding_and_neighbours(model, jax_device):
    model = replace(model, batch=32, small_table_steps=256, learning_rate=0.004)
    fold, other = split(), split(n_train=50, seed=1)
    on_device = [replace(one, device=jax_device) for one in (other, fold)]
    together = model.scores_together(on_device, np.array([5, 7, 20]))[1]
    # `fit` pads nothing, and trains this fold and size alone.
    alone = model.predict(model.fit(fold, 7), fold.X[fold.test, :7], "cpu")
    assert together[1] == pytest.approx(alone, abs=1e-4)
    assert (alone.argmax(1) == fold.y[fold.test]).mean() > 0.8


def test_sparse_input_and_the_labels_of_test_rows_change_nothing():
    fold = split()
    fold = replace(fold, X=fold.X * (fold.X > 0.5))
    hidden = replace(fold, X=sparse.csr_array(fold.X), y=np.where(np.arange(150) < 100, fold.y, 0))
    first, second = Lstm().scores_together([fold, hidden], np.array([20]))
    assert first == pytest.approx(second, abs=1e-4)


@pytest.mark.parametrize("model", [Lstm(), Mlp(units=7)], ids=["lstm", "mlp"])
def test_skipping_zeros_trains_the_same_network(model):
    rng, fold = np.random.default_rng(1), split()
    rare = rng.exponential(size=(150, 800)) * (rng.random((150, 800)) < 0.1)
    X = np.hstack([fold.X, rare], dtype=np.float32) * (np.arange(150) != 3)[:, None]
    fold = replace(fold, X=X, order=rng.permutation(840))
    thin, sizes = replace(fold, X=sparse.csr_array(X)), np.array([513, 700, 840])
    model = replace(model, batch=32, small_table_steps=40)
    assert model.skips_zeros(thin, 513)
    expected = model.scores(fold, sizes)
    assert model.scores_together([thin, thin], sizes)[1] == pytest.approx(expected, abs=1e-4)
    saved = model.predict(model.fit(thin, 700), fold.block(fold.test, 700), "cpu")
    assert saved == pytest.approx(expected[1], abs=1e-4)


def test_a_class_that_was_not_trained_on_is_never_called():
    fold = split()
    fold = replace(fold, train=fold.train[fold.labels < 2])
    scores = Lstm().scores(fold, np.array([20]))[0]
    assert not scores[:, 2].any()
    assert scores.sum(1) == pytest.approx(1)


@pytest.mark.parametrize("time_steps", [1, 3])
def test_the_lstm_follows_its_equations(time_steps):
    size, units = 8, 4
    inputs = np.random.default_rng(0).normal(size=(5, 32)).astype(np.float32)
    module = Lstm(units=units, time_steps=time_steps).module(2)
    params = jax.jit(module.init)(jax.random.key(0), inputs, size, False)["params"]
    weights = jax.tree.map(np.asarray, params)

    width = -(-size // time_steps)
    steps = np.pad(inputs[:, :size], ((0, 0), (0, width * time_steps - size)))
    hidden = memory = np.zeros((5, units))
    for step in np.split(steps, time_steps, axis=1):
        gates = step @ weights["gates"]["kernel"][:, :width].T + weights["gates"]["bias"]
        if time_steps > 1:
            gates += hidden @ weights["recurrent"]
            memory = memory * expit(gates[:, 3 * units :] + 1)
        admit, candidate, output = np.split(gates[:, : 3 * units], 3, axis=1)
        memory = memory + expit(admit) * np.tanh(candidate)
        hidden = expit(output) * np.tanh(memory)
    expected = softmax(hidden @ weights["output"]["kernel"] + weights["output"]["bias"], axis=1)
    assert trainer.predict(module, params, inputs, size) == pytest.approx(expected, abs=1e-3)


class Linear(nn.Module):
    @nn.compact
    def __call__(self, inputs, training):
        return nn.Dense(3)(inputs)


def test_the_trainer_equals_a_plain_loop():
    fold, weights = split(), np.array([0.5, 1.0, 1.5])
    params = Linear().init(jax.random.key(0), fold.X, False)["params"]
    examples = Examples(fold.X, fold.y, fold.train, fold.test, weights, seed=0)
    training = Training(epochs=3, batch=100, learning_rate=0.05)
    start = jax.tree.map(lambda array: array[None], params)
    found = trainer.train(Linear(), [examples], training, start=start).scores[0]

    def loss(params):
        logits = Linear().apply({"params": params}, fold.X[fold.train], False)
        losses = optax.softmax_cross_entropy_with_integer_labels(logits, fold.labels)
        return (weights[fold.labels] * losses).mean()

    adam = optax.adam(0.05)
    state = adam.init(params)
    for _ in range(3):
        updates, state = adam.update(jax.jit(jax.grad(loss))(params), state)
        params = optax.apply_updates(params, updates)
    expected = softmax(Linear().apply({"params": params}, fold.X[fold.test], False), axis=1)
    assert found == pytest.approx(expected, abs=1e-4)


def test_a_long_training_is_cut_into_calls_without_changing_it(monkeypatch):
    expected = Lstm().scores(split(), np.array([20]))
    monkeypatch.setattr(trainer, "_CELLS_IN_ONE_CALL", 0)
    assert Lstm().scores(split(), np.array([20])) == pytest.approx(expected, abs=1e-6)


def test_programs_of_ever_new_shapes_are_let_go():
    def total(power, values):
        return jnp.sum(values**power)

    def live_after(lengths):
        for length in lengths:
            assert programs.run(total, 2, (np.ones(length),), "cpu") == length
        gc.collect()
        return len(programs.jax_device("cpu").client.live_executables())

    assert live_after(range(1, 10)) == live_after(range(10, 20))


def test_few_buckets_cover_every_size():
    sizes = np.arange(1, 23000)
    widths = np.array([bucket(size) for size in sizes.tolist()])
    assert (widths >= sizes).all()
    assert (widths[sizes > 1024] <= 1.25 * sizes[sizes > 1024]).all()
    assert len(set(widths)) < 25
