"""The counts of `python -m bench --rehearse`, from two sweeps on the stand-in card."""

import heapq
import json
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any
from unittest.mock import patch

import numpy as np

from bench.harness import Options
from bench.inputs.tables import AS_ENCODED, load_table
from bench.processes import isolated
from bench.rehearsal import networks
from bench.rehearsal.dry_run import Program, Record, dry_run
from bench.rehearsal.h100 import compile_for_h100, memory_bytes, open_no_card
from bench.rehearsal.traffic import loop_bytes
from bench.suite import FORMAT
from genesift import ifs
from genesift.arrays import Matrix
from genesift.execution import jobs
from genesift.execution.padding import PROGRAM_CELLS
from genesift.execution.runner import Job, Queue
from genesift.io.files import replacing

AT_MOST = {"study_programs": 4, "grid_programs": 8, "uploaded_gb": 1, "bytes_per_weight": 32}
AT_LEAST = {"speedup_on_8": 7}


def rehearse(options: Options, out: Path) -> int:
    """Count, print and save. The exit status is 1 if a count misses its target."""
    table = load_table(options, "genes")
    counts = isolated(count, table.X, table.y)
    if not options.quick:
        counts |= isolated(networks.gigabytes)
    missed = misses(counts)
    lines = [f"Counted with no card, on {table}. None of this is a time.", ""]
    lines += ["| Count | Found | Target | |", "|---|--:|--:|---|"]
    for name, value in counts.items():
        target = (AT_MOST | AT_LEAST).get(name, "")
        lines += [f"| `{name}` | {value:.3g} | {target} | {'missed' * (name in missed)} |"]
    results = {"format": FORMAT, "quick": options.quick, "rehearsal": counts}
    for suffix, text in {"json": json.dumps(results, indent=1), "md": "\n".join(lines)}.items():
        with replacing(out / f"results.{suffix}") as partial:
            partial.write_text(text + "\n", encoding="utf-8")
    print(*lines, "", f"Results: {out / 'results.md'} and results.json", sep="\n")
    # The targets are for the real shape.
    return int(bool(missed) and not options.quick)


def misses(counts: dict[str, float]) -> list[str]:
    """The names of the counts that miss their targets."""
    above = [name for name, most in AT_MOST.items() if counts[name] > most]
    return above + [name for name, least in AT_LEAST.items() if counts[name] < least]


def count(X: Matrix, y: np.ndarray, **options: Any) -> dict[str, float]:
    """Sweep the LSTM over every tenth size (the grid) and over the default sizes (the study).

    Both have ten folds, both passes and the final fit. This must be the process's first use of JAX.
    `options` are those of `ifs`.
    """
    open_no_card()
    options |= {"device": "gpu", **AS_ENCODED}
    rankings: dict[int | None, Any] = {}

    def rank_once(problem: Any, device: Any, ranker: Any, fold: Any, *rest: Any) -> Any:
        if fold not in rankings:
            rankings[fold] = rank(problem, device, ranker, fold, *rest)
        return rankings[fold]

    rank = jobs.rank
    # The grid goes first, so that it pays for the rankings. The study's other models use no JAX.
    with patch.object(jobs, "rank", rank_once):
        with dry_run() as grid:
            ifs(X, y, "lstm", step=10, **options)
        with dry_run() as study:
            ifs(X, y, "lstm", **options)

    programs = list(grid.programs.values())
    compiled = [compile_for_h100(one.function, one.calls[0]) for one in programs]
    calls = np.array([len(one.calls) for one in programs])
    traffic = calls @ [loop_bytes(one.as_text()) for one in compiled]
    scoring = [todo for todo in grid.stages if todo and "/scores-" in todo[0].key]
    return {
        "study_programs": len(study.programs),
        "grid_programs": len(programs),
        "uploaded_gb": sum(grid.uploads) / 1e9,
        "bytes_per_weight": float(traffic / (calls @ [_weights(one) for one in programs])),
        "speedup_on_8": _speedup(scoring, 8, 0),
        "speedup_on_8_compiling": _speedup(scoring, 8, PROGRAM_CELLS),
        "study_padded_work": _padded_work(study),
        "grid_padded_work": _padded_work(grid),
        "study_share_of_grid": _columns(study)[0] / _columns(grid)[0],
        "lstm_gb": max(map(memory_bytes, compiled)) / 1e9,
    }


def _weights(program: Program) -> int:
    state, _ = program.results
    return sum(part.size for layer in state.params.values() for part in layer.values())


def _columns(record: Record) -> tuple[int, int]:
    """The input columns of all networks that were trained, with and without their padding."""
    padded = needed = 0
    for program in record.programs.values():
        n_folds, n_sizes, _, width = program.results[0].params["gates"]["kernel"].shape
        for _, _, sizes, *_ in program.calls:
            padded += n_folds * n_sizes * width
            needed += n_folds * int(np.unique(sizes).sum())
    return padded, needed


def _padded_work(record: Record) -> float:
    padded, needed = _columns(record)
    return padded / needed


def _speedup(stages: Sequence[Sequence[Job]], n_cards: int, compile_cost: float) -> float:
    return sum(_lengths(stages, 1, compile_cost)) / sum(_lengths(stages, n_cards, compile_cost))


def _lengths(stages: Sequence[Sequence[Job]], n_cards: int, compile_cost: float) -> Iterator[float]:
    """Each stage's length, if jobs take their cost and are dealt out as on a cluster."""
    compiled = set()
    for todo in stages:
        queue, free_at = Queue(todo, "gpu"), [(0.0, card) for card in range(n_cards)]
        while queue.jobs:
            now, card = heapq.heappop(free_at)
            job = queue.take(card)
            now += job.cost + compile_cost * ((card, job.shape) not in compiled)
            compiled.add((card, job.shape))
            heapq.heappush(free_at, (now, card))
        yield max(free_at)[0]
