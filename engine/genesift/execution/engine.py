"""The stages of a sweep as jobs: reuse what checkpoints hold, run the rest, keep the results."""

import time
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
import pandas as pd

from genesift.device import Device
from genesift.errors import InputError
from genesift.execution import jobs
from genesift.execution.checkpoints import Checkpoints, fingerprint, versioned
from genesift.execution.padding import Shape
from genesift.execution.plan import plan
from genesift.execution.problem import Arrays, Problem
from genesift.execution.runner import Done, Job, Runner
from genesift.execution.score_table import ScoreTable
from genesift.models.base import Model
from genesift.notices import Notices
from genesift.progress import Progress
from genesift.ranking.base import Ranker

log = Notices(__name__)


class Scoring(NamedTuple):
    """A request to cross-validate one model on some sizes."""

    stage: str
    """Its name in the progress reports."""
    name: str
    model: Model
    sizes: np.ndarray
    """Ascending."""
    orders: Sequence[np.ndarray]
    """Each fold's columns, best first."""


@dataclass
class Engine:
    """Runs the stages of one problem. Raising from `progress` cancels, and keeps what is done."""

    problem: Problem
    runner: Runner
    checkpoints: Checkpoints
    progress: Progress
    device: Device = "cpu"
    """The workers' device, known after `check`."""
    on_card: list[Model] = field(default_factory=list)
    """The models that run there, if that is a GPU."""
    devices: dict[str, set[Device]] = field(default_factory=lambda: defaultdict(set))
    """Where the work of each stage ran, in this run or an earlier one."""
    seconds: dict[str, float] = field(default_factory=dict)
    """The time of each stage that had work to do in this run. Card and cores count apart."""
    shapes: dict[str, set[Shape]] = field(default_factory=lambda: defaultdict(set))
    """The shapes that each model's sizes have been padded to."""

    def check(self, models: dict[str, Model], largest: int) -> None:
        """Refuse models that cannot run on `largest` columns, and choose each one's device."""
        job = Job(jobs.check, (models, largest), device="gpu")
        [(_, done)] = self.runner.run([job], lambda: None)
        self.device = done.device
        for name, model in models.items():
            if name in done.arrays and self.runner.device == "gpu":
                raise InputError(
                    f"model {name!r} cannot use the GPU: {done.arrays[name]}. "
                    "With device 'auto' it runs on the CPU."
                )
            if name in done.arrays:
                log.warning(f"model {name!r} runs on the CPU: {done.arrays[name]}")
            elif model.uses_gpu and done.device == "gpu":
                self.on_card.append(model)

    def rank(
        self,
        ranker: Ranker,
        folds: Sequence[int | None],
        top: int,
        always: np.ndarray,
        names: pd.Index,
        stage: str,
    ) -> list[Arrays]:
        """The arrays of a `Ranking` of `top` columns for each fold; None stands for all rows."""
        found: dict[int | None, Done] = {}
        missing, device = {}, self.device if ranker.uses_gpu else "cpu"
        for fold in folds:
            key = f"rankings/{'all' if fold is None else fold}"
            for done in self.checkpoints.load(f"{key}-*"):
                if len(done.arrays["order"]) >= top:
                    found[fold] = done
            if fold not in found:
                arguments = ranker, fold, top, always, names
                missing[Job(jobs.rank, arguments, f"{key}-{top}", device=device)] = fold
        self._run(
            dict.fromkeys(missing, stage), lambda job, done: found.update({missing[job]: done})
        )
        self.devices["ranking"].update(done.device for done in found.values())
        return [
            {name: a if name == "constant" else a[:top] for name, a in found[fold].arrays.items()}
            for fold in folds
        ]

    def score(self, *requests: Scoring) -> list[np.ndarray]:
        """Each request's out-of-fold scores: sizes × predictions × classes, folds end to end.

        The cores work on their models while the card works on its own.
        """
        tables = [ScoreTable(self.problem, request.sizes) for request in requests]

        def keep(number: int, done: Done) -> None:
            name, model = requests[number].name, requests[number].model
            if tables[number].add(done.arrays):
                self.devices[name].add(done.device if model.uses_gpu else "cpu")

        missing: dict[Job, int] = {}
        for number, request in enumerate(requests):
            for done in self.checkpoints.load(f"{_folder(request.model)}/scores-*"):
                keep(number, done)
            missing |= dict.fromkeys(self._score_jobs(request, tables[number]), number)
        stages = {job: requests[number].stage for job, number in missing.items()}
        self._run(stages, lambda job, done: keep(missing[job], done))
        return [table.scores for table in tables]

    def fit[Key](self, subsets: Mapping[Key, tuple[Model, np.ndarray]]) -> dict[Key, Arrays]:
        """Each model's state after training on all rows, with the given columns."""
        found: dict[Key, Arrays] = {}
        missing = {}
        for name, (model, order) in subsets.items():
            key, device = f"{_folder(model)}/fit-{len(order)}", self._device_of(model)
            found.update((name, done.arrays) for done in self.checkpoints.load(key))
            if name not in found:
                missing[Job(jobs.fit, (model, order), key, len(order), device=device)] = name
        stages = dict.fromkeys(missing, "Final models")
        self._run(stages, lambda job, done: found.update({missing[job]: done.arrays}))
        return {name: found[name] for name in subsets}

    def _device_of(self, model: Model) -> Device:
        return "gpu" if any(model is own for own in self.on_card) else "cpu"

    def _score_jobs(self, request: Scoring, table: ScoreTable) -> Iterator[Job]:
        _, name, model, sizes, orders = request
        device, folder = self._device_of(model), _folder(model)
        tasks = list(plan(model, sizes, self.problem, device, self.shapes[name]))
        self.shapes[name].update(task.shape for task in tasks if task.shape)
        for task in map(table.missing, tasks):
            if len(task.sizes):
                width = task.shape.width if task.shape else None
                yield Job(
                    jobs.score,
                    (model, {fold: orders[fold][:width] for fold in task.folds}, task.batches()),
                    f"{folder}/scores-{task.folds[0]}-{fingerprint(list(task.folds), task.sizes)}",
                    cost=task.cost(model, len(self.problem.y)),
                    shape=(name, task.shape or model.shape_of(int(task.sizes[0]))),
                    device=device,
                )

    def _run(self, stages: dict[Job, str], keep: Callable[[Job, Done], None]) -> None:
        """Run these jobs, each of some stage, and hand every result to `keep`."""
        spent, total = dict.fromkeys(stages.values(), 0.0), dict.fromkeys(stages.values(), 0.0)
        for job, stage in stages.items():
            total[stage] += round(job.cost)

        def report_current() -> None:
            if stage := next((stage for stage in total if spent[stage] < total[stage]), None):
                self.progress(stage, spent[stage], total[stage])

        report_current()
        clocks = dict.fromkeys(["cpu", "gpu"], time.perf_counter())
        with closing(self.runner.run(list(stages), report_current)) as results:
            for job, done in results:
                # Scores are many and hardly shrink, while a fitted model may be mostly zeros.
                self.checkpoints.save(job.key, done, compress=job.function is jobs.fit)
                keep(job, done)
                stage, now = stages[job], time.perf_counter()
                self.seconds[stage] = self.seconds.get(stage, 0) + now - clocks[job.device]
                spent[stage], clocks[job.device] = spent[stage] + round(job.cost), now
                self.progress(stage, spent[stage], total[stage])
        self.seconds.update((stage, round(self.seconds[stage], 2)) for stage in total)


def _folder(model: Model) -> str:
    return versioned(f"{model.name}-{fingerprint(model)}", model)
