"""The cases that only the acceptance run has: `forward`, and a whole study on arrays."""

from collections.abc import Iterator
from dataclasses import replace

import jax
import numpy as np

from bench.harness import Measurement, Options, Verdict, measure, require
from bench.inputs.tables import AS_ENCODED, load_table
from genesift import forward, ifs
from genesift.ranking.result import Ranking
from genesift.sweep.outcome import Sweep

STUDY_MODELS = ["lstm", "forest", "logistic"]
_FIRST_PICKS = 10


def forward_selection(options: Options) -> Iterator[Measurement]:
    table, top = load_table(options, "genes"), 20 if options.quick else 1_000

    def check(ranking: Ranking) -> Verdict:
        expected = forward(table.X, table.y, top, device="cpu").order
        # Rounding may turn a near tie, after which the two orders part.
        is_same = np.array_equal(ranking.order[:_FIRST_PICKS], expected[:_FIRST_PICKS])
        shared = {"share of the CPU's picks": np.isin(ranking.order, expected).mean()}
        claim = require(is_same, f"the first {_FIRST_PICKS} picks are the CPU's")
        return Verdict(claim, figures=shared)

    case = f"forward, top {top:,}, {table}"
    yield measure(case, lambda: forward(table.X, table.y, top, device=options.device), check)


def whole_study(options: Options) -> Iterator[Measurement]:
    """The first call finds JAX's cache on disk empty, and the warm one reads from it."""
    table, stages = load_table(options, "genes"), []
    jax.config.update("jax_enable_compilation_cache", True)
    jax.config.update("jax_compilation_cache_dir", str(options.scratch / "jax"))
    settings = AS_ENCODED | ({"folds": 2, "max_size": 24} if options.quick else {})

    def job() -> Sweep:
        jax.clear_caches()
        sweep = ifs(table.X, table.y, STUDY_MODELS, device=options.device, **settings)
        stages.append(sweep.seconds)
        return sweep

    def check(sweep: Sweep) -> Verdict:
        used = {sweep.devices[stage] for stage in ("ranking", "lstm", "logistic")}
        claim = require(used == {options.device}, "all but the forest ran on the device")
        scores = {f"{name} J": model.metrics["youden"] for name, model in sweep.models.items()}
        claim += require(min(scores.values()) > 0, "; every model beats chance")
        return Verdict(claim, figures=scores)

    found = measure(f"the default study, {table}", job, check)
    first, *later = stages
    figures = dict(found.verdict.figures)
    for stage, seconds in first.items():
        figures[f"{stage}: first s"] = seconds
        figures[f"{stage}: warm s"] = min(call[stage] for call in later)
    yield replace(found, verdict=replace(found.verdict, figures=figures))
