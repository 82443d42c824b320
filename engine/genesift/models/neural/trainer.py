"""The one trainer for all networks: Adam on weighted cross-entropy, for many folds at once."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from typing import Any, Literal, NamedTuple

import flax.linen as nn
import jax
import jax.numpy as jnp
import numpy as np
import optax

from genesift.device import Device
from genesift.errors import InputError, require_at_least, require_choice
from genesift.models.checks import require_count
from genesift_kernels.device import free_memory
from genesift_kernels.threads import thread_count

Params = Any
"""A network's nested dictionary of weights."""


_BYTES_PER_CORE = 2**29
_PREDICTION_BYTES = 2**25


@dataclass(frozen=True)
class Training:
    epochs: int = 5
    batch: int = 256
    learning_rate: float = 1e-3
    epsilon: float = 1e-8
    """Added to Adam's divisor. A larger one slows the weights of rarely non-zero inputs."""
    anneal: bool = False
    """Lower the learning rate in a straight line, to zero after the last step."""
    correction: Literal["weights", "priors"] = "weights"
    """How class weights act: on each row's loss, or as priors added to the logits while training
    (Menon et al. 2021), which still favours a rare class once its rows are learnt by heart."""
    min_steps: int = 0
    """Small tables get as many more epochs as it takes to make this many updates."""

    def __post_init__(self) -> None:
        require_count(epochs=self.epochs, batch=self.batch)
        require_at_least(0, min_steps=self.min_steps)
        require_choice("correction", self.correction, ("weights", "priors"))
        for name in ("learning_rate", "epsilon"):
            if not getattr(self, name) > 0:
                raise InputError(f"{name} must be above 0, not {getattr(self, name)}")

    def epochs_for(self, n_rows: int) -> int:
        per_epoch = -(-n_rows // self.batch)
        return max(self.epochs, -(-self.min_steps // per_epoch))


@dataclass(frozen=True)
class Examples:
    """One fold. `inputs` has the same shape in all folds that train together."""

    inputs: Any
    """A NumPy array, a JAX array that is already on the device, or `SparseRows`."""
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


class _Step(NamedTuple):
    """One update, or with a leading axis all of a fold's. Padding has weight and rate zero."""

    rows: Any
    targets: Any
    weights: Any
    rate: Any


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
    plans = [_plan(fold, training) for fold in folds]
    steps = _Step(*(_stack_padded(part) for part in zip(*plans, strict=True)))
    offsets = -np.log([fold.class_weights for fold in folds], dtype=np.float32)
    offsets *= training.correction == "priors"
    inputs = [fold.inputs for fold in folds]
    test = _stack_padded([fold.test.astype(np.int32) for fold in folds])
    seeds = np.array([fold.seed for fold in folds], np.uint32)
    arguments = sizes, start, inputs, steps, offsets, test, seeds
    placed = jax.device_put(arguments, jax_device(device))
    params, scores = _train_all(network, training.epsilon, *placed)
    padded = zip(np.asarray(scores), folds, strict=True)
    return Trained(params, [part[..., : len(fold.test), :] for part, fold in padded])


def across_folds[Fold, Result](
    job: Callable[[Sequence[Fold]], Sequence[Result]],
    folds: Sequence[Fold],
    device: Device,
    *,
    fold_bytes: int = 1,
    dense: bool = True,
) -> Iterator[Result]:
    """Run a job that trains several folds, in the batches that suit the device.

    A GPU takes all folds in one vmapped call. On a CPU that overflows the cache, and one step is
    too small to share between cores, so each thread trains a fold of its own.
    """
    if device == "gpu":
        yield from job(folds)
        return
    cores, room = thread_count(), free_memory(np) // 2
    if dense:
        # A fold too large for one core's share has matrix products that XLA spreads well itself.
        room = min(room, cores * _BYTES_PER_CORE)
    threads = max(1, min(cores, room // fold_bytes))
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


def _plan(fold: Examples, training: Training) -> _Step:
    n_rows = len(fold.train)
    batch = min(training.batch, len(fold.inputs))
    per_epoch = -(-n_rows // batch)
    epochs = training.epochs_for(n_rows)
    shuffled = np.random.default_rng(fold.seed).permuted(np.tile(fold.train, (epochs, 1)), axis=1)
    padding = (0, 0), (0, per_epoch * batch - n_rows)
    rows = np.pad(shuffled, padding, mode="edge").reshape(-1, batch)
    targets = fold.targets[rows]
    real = np.pad(np.ones(shuffled.shape), padding).reshape(-1, batch)
    # Dividing by the full batch keeps a short last batch from outweighing the others.
    weights = real / min(batch, n_rows)
    if training.correction == "weights":
        weights *= fold.class_weights[targets]
    rates = training.learning_rate * (1 - training.anneal * np.arange(len(rows)) / len(rows))
    return _Step(np.int32(rows), np.int32(targets), np.float32(weights), np.float32(rates))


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
    network: nn.Module, epsilon: float, sizes: Any, start: Any, inputs: Any, *rest: Any
) -> Any:
    train_one = partial(_train_one, network, optax.scale_by_adam(eps=epsilon))

    def train_fold(start: Any, *fold: Any) -> Any:
        if sizes is None:
            return train_one((), start, *fold)
        # Sizes share their fold's batches, so their first layers become one matrix product.
        return _vmap(lambda size, start: train_one((size,), start, *fold), sizes, start)

    stacked = jax.tree.map(lambda *folds: jnp.stack(folds), *inputs)
    return _vmap(train_fold, start, stacked, *rest)


def _vmap(function: Callable[..., Any], *arguments: Any) -> Any:
    if len(jax.tree.leaves(arguments)[0]) > 1:
        return jax.vmap(function)(*arguments)
    # XLA lays out batched products worse, even for a batch of one.
    alone = function(*jax.tree.map(lambda array: array[0], arguments))
    return jax.tree.map(lambda array: array[None], alone)


def _take(inputs: Any, rows: jax.Array) -> Any:
    if isinstance(inputs, jax.Array):
        return inputs.at[rows].get(mode="promise_in_bounds", wrap_negative_indices=False)
    return inputs[rows]


def _train_one(
    network: nn.Module,
    adam: optax.GradientTransformation,
    extra: tuple[jax.Array, ...],
    params: Params | None,
    inputs: Any,
    steps: _Step,
    offsets: jax.Array,
    test: jax.Array,
    seed: jax.Array,
) -> tuple[Params, jax.Array]:
    key = jax.random.key(seed)
    if params is None:
        params = network.init(key, inputs[:1], *extra, training=False)["params"]

    def loss(params: Params, number: jax.Array, step: _Step) -> jax.Array:
        streams = {"dropout": jax.random.fold_in(key, number)}
        batch = _take(inputs, step.rows)
        logits: Any = network.apply({"params": params}, batch, *extra, training=True, rngs=streams)
        losses = optax.softmax_cross_entropy_with_integer_labels(logits + offsets, step.targets)
        return jnp.sum(step.weights * losses)

    def update(carry: tuple[Params, Any], numbered: Any) -> tuple[tuple[Params, Any], None]:
        (params, state), (number, step) = carry, numbered
        direction, state = adam.update(jax.grad(loss)(params, number, step), state)
        return (optax.tree.add_scale(params, -step.rate, direction), state), None

    numbered = jnp.arange(len(steps.rate)), steps
    (params, _), _ = jax.lax.scan(update, (params, adam.init(params)), numbered)
    return params, _probabilities(network, params, inputs[test], *extra)
