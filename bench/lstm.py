"""The LSTM over consecutive sizes, against a plain Flax loop that compiles for each size."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import flax.linen as nn
import jax
import jax.numpy as jnp
import numpy as np
import optax

from bench.harness import Measurement, Options, timed
from bench.inputs import gene_table
from genesift import ifs, mrmr
from genesift.models.inputs import scaled_blocks
from genesift.models.lstm import Lstm
from genesift.sweep.metrics import auc
from genesift.sweep.study import prepare

MODEL = Lstm(
    units=32,
    time_steps=1,
    epochs=5,
    batch=256,
    learning_rate=1e-3,
    min_steps=0,
    small_table_steps=0,
)
PEER_FOLDS = 3


class PlainLstm(nn.Module):
    @nn.compact
    def __call__(self, inputs: jax.Array) -> jax.Array:
        return nn.Dense(2)(nn.RNN(nn.OptimizedLSTMCell(MODEL.units))(inputs[:, None])[:, -1])


def plain_loop(splits: list[Any], size: int) -> tuple[list[float], np.ndarray]:
    """Each fold's seconds, of which the first includes compiling, and the pooled scores."""
    n_steps = MODEL.epochs * -(-len(splits[0].train) // MODEL.batch)
    rates = optax.linear_schedule(MODEL.learning_rate, 0, n_steps)
    network, adam = PlainLstm(), optax.adam(rates, eps=MODEL.epsilon)
    initialize, apply = jax.jit(network.init), jax.jit(network.apply)

    @jax.jit
    def step(params: Any, state: Any, inputs: Any, labels: Any, weights: Any, rows: Any) -> Any:
        def loss(params: Any) -> jax.Array:
            logits = network.apply(params, inputs[rows]) - jnp.log(weights)
            return optax.softmax_cross_entropy_with_integer_labels(logits, labels[rows]).mean()

        updates, state = adam.update(jax.grad(loss)(params), state)
        return optax.apply_updates(params, updates), state

    def one_fold(split: Any) -> np.ndarray:
        train, test = (jnp.asarray(block.toarray("C")) for block in scaled_blocks(split, size))
        labels, weights = jnp.asarray(split.labels), jnp.asarray(split.class_weights())
        params = initialize(jax.random.key(split.seed), train[:1])
        state, chance = adam.init(params), np.random.default_rng(split.seed)
        for _ in range(MODEL.epochs):
            shuffled = chance.permutation(len(train))
            for start in range(0, len(train), MODEL.batch):
                rows = shuffled[start : start + MODEL.batch]
                params, state = step(params, state, train, labels, weights, rows)
        return np.asarray(nn.softmax(apply(params, test)))

    seconds, scores = zip(*(timed(lambda split=s: one_fold(split)) for s in splits), strict=True)
    return list(seconds), np.vstack(scores)


@contextmanager
def counting_compiles() -> Iterator[list[float]]:
    seconds: list[float] = []

    def listen(event: str, duration: float, **_: Any) -> None:
        if event.endswith("backend_compile_duration"):
            seconds.append(duration)

    jax.clear_caches()
    jax.monitoring.register_event_duration_secs_listener(listen)
    yield seconds
    jax.monitoring.unregister_event_duration_listener(listen)


def run(options: Options) -> Iterator[Measurement]:
    X, y = gene_table(options)
    order = mrmr(X, y, device=options.device).order
    problem = prepare(X, y, MODEL).problem
    splits = [problem.split(fold, order, options.device) for fold in range(len(problem.folds))]
    MODEL.scores(splits[0], np.array([1]))  # loads JAX and the Numba kernels, for both sides
    cases = [(100, 4)] if options.quick else [(400, 20), (3000, 20), (15000, 4)]
    for middle, count in cases:
        sizes = middle + 10 * np.arange(1 - count // 2, 1 + count // 2)
        with counting_compiles() as compiles:
            seconds, scores = timed(lambda sizes=sizes: MODEL.scores_together(splits, sizes))
        (first, *later), peer_scores = plain_loop(splits[:PEER_FOLDS], middle)
        truth = np.concatenate([split.y[split.test] for split in splits[:PEER_FOLDS]])
        ours = np.vstack([fold[sizes == middle][0] for fold in scores[:PEER_FOLDS]])
        yield Measurement(
            f"{count} step-10 sizes near {middle:,}, 10 folds, compiling included",
            seconds,
            peers={"plain Flax": count * (first + (len(splits) - 1) * float(np.mean(later)))},
            figures={
                "compiles": len(compiles),
                "AUC": auc(truth, ours, 1),
                "peer's AUC": auc(truth, peer_scores, 1),
            },
            note=f"peer timed on one size and {PEER_FOLDS} folds, and scaled",
        )

    # Shapes depend on the sizes alone, so a few rows and units are enough to count them.
    rows = np.concatenate([np.flatnonzero(y == code)[:8] for code in (0, 1)])
    small, settings = (
        Lstm(units=1, epochs=1, min_steps=0, small_table_steps=0),
        {"step": 10, "folds": 2},
    )
    with counting_compiles() as compiles:
        sweep = ifs(X[rows], y[rows], small, device=options.device, **settings)
    yield Measurement(
        f"a full step-10 sweep of {X.shape[1]:,} features",
        figures={"sizes": len(sweep.curve), "compiles": len(compiles)},
        note="on 16 rows, with one unit",
    )
