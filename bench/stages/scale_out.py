"""What a second worker gains, what scheduling and checkpoints cost, and what survives a kill."""

import os
import shutil
import subprocess
import sys
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

from bench.harness import Case, Measurement, Options, Verdict, require, timed
from bench.inputs.tables import dense_table, load_table
from genesift.execution import cluster, runner
from genesift.execution.checkpoints import Checkpoints, fingerprint
from genesift.execution.clients import local_client
from genesift.execution.engine import Engine, Scoring
from genesift.io.arrays import read_arrays
from genesift.models.forest import Forest
from genesift.sweep.study import prepare


def cases(options: Options) -> list[Case]:
    return [_kills, _overhead, _two_workers]


def _sweep_command(folder: Path, shape: tuple[int, int], *arguments: object) -> list[str]:
    X, y = dense_table(*shape, classes=2, seed=0)
    pd.DataFrame(X).add_prefix("f").assign(label=y).to_parquet(folder / "table.parquet")
    command = [sys.executable, "-m", "genesift", "sweep", folder / "table.parquet", *arguments]
    return [*map(str, command), "--device", "cpu", "--out"]


def _finish(command: list[str], out: Path) -> str:
    subprocess.run([*command, out], check=True, capture_output=True)
    return (out / "curve.tsv").read_text()


def _kills(options: Options) -> Iterator[Measurement]:
    """Kill at any moment between the first checkpoint and the end, three times to a folder."""
    folder, n_kills = options.scratch, 2 if options.quick else 30
    command = _sweep_command(folder, (400, 200), "--model", "forest", "--model", "logistic")
    expected, out = _finish(command, folder / "unbroken"), folder / "killed"
    written = [path.stat().st_mtime for path in (folder / "unbroken").rglob("*")]
    chance, kills, reruns, equal, files = np.random.default_rng(0), 0, 0, 0, 0
    while kills < n_kills:
        for _ in range(min(3, n_kills - kills)):
            (out / ".genesift/lock").unlink(missing_ok=True)
            quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
            with subprocess.Popen([*command, out], **quiet) as process:
                while process.poll() is None and not (out / ".genesift/lock").exists():
                    time.sleep(0.005)
                time.sleep(chance.uniform(0, 0.6 * np.ptp(written)))
                process.kill()
            kills += process.returncode < 0
            # Reading raises on a damaged file.
            stored = out.glob("checkpoints/*/*/[!.]*.h5")
            files += len([read_arrays(path, "checkpoint") for path in stored])
        reruns += 1
        equal += _finish(command, out) == expected
        shutil.rmtree(out)
    claim = require(equal == reruns, "every rerun equals the unbroken run")
    verdict = Verdict(claim, figures={"equal reruns": equal, "files read whole": files})
    yield Measurement(f"{kills} SIGKILLs of the driver", verdict, "command")


class _Clocked(Forest):
    """Notes how long the work itself takes, in whichever process does it."""

    def scores(self, split, sizes):
        seconds, scores = timed(lambda: Forest.scores(self, split, sizes))
        _WORK.append(seconds)
        return scores


_WORK: list[float] = []


def _work_so_far() -> float:
    return sum(_WORK)


def _overhead(options: Options) -> Iterator[Measurement]:
    table = load_table(options, "genes")
    problem, sizes = prepare(table.X, table.y, "forest").problem, table.step_ten()[:2000]
    orders, shares = [table.order] * len(problem.folds), {}

    def share(place: runner.Runner, name: str, work) -> np.ndarray:
        engine = Engine(problem, place, Checkpoints(options.scratch / name), lambda *_: None)
        engine.score(Scoring("", "warm-up", _Clocked(trees=1), sizes[:1], orders))
        before, request = work(), Scoring("", "", _Clocked(), sizes, orders)
        seconds, (_, [scores]) = timed(lambda: (fingerprint(problem), engine.score(request)))
        shares[f"{name}: seconds"] = seconds
        shares[f"{name}: overhead %"] = 100 * (1 - (work() - before) / seconds)
        return scores

    here = share(runner.InProcess(problem, "cpu"), "in-process", _work_so_far)
    with (
        local_client(1, "cpu") as client,
        cluster.on_cluster(client, problem, "cpu") as place,
    ):
        there = share(place, "dask", lambda: sum(client.run(_work_so_far).values()))
    verdict = Verdict(
        require(np.array_equal(here, there), "dask's scores are those of this process"),
        figures=shares,
        note="the share of the scoring stage that is spent outside the model",
    )
    yield Measurement(f"scheduling and checkpoints, {len(sizes):,} sizes × 10 folds", verdict)


def _two_workers(options: Options) -> Iterator[Measurement]:
    folder = options.scratch
    shape, trees = ((200, 200), 100) if options.quick else ((3000, 3000), 2000)
    command = _sweep_command(folder, shape, "--model", "forest", "--set", f"forest.trees={trees}")
    cores, seconds, curves = sorted(os.sched_getaffinity(0)), {}, set()
    try:
        for workers in (1, 2):
            os.sched_setaffinity(0, cores[:workers])
            spread = [*command[:-1], "--workers", str(workers), "--out"]
            seconds[workers], curve = timed(lambda: _finish(spread, folder / f"workers-{workers}"))  # noqa: B023
            curves.add(curve)
    finally:
        os.sched_setaffinity(0, cores)
    claim = require(len(curves) == 1, "the curves are the same")
    case = f"two one-core workers, {trees} trees on {shape[0]:,} × {shape[1]:,}"
    yield Measurement(case, Verdict(claim, peers={"one worker": seconds[1]}), "command", seconds[2])
