"""The stages of a sweep as jobs: reuse what checkpoints hold, run the rest, keep the results."""

import time
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from genesift.device import Device
from genesift.execution import jobs
from genesift.execution.checkpoints import Checkpoints, fingerprint, versioned
from genesift.execution.plan import Task, cost, plan
from genesift.execution.problem import Arrays, Problem
from genesift.execution.runner import Done, Job, Runner
from genesift.models.base import Model
from genesift.progress import Progress
from genesift.ranking.base import Ranker


@dataclass
class Engine:
    problem: Problem
    runner: Runner
    checkpoints: Checkpoints
    progress: Progress
    device: Device = "cpu"
    """The workers' device, known after `check`."""
    devices: dict[str, set[Device]] = field(default_factory=lambda: defaultdict(set))
    """Where the work of each stage ran, in this run or an earlier one."""
    seconds: dict[str, float] = field(default_factory=dict)
    """The time of each stage that had work to do in this run."""

    def check(self, models: dict[str, Model], largest: int) -> None:
        [(_, done)] = self.runner.run([Job(jobs.check, (models, largest))])
        self.device = done.device

    def rank(
        self,
        ranker: Ranker,
        folds: Sequence[int | None],
        top: int,
        always: np.ndarray,
        names: pd.Index,
        stage: str,
    ) -> list[Arrays]:
        """A ranking for each fold; None stands for all rows."""
        found: dict[int | None, Done] = {}
        missing = {}
        for fold in folds:
            key = f"rankings/{'all' if fold is None else fold}"
            for done in self.checkpoints.load(f"{key}-*"):
                if len(done.arrays["order"]) >= top:
                    found[fold] = done
            if fold not in found:
                missing[Job(jobs.rank, (ranker, fold, top, always, names), f"{key}-{top}")] = fold
        found.update((missing[job], done) for job, done in self._run(stage, list(missing)))
        self.devices["ranking"].update(
            done.device if ranker.uses_gpu else "cpu" for done in found.values()
        )
        return [
            {name: a if name == "constant" else a[:top] for name, a in found[fold].arrays.items()}
            for fold in folds
        ]

    def score(
        self, name: str, model: Model, sizes: np.ndarray, orders: Sequence[np.ndarray], stage: str
    ) -> np.ndarray:
        """Out-of-fold scores, sizes × predictions × classes, with the folds end to end."""
        ends = np.cumsum([0, *(len(fold.test) for fold in self.problem.folds)])
        scores = np.empty((len(sizes), ends[-1], self.problem.n_classes), np.float32)
        filled = np.zeros((len(orders), len(sizes)), bool)

        def keep(done: Done) -> None:
            _, here, there = np.intersect1d(sizes, done.arrays["sizes"], return_indices=True)
            for fold in map(int, done.arrays.keys() - {"sizes"}):
                scores[here, ends[fold] : ends[fold + 1]] = done.arrays[str(fold)][there]
                filled[fold, here] = True
            if len(here):
                self.devices[name].add(done.device if model.uses_gpu else "cpu")

        prefix = f"{_folder(model)}/scores"
        for done in self.checkpoints.load(f"{prefix}-*"):
            keep(done)
        missing = []
        for folds, planned in plan(model, sizes, self.problem, self.device):
            new = planned[~filled[folds][:, sizes.searchsorted(planned)].all(0)]
            if len(new):
                job = Job(
                    jobs.score,
                    (model, {fold: orders[fold] for fold in folds}, new),
                    key=f"{prefix}-{folds[0]}-{fingerprint(list(folds), new)}",
                    cost=cost(model, Task(folds, new), len(self.problem.y)),
                    shape=model.shape_of(int(new[0])),
                )
                missing.append(job)
        for _, done in self._run(stage, missing):
            keep(done)
        return scores

    def fit[Key](self, subsets: Mapping[Key, tuple[Model, np.ndarray]]) -> dict[Key, Arrays]:
        """Each model's state after training on all rows, with the given columns."""
        found: dict[Key, Arrays] = {}
        missing = {}
        for name, (model, order) in subsets.items():
            key = f"{_folder(model)}/fit-{len(order)}"
            found.update((name, done.arrays) for done in self.checkpoints.load(key))
            if name not in found:
                missing[Job(jobs.fit, (model, order), key, cost=len(order))] = name
        finished = self._run("Final models", list(missing))
        return found | {missing[job]: done.arrays for job, done in finished}

    def _run(self, stage: str, todo: list[Job]) -> Iterator[tuple[Job, Done]]:
        if not todo:
            return
        total, spent = sum(job.cost for job in todo), 0.0
        self.progress(stage, spent, total)
        start = time.perf_counter()
        for job, done in self.runner.run(todo):
            # Scores are many and hardly shrink, while a fitted model may be mostly zeros.
            self.checkpoints.save(job.key, done, compress=job.function is jobs.fit)
            spent += job.cost
            self.progress(stage, spent, total)
            yield job, done
        self.seconds[stage] = round(self.seconds.get(stage, 0) + time.perf_counter() - start, 2)


def _folder(model: Model) -> str:
    return versioned(f"{model.name}-{fingerprint(model)}", model)
