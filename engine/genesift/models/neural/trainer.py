"""The one trainer for all networks: Adam on weighted cross-entropy, for many folds at once."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context
from time import perf_counter
from typing import Any, NamedTuple

import flax.linen as nn
import jax
import jax.numpy as jnp
import numpy as np
import optax

from genesift.device import Device, raising_memory_error
from genesift.models.neural import adam, programs
from genesift.models.neural.adam import Params
from genesift.models.neural.batches import Examples, Training, stack_padded, steps_of
from genesift_kernels.cancelling import stop_if_cancelled
from genesift_kernels.device import free_memory
from genesift_kernels.threads import thread_count

_CELLS_IN_ONE_CALL = 2e9
"""Batch rows × columns over all steps and sizes: a few seconds on a core."""
_BYTES_PER_CORE = 2**29
_PREDICTION_BYTES = 2**25


class Trained(NamedTuple):
    """Leading axes are folds, then sizes if any were given."""

    params: Params
    scores: list[np.ndarray]
    """For each fold, class probabilities of its test rows."""


@raising_memory_error()
def train(
    network: nn.Module,
    folds: Sequence[Examples],
    training: Training,
    *,
    sizes: np.ndarray | None = None,
    padding: int = 0,
    start: Params | None = None,
    device: Device = "cpu",
) -> Trained:
    """Train one network per fold, or per fold and size.

    No fold or size affects another's result.

    Parameters
    ----------
    network : flax.linen.Module
        Called as `network(inputs, training=...)`, with the size as second argument if `sizes` is
        given. It returns a logit per class, and may draw from the "dropout" stream. Weights that
        are false in its collection "trainable" keep their first values.
    folds : sequence of Examples
    training : Training
    sizes : ndarray of int32, optional
    padding : int
        Columns of zeros to add to the inputs.
    start : Params, optional
        Weights to continue from, with a leading axis of folds.
    device : {"cpu", "gpu"}

    Returns
    -------
    Trained
    """
    offsets = -np.log([fold.class_weights for fold in folds], dtype=np.float32)
    offsets *= training.correction == "priors"
    # Folds with a few test rows more or less share a program.
    most = max(len(fold.test) for fold in folds)
    length = 2 ** most.bit_length() if device == "gpu" else -(-most // 8) * 8
    test = stack_padded([fold.test.astype(np.int32) for fold in folds], length)
    seeds = np.array([fold.seed for fold in folds], np.uint32)
    inputs, steps = [fold.inputs for fold in folds], steps_of(folds, training)
    # A sweep on a card is bound by memory traffic. JAX's own setting asks for full precision.
    config: Any = jax.config
    is_narrow = device == "gpu" and sizes is not None and not config.jax_default_matmul_precision
    storage = jnp.bfloat16 if is_narrow else jnp.float32
    settings = adam.Settings(network, training.epsilon, storage, padding)
    state = None if start is None else _at_rest(start, len(folds))
    arrays = sizes, inputs, steps, offsets, test, seeds
    # A call cannot be interrupted, but going on from one would cost a sweep another compile.
    if device == "gpu" or (
        sizes is not None and steps.rows.size * sizes.sum() < _CELLS_IN_ONE_CALL
    ):
        stop_if_cancelled()
        state, scores = programs.run(adam.train_all, settings, (None, state, *arrays), device)
    else:
        state, scores = _in_spans(settings, state, arrays, steps.rate.shape[1])
    padded = zip(np.asarray(scores), folds, strict=True)
    return Trained(state.params, [part[..., : len(fold.test), :] for part, fold in padded])


def _at_rest(params: Params, n_folds: int) -> adam.State:
    zeros = jax.tree.map(np.zeros_like, params)
    count: Any = np.zeros(n_folds, np.int32)
    return adam.State(params, optax.ScaleByAdamState(count, zeros, zeros))


def _in_spans(settings: adam.Settings, state: Any, arrays: Any, n_steps: int) -> Any:
    """Train on the CPU in calls of about a second. Where they are cut changes no result."""
    arrays = jax.device_put(arrays, programs.jax_device("cpu"))
    first, length = 0, 4
    while first < n_steps:
        stop_if_cancelled()
        span, began = (first, min(first + length, n_steps)), perf_counter()
        state, scores = programs.run(adam.train_all, settings, (span, state, *arrays), "cpu")
        scores.block_until_ready()
        first, length = span[1], 1 + int(length / (perf_counter() - began))
    return state, scores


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

    Parameters
    ----------
    job : callable
        Takes some of `folds`, and gives a result for each.
    folds : sequence
    device : {"cpu", "gpu"}
    fold_bytes : int
        The memory that one fold needs while it trains.
    dense : bool
        Whether its inputs are dense.
    """
    if device == "gpu":
        yield from job(folds)
        return
    cores, room = thread_count(), free_memory(np) // 2
    if dense:
        # A fold too large for one core's share has matrix products that XLA spreads well itself.
        room = min(room, cores * _BYTES_PER_CORE)
    threads, context = max(1, min(cores, room // fold_bytes)), copy_context()
    with ThreadPoolExecutor(threads) as pool:
        for results in pool.map(lambda fold: context.copy().run(job, [fold]), folds):
            yield from results


@raising_memory_error()
def predict(
    network: nn.Module, params: Params, inputs: np.ndarray, *extra: int, device: Device = "cpu"
) -> np.ndarray:
    """Class probabilities from one network's `params`, a bounded number of rows at a time."""
    step = max(1, _PREDICTION_BYTES // inputs[0].nbytes)
    params = jax.device_put(params, programs.jax_device(device))
    parts = (inputs[start : start + step] for start in range(0, len(inputs), step))
    return np.vstack(
        [programs.run(adam.probabilities, network, (params, x, *extra), device) for x in parts]
    )
