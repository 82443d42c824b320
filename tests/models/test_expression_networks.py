import flax.linen as nn
import jax
import jax.numpy as jnp
import numpy as np

from genesift.models.neural.cnn import HeatmapCNN
from genesift.models.neural.degnet import DEGnet, default_width


def random_weights(network, inputs):
    rng = np.random.default_rng(0)
    weights = network.initial_weights(inputs.shape[1:], rng)
    return {name: rng.normal(0, 0.3, array.shape).astype("f4") for name, array in weights.items()}


def plain_cnn(weights, cells):
    def apply(module, layer, x):
        own = {"kernel": weights[f"kernel{layer}"], "bias": weights[f"bias{layer}"]}
        return module.apply({"params": own}, x)

    x = cells.repeat(4, axis=1).repeat(4, axis=2) - 0.5
    for layer, filters in enumerate((8, 16, 32)):
        x = apply(nn.Conv(filters, (3, 3), padding=1), layer, x)
        x = nn.max_pool(nn.relu(x), (2, 2), (2, 2))
    x = x.transpose(0, 3, 1, 2).reshape(len(x), -1)
    return apply(nn.Dense(3), 4, nn.relu(apply(nn.Dense(64), 3, x)))


def test_the_cnn_and_its_gradients_are_those_of_the_plain_network_on_the_image():
    cells = np.random.default_rng(1).random((2, 4, 6, 3), np.float32)
    cells[:, 2:] = 0.5  # padded components, where pooling meets ties
    network = HeatmapCNN(3)
    weights = random_weights(network, cells)

    def with_gradients(logits):
        loss = jax.value_and_grad(lambda own: jnp.sum(logits(own) * jnp.arange(6).reshape(2, 3)))
        with jax.default_matmul_precision("highest"):
            return jax.tree.leaves(jax.jit(loss)(weights))

    ours = with_gradients(lambda own: network.apply({"params": own}, cells, training=False))
    for found, expected in zip(
        ours, with_gradients(lambda own: plain_cnn(own, cells)), strict=True
    ):
        np.testing.assert_allclose(found, expected, atol=1e-4 * np.abs(expected).max())


def test_degnet_drops_a_quarter_of_each_of_ten_layers():
    genes, network = np.ones((20_000, 1), np.float32), DEGnet(1)
    weights = {
        name: np.full_like(array, name.startswith("kernel"))
        for name, array in random_weights(network, genes).items()
    }
    apply = jax.jit(network.apply, static_argnames="training")
    assert (apply({"params": weights}, genes, training=False) == np.array([0, 1])).all()
    logits = np.asarray(apply({"params": weights}, genes, training=True, rngs=jax.random.key(0)))
    np.testing.assert_allclose(np.unique(logits), [0, 0.75**-10], rtol=1e-5)
    np.testing.assert_allclose((logits[:, 1] > 0).mean(), 0.75**10, atol=0.006)


def test_the_width_rule_meets_the_papers():
    assert [default_width(n) for n in (7, 73, 1215)] == [60, 60, 1000]
