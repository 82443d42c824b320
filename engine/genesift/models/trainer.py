"""The one trainer for all networks: Adam on weighted cross-entropy, for many folds at once."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from typing import Any, TypeVar

import flax.linen as nn
import jax
import jax.numpy as jnp
import numba
import numpy as np
import optax

from genesift.device import Device
from genesift.errors import InputError, require_at_least
from genesift_kernels.device import free_memory

Params = Any
"""A network's nested dictionary of weights."""

Fold = TypeVar("Fold")
Result = TypeVar("Result")

_PREDICTION_BYTES = 2**25


@dataclass(frozen=True)
class Training:
    epochs: int = 5
    batch: int = 256
    learning_rate: float = 1e-3
    min_steps: int = 0
    """Small tables get as many more epochs as it takes to make this many updates."""

    def __post_init__(self) -> None:
        require_at_least(1, epochs=self.epochs, batch=self.batch)
        require_at_least(0, min_steps=self.min_steps)
        if not self.learning_rate > 0:
            raise InputError(f"learning_rate must be above 0, not {self.learning_rate}")


@dataclass(frozen=True)
class Examples:
    """One fold. `inputs` has the same shape in all folds that train together."""

    inputs: np.ndarray
    targets: np.ndarray
    """The class code of each row of `inputs`; only those of `train` are read."""
    train: np.ndarray
    test: np.ndarray
    class_weights: np.ndarray
    seed: int


@dataclass(frozen=True)
class Trained:
    """Leading axes are folds, then sizes if any were given."""

    params: Params
    scores: list[np.ndarray]
    """For each fold, class probabilities of its test rows."""


def jax_device(device: Device) -> Any:
    try:
        return jax.local_devices(backend=device)[0]
    except RuntimeError:
        raise InputError(
            f"JAX finds no {device.upper()}; install the cuda12 or cuda13 extra, "
            "or use device 'cpu'"
        ) from None


def train(
    network: nn.Module,
    folds: Sequence[Examples],
    training: Training,
    *,
    sizes: np.ndarray | None = None,
    start: Params | None = None,
    device: Device = "cpu",
) -> Trained:
    """Train one network per fold, or per fold and size, in one compiled call.

    The network is called as `network(inputs, training=...)`, with the size as second argument if
    `sizes` is given, and returns a logit per class. It may draw from the "dropout" stream.
    `start` continues from earlier `params`. No fold or size affects another's result.
    """
    plans = [_batches(fold, training) for fold in folds]
    rows, targets, weights = (_stack_padded(part) for part in zip(*plans, strict=True))
    inputs = [fold.inputs for fold in folds]
    test = _stack_padded([fold.test.astype(np.int32) for fold in folds])
    seeds = np.array([fold.seed for fold in folds], np.uint32)
    arguments = sizes, start, inputs, (rows, targets, weights), test, seeds
    params, scores = _train_all(
        network, training.learning_rate, *jax.device_put(arguments, jax_device(device))
    )
    padded = zip(np.asarray(scores), folds, strict=True)
    return Trained(params, [part[..., : len(fold.test), :] for part, fold in padded])


def across_folds(
    job: Callable[[Sequence[Fold]], Sequence[Result]],
    folds: Sequence[Fold],
    device: Device,
    *,
    fold_bytes: int = 1,
) -> Iterator[Result]:
    """Run a job that trains several folds, in the batches that suit the device.

    A GPU takes all folds in one vmapped call. On a CPU that overflows the cache, and one step is
    too small to share between cores, so each thread trains a fold of its own.
    """
    if device == "gpu":
        yield from job(folds)
        return
    threads = max(1, min(numba.get_num_threads(), free_memory(np) // (2 * fold_bytes)))
    with ThreadPoolExecutor(threads) as pool:
        for results in pool.map(job, ([fold] for fold in folds)):
            yield from results


def predict(
    network: nn.Module, params: Params, inputs: np.ndarray, *extra: int, device: Device = "cpu"
) -> np.ndarray:
    """Class probabilities from one network's `params`, a bounded number of rows at a time."""
    step = max(1, _PREDICTION_BYTES // inputs[0].nbytes)
    params = jax.device_put(params, jax_device(device))
    starts = range(0, len(inputs), step)
    return np.vstack(
        [_probabilities(network, params, inputs[i : i + step], *extra) for i in starts]
    )


def _batches(fold: Examples, training: Training) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Rows, targets and loss weights, steps × batch. Padding has weight zero."""
    n_rows = len(fold.train)
    batch = min(training.batch, len(fold.inputs))
    per_epoch = -(-n_rows // batch)
    epochs = max(training.epochs, -(-training.min_steps // per_epoch))
    shuffled = np.random.default_rng(fold.seed).permuted(np.tile(fold.train, (epochs, 1)), axis=1)
    padding = (0, 0), (0, per_epoch * batch - n_rows)
    rows = np.pad(shuffled, padding, mode="edge").reshape(-1, batch)
    targets = fold.targets[rows]
    real = np.pad(np.ones(shuffled.shape), padding).reshape(-1, batch)
    # Dividing by the full batch keeps a short last batch from outweighing the others.
    weights = real * fold.class_weights[targets] / min(batch, n_rows)
    return rows.astype(np.int32), targets.astype(np.int32), weights.astype(np.float32)


def _stack_padded(arrays: Sequence[np.ndarray]) -> np.ndarray:
    """Stack with zeros after the shorter ones, to a round length that few folds differ in."""
    length = -(-max(map(len, arrays)) // 8) * 8
    stacked = np.zeros((len(arrays), length, *arrays[0].shape[1:]), arrays[0].dtype)
    for slot, array in zip(stacked, arrays, strict=True):
        slot[: len(array)] = array
    return stacked


@partial(jax.jit, static_argnums=0)
def _probabilities(network: nn.Module, params: Params, inputs: Any, *extra: Any) -> jax.Array:
    logits: Any = network.apply({"params": params}, inputs, *extra, training=False)
    return jax.nn.softmax(logits)


@partial(jax.jit, static_argnums=(0, 1))
def _train_all(
    network: nn.Module, learning_rate: float, sizes: Any, start: Any, inputs: Any, *rest: Any
) -> Any:
    per_fold = start, jnp.stack(inputs), *rest
    train_one = partial(_train_one, network, optax.adam(learning_rate))
    if sizes is None:
        return jax.vmap(partial(train_one, ()))(*per_fold)
    # Sizes share their fold's batches, so their first layers become one matrix product.
    over_sizes = jax.vmap(train_one, in_axes=(0, 0, None, None, None, None))
    return jax.vmap(partial(over_sizes, (sizes,)))(*per_fold)


def _train_one(
    network: nn.Module,
    optimizer: optax.GradientTransformation,
    extra: tuple[jax.Array, ...],
    params: Params | None,
    inputs: jax.Array,
    batches: tuple[jax.Array, jax.Array, jax.Array],
    test: jax.Array,
    seed: jax.Array,
) -> tuple[Params, jax.Array]:
    key = jax.random.key(seed)
    if params is None:
        params = network.init(key, inputs[:1], *extra, training=False)["params"]

    def loss(params: Params, step: jax.Array, rows: Any, targets: Any, weights: Any) -> jax.Array:
        streams = {"dropout": jax.random.fold_in(key, step)}
        batch = inputs.at[rows].get(mode="promise_in_bounds", wrap_negative_indices=False)
        logits: Any = network.apply({"params": params}, batch, *extra, training=True, rngs=streams)
        return jnp.sum(weights * optax.softmax_cross_entropy_with_integer_labels(logits, targets))

    def update(carry: tuple[Params, Any], batch: Any) -> tuple[tuple[Params, Any], None]:
        params, state = carry
        updates, state = optimizer.update(jax.grad(loss)(params, *batch), state)
        # Steps that only pad a shorter fold must not move it, as Adam's momentum would.
        is_real = jnp.any(batch[-1] > 0).astype(jnp.float32)
        return (jax.tree.map(lambda p, u: p + is_real * u, params, updates), state), None

    steps = jnp.arange(len(batches[0]))
    (params, _), _ = jax.lax.scan(update, (params, optimizer.init(params)), (steps, *batches))
    return params, _probabilities(network, params, inputs[test], *extra)
