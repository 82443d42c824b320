"""The LSTM and the MLP over consecutive sizes and ten folds, against a plain Flax loop."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from typing import Any

import jax
import numpy as np

from bench import work
from bench.harness import Case, Measurement, Options, Verdict, measure, require
from bench.inputs.tables import AS_ENCODED, Table, load_table, table_names
from bench.peers.flax_loop import plain_loop
from bench.quality import level_with
from genesift import ifs
from genesift.execution.checkpoints import Checkpoints
from genesift.execution.engine import Engine, Scoring
from genesift.execution.runner import InProcess
from genesift.models.base import Split
from genesift.models.neural.lstm import Lstm
from genesift.models.neural.mlp import Mlp
from genesift.models.neural.network import NeuralModel
from genesift.progress import silent
from genesift.sweep.study import prepare

PINNED = {"epochs": 5, "batch": 256, "learning_rate": 1e-3, "min_steps": 0}
LSTM, MLP = Lstm(units=32, time_steps=1, **PINNED), Mlp(units=64, **PINNED)
PEER_FOLDS = 3
_NOTE = "compiling included; peer timed on {} and {} folds without scaling its input, and scaled"


def cases(options: Options) -> list[Case]:
    if options.quick:
        stretches = [(LSTM, "genes", 100, 4), (MLP, "multi-class", 100, 4)]
    else:
        stretches = [(LSTM, name, 400, 20) for name in table_names(options)]
        stretches += [(LSTM, "genes", 3000, 20), (LSTM, "genes", 15000, 8), (MLP, "genes", 400, 20)]
    whole = every_tenth_size if options.device == "gpu" else _compiles
    return [*(partial(_consecutive, *stretch) for stretch in stretches), whole]


def _splits(table: Table, options: Options) -> list[Split]:
    """All folds share one ranking, which flatters both sides' AUC alike."""
    problem = prepare(table.X, table.y, LSTM, **AS_ENCODED).problem
    return [problem.split(fold, table.order, options.device) for fold in range(len(problem.folds))]


def _truth(splits: list[Split]) -> np.ndarray:
    return np.concatenate([split.y[split.test] for split in splits])


@contextmanager
def _compiling() -> Iterator[list[float]]:
    """Start with nothing compiled, as every sweep does, and note each compile's seconds."""
    seconds: list[float] = []

    def listen(event: str, duration: float, **_: Any) -> None:
        if event.endswith("backend_compile_duration"):
            seconds.append(duration)

    jax.clear_caches()
    jax.monitoring.register_event_duration_secs_listener(listen)
    yield seconds
    jax.monitoring.unregister_event_duration_listener(listen)


def _consecutive(
    model: NeuralModel, name: str, middle: int, count: int, options: Options
) -> Iterator[Measurement]:
    table = load_table(options, name)
    splits, sizes = _splits(table, options), middle + 10 * np.arange(1 - count // 2, 1 + count // 2)

    def job() -> list[np.ndarray]:
        jax.clear_caches()
        # A card pads every size to the length of the ranking.
        return model.scores_together(
            [replace(s, order=s.order[: sizes[-1]]) for s in splits], sizes
        )

    def check(scores: list[np.ndarray]) -> Verdict:
        # A few folds of a small table could not tell two AUCs apart by 0.02.
        n_folds = PEER_FOLDS if len(table.y) > 1000 else len(splits)
        seconds, theirs = plain_loop(model, splits[:n_folds], middle, len(splits))
        ours = np.concatenate(scores[:n_folds], axis=1)
        return Verdict(
            "AUC is level with the peer's",
            [work.scoring(model, splits[0], sizes)] * len(splits),
            {"plain Flax": count * seconds},
            level_with(_truth(splits[:n_folds]), ours, [theirs]),
            _NOTE.format("one size", n_folds),
        )

    case = f"{model.name}, {table}, {count} step-10 sizes near {middle:,} × 10 folds"
    yield measure(case, job, check, once=name == "tenfold" or middle > 1000)


def every_tenth_size(options: Options) -> Iterator[Measurement]:
    table = load_table(options, "genes")
    splits, sizes = _splits(table, options), table.step_ten()
    sizes = sizes[::50] if options.quick else sizes

    def job() -> tuple[np.ndarray, list[float]]:
        problem = prepare(table.X, table.y, LSTM, **AS_ENCODED).problem
        engine = Engine(problem, InProcess(problem, options.device), Checkpoints(None), silent)
        with _compiling() as compiles:
            engine.check({"lstm": LSTM}, sizes[-1])
            [scores] = engine.score(Scoring("", "lstm", LSTM, sizes, [table.order] * len(splits)))
        return scores, compiles

    def check(outcome: tuple[np.ndarray, list[float]]) -> Verdict:
        scores, compiles = outcome
        sampled = np.linspace(0, len(sizes) - 1, 3).astype(int)
        loops = [plain_loop(LSTM, splits[:2], size, len(splits)) for size in sizes[sampled]]
        seconds, theirs = zip(*loops, strict=True)
        ours = scores[sampled, : len(_truth(splits[:2]))]
        figures = {"compiles": len(compiles), "compiling s": sum(compiles)}
        return Verdict(
            "AUC is level with the peer's",
            [work.scoring(LSTM, splits[0], sizes)] * len(splits),
            {"plain Flax": np.interp(sizes, sizes[sampled], seconds).sum()},
            figures | level_with(_truth(splits[:2]), ours, theirs),
            _NOTE.format("three sizes", 2),
        )

    yield measure(f"lstm, {table}, {len(sizes):,} sizes × 10 folds", job, check)


def _compiles(options: Options) -> Iterator[Measurement]:
    """Shapes depend on the sizes alone, so a few rows and units are enough to count them."""
    table = load_table(options, "genes")
    rows = np.concatenate([np.flatnonzero(table.y == code)[:8] for code in (0, 1)])
    small = Lstm(units=1, epochs=1, min_steps=0, small_table_steps=0)
    with _compiling() as compiles:
        sweep = ifs(table.X[rows], table.y[rows], small, step=10, folds=2, device="cpu")
    verdict = Verdict(
        require(len(compiles) <= 40, "at most 40 programs are compiled"),
        figures={"sizes": len(sweep.curve), "compiles": len(compiles)},
        note="on 16 rows, with one unit",
    )
    yield Measurement(f"a full step-10 sweep of {table.X.shape[1]:,} features", verdict)
