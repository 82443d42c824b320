"""The compiled part of training: a loop of Adam's updates, mapped over folds and sizes."""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import flax.linen as nn
import jax
import jax.numpy as jnp
import optax
from flax.traverse_util import flatten_dict, unflatten_dict

from genesift.models.neural.batches import Step

Params = Any
"""A network's nested dictionary of weights."""


class Settings(NamedTuple):
    """The constants of a program."""

    network: nn.Module
    epsilon: float
    storage: Any
    """The dtype in which Adam's momentum and the masked gradients go through memory."""
    padding: int
    """Columns of zeros that are added to the inputs."""


class State(NamedTuple):
    """A network in training. Leading axes are folds, then sizes if there are any."""

    params: Params
    moments: optax.ScaleByAdamState


def probabilities(network: nn.Module, params: Params, inputs: Any, *extra: Any) -> jax.Array:
    """Rows × classes, from one network's weights."""
    logits: Any = network.apply({"params": params}, inputs, *extra, training=False)
    return jax.nn.softmax(logits)


def train_all(
    settings: Settings, span: Any, state: State | None, sizes: Any, inputs: Any, *rest: Any
) -> tuple[State, jax.Array]:
    """Train a network for each fold, or for each fold and size.

    Parameters
    ----------
    settings : Settings
    span : pair of int, or None
        The first step to take and the one to stop at; None takes all.
    state : State or None
        Where to go on from; None draws the first weights.
    sizes : array of int32, or None
    inputs : list
        Each fold's rows.
    *rest : arrays, by fold
        The `Step`s, offsets to the logits while training, test rows, and seeds.

    Returns
    -------
    state : State
    scores : array of shape (folds, [sizes,] test rows, classes)
        Zeros until the last step has been taken.
    """
    train_one = partial(_train_one, settings, span)

    def train_fold(state: Any, *fold: Any) -> Any:
        if sizes is None:
            return train_one((), state, *fold)
        # Sizes share their fold's batches, so their first layers become one matrix product.
        return _vmap(lambda size, state: train_one((size,), state, *fold), sizes, state)

    stacked = jax.tree.map(lambda *folds: jnp.stack(folds), *inputs)
    if settings.padding:
        stacked = jnp.pad(stacked, [(0, 0), (0, 0), (0, settings.padding)])
    return _vmap(train_fold, state, stacked, *rest)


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


def _masked(gradient: Params, trainable: Params, storage: Any) -> Params:
    """The gradient, with zeros where a weight is not trainable. XLA fuses this into Adam's step."""
    flat = flatten_dict(gradient)
    for name, mask in flatten_dict(trainable).items():
        if storage != flat[name].dtype:
            # Without the barrier, XLA may drop the two conversions.
            narrow = jax.lax.optimization_barrier(flat[name].astype(storage))
            flat[name] = narrow.astype(flat[name].dtype)
        flat[name] = jnp.where(mask, flat[name], 0)
    return unflatten_dict(flat)


def _train_one(
    settings: Settings,
    span: Any,
    extra: tuple[jax.Array, ...],
    state: State | None,
    inputs: Any,
    steps: Step,
    offsets: jax.Array,
    test: jax.Array,
    seed: jax.Array,
) -> tuple[State, jax.Array]:
    network, epsilon, storage, _ = settings
    adam = optax.scale_by_adam(eps=epsilon, mu_dtype=storage)
    key, n_steps = jax.random.key(seed), len(steps.rate)
    first: Any = {}
    if extra or state is None:
        first = network.init(key, inputs[:1], *extra, training=False)

    def loss(params: Params, number: jax.Array, step: Step) -> jax.Array:
        streams = {"dropout": jax.random.fold_in(key, number)}
        batch = _take(inputs, step.rows)
        logits: Any = network.apply({"params": params}, batch, *extra, training=True, rngs=streams)
        losses = optax.softmax_cross_entropy_with_integer_labels(logits + offsets, step.targets)
        return jnp.sum(step.weights * losses)

    def update(number: jax.Array, state: State) -> State:
        step = Step(*(part[number] for part in steps))
        gradient = jax.grad(loss)(state.params, number, step)
        gradient = _masked(gradient, first.get("trainable", {}), storage)
        direction, moments = adam.update(gradient, state.moments)
        return State(optax.tree.add_scale(state.params, -step.rate, direction), moments)

    state = state or State(first["params"], adam.init(first["params"]))
    start, stop = span or (0, n_steps)
    last = jax.lax.fori_loop(start, stop, update, state)

    def score() -> jax.Array:
        return probabilities(network, last.params, inputs[test], *extra)

    if span is None:
        return last, score()
    return last, jax.lax.cond(span[1] == n_steps, score, lambda: jnp.zeros_like(score()))
