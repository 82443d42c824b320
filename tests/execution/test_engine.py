"""How tasks are cut, where they run, and how they report and stop."""

from collections import Counter
from dataclasses import dataclass
from threading import Barrier, Event

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from genesift import InputError, background, ifs
from genesift.data.scaling import Scaling
from genesift.execution import jobs, plan
from genesift.execution.runner import Job, Queue
from genesift.models.bayes import Bayes
from genesift.models.logistic import Logistic
from genesift.models.neural.lstm import Lstm
from genesift.sweep.study import prepare
from genesift_kernels.cancelling import stop_if_cancelled
from genesift_kernels.columns import resident
from genesift_kernels.threads import in_threads


def table(n_rows=60):
    rng = np.random.default_rng(0)
    y = np.arange(n_rows) % 2
    X = rng.exponential(size=(n_rows, 40)) * (rng.random((n_rows, 40)) < 0.4)
    X[:, 0] += 2 * y
    return sparse.csr_array(X.astype(np.float32)), y


@pytest.mark.parametrize("n_folds", [2, 7, 12])
@pytest.mark.parametrize(("largest", "step"), [(5, 1), (30_000, 7), (3_000_000, 400_000)])
def test_a_cards_tasks_hold_every_fold_and_size_once_in_few_shapes(n_folds, largest, step):
    problem, sizes = prepare(*table(), "bayes", folds=n_folds).problem, np.arange(1, largest, step)
    tasks = list(plan.plan(Lstm(), sizes, problem, "gpu"))
    held = Counter((fold, size) for task in tasks for fold in task.folds for size in task.sizes)
    assert held == Counter((fold, size) for fold in range(n_folds) for size in sizes)
    assert all(task.batches().max() <= task.shape.width for task in tasks)
    programs = {(len(task.folds), task.batches().shape[1], task.shape.width) for task in tasks}
    assert len(programs) <= 6


def test_workers_keep_to_the_shapes_that_they_have_compiled():
    costs_and_shapes = [(1, 32), (9, 64), (2, 32), (8, 64), (7, 64)]
    queue = Queue([Job(print, (), cost=c, shape=shape) for c, shape in costs_and_shapes], "cpu")
    assert [queue.take(worker).cost for worker in "abbab"] == [9, 2, 1, 8, 7]


def test_the_cores_work_while_the_card_does(emulated_gpu):
    both = Barrier(2, timeout=60)

    class OnCard(Bayes):
        def scores(self, split, sizes):
            both.wait()
            return super().scores(split, sizes)

    class OnCores(OnCard):
        uses_gpu = False

    found = ifs(*table(), {"card": OnCard(), "cores": OnCores()}, sizes=[3], folds=2)
    assert found.devices == {"ranking": "gpu", "card": "gpu", "cores": "cpu"}


def test_a_sweep_uploads_the_matrix_once_and_scales_each_column_once_a_fold(
    emulated_gpu, monkeypatch
):
    uploads, fitted, upload, fit = [], [], resident._uploaded, Scaling.fit
    monkeypatch.setattr(resident, "_uploaded", lambda X: uploads.append(X) or upload(X))
    monkeypatch.setattr(Scaling, "fit", lambda X, *how: fitted.append(X.shape) or fit(X, *how))
    monkeypatch.setattr(plan, "_TASK_CELLS", {"gpu": 1})
    ifs(*table(), ["logistic", "bayes"], sizes=range(1, 41), folds=3)
    assert len(uploads) == 1
    assert sum(width for n_rows, width in fitted if n_rows == 40) == 3 * 40


def test_a_card_without_room_leaves_the_work_to_the_cpu(emulated_gpu, monkeypatch, caplog):
    monkeypatch.setattr(emulated_gpu.cuda.runtime, "memGetInfo", lambda: (1000, 1000))
    monkeypatch.setattr(resident, "_uploaded", None)
    found, expected = (ifs(*table(), "svm", folds=2, device=d) for d in ("auto", "cpu"))
    pd.testing.assert_frame_equal(found.curve, expected.curve)
    assert found.devices["svm"] == "cpu"
    assert "'svm' runs on the CPU: the GPU has no room" in caplog.text
    with pytest.raises(InputError, match="'svm' cannot use the GPU"):
        ifs(*table(), "svm", device="gpu")


@pytest.mark.parametrize(
    "error",
    [
        MemoryError("Out of memory allocating 512 bytes"),
        RuntimeError("RESOURCE_EXHAUSTED: no room"),
        ValueError("RESOURCE_EXHAUSTED: no room"),
        RuntimeError("cudaErrorMemoryAllocation: out of memory"),
        RuntimeError("CUDA_ERROR_OUT_OF_MEMORY"),
        RuntimeError("CUBLAS_STATUS_ALLOC_FAILED"),
    ],
    ids=repr,
)
def test_running_out_of_memory_shrinks_the_batch_and_at_last_says_so(error):
    @dataclass(frozen=True)
    class Cramped(Bayes):
        batches_folds = True
        room: int = 2

        def scores_together(self, splits, sizes):
            if len(splits) * len(sizes) > self.room:
                raise error
            return super().scores_together(splits, sizes)

    options = {"sizes": [2, 5, 9], "folds": 3, "device": "cpu"}
    found, expected = (ifs(*table(), model, **options) for model in (Cramped(), Bayes()))
    pd.testing.assert_frame_equal(found.curve, expected.curve)
    with pytest.raises(MemoryError, match="bayes with 2 features"):
        ifs(*table(), Cramped(room=0), **options)


class Stop(Exception):
    pass


@pytest.mark.parametrize("is_threaded", [False, True])
def test_progress_is_heard_within_a_task_and_can_cancel_it(tmp_path, monkeypatch, is_threaded):
    monkeypatch.setattr(background, "REPORT_SECONDS", 0.01)
    score, folds, stuck, released = jobs.score, [], Event(), Event()

    def stuck_in_the_third(*arguments):
        folds.extend(arguments[3])
        if len(folds) == 3:
            stuck.set()
            if is_threaded:
                in_threads(released.wait, [60], cancel=released.set)
            while not released.wait(0.01):
                stop_if_cancelled()
        return score(*arguments)

    reports = Counter()

    def progress(stage, done, total):
        reports[stage, done] += stuck.is_set()
        if reports[stage, done] == 3:
            raise Stop

    monkeypatch.setattr(jobs, "score", stuck_in_the_third)
    options = {"sizes": [4], "folds": 4, "checkpoints": tmp_path, "device": "cpu"}
    with pytest.raises(Stop):
        ifs(*table(), Logistic(), progress=progress, **options)
    assert released.is_set() == is_threaded
    released.set()
    ifs(*table(), Logistic(), **options)
    assert folds == [0, 1, 2, 2, 3]
