"""genesift inside another program: its threads, its settings and its forks."""

import subprocess
import sys
import warnings
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from threading import Barrier

import matplotlib
import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from threadpoolctl import threadpool_info, threadpool_limits

from genesift import IFSClassifier, InputError, MRMRSelector, enrichment_scores, host, ifs, mrmr
from genesift.report.page import write_report
from genesift_kernels import threads

X = np.random.default_rng(0).normal(size=(60, 12))
Y = (X[:, 0] + X[:, 1] > 0).astype(int)


def blas_threads():
    return {pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"}


def settings():
    pools = {pool["filepath"]: pool["num_threads"] for pool in threadpool_info()}
    return list(warnings.filters), dict(dict.items(matplotlib.rcParams)), pools, pa.cpu_count()


@pytest.fixture
def four_cores(monkeypatch):
    monkeypatch.setattr(threads, "usable_cores", lambda: 4)
    found = pa.cpu_count()
    pa.set_cpu_count(4)
    with threadpool_limits(4):
        yield
    pa.set_cpu_count(found)


def test_threads_bound_the_kernels_blas_and_arrow_for_the_call_alone(four_cores):
    def look(*_):
        seen.append((blas_threads(), pa.cpu_count()))

    seen = []
    ifs(X, Y, "knn", sizes=[2], threads=3, progress=look)
    assert seen and all(each == ({3}, 3) for each in seen)
    assert (blas_threads(), pa.cpu_count(), threads.thread_count()) == ({4}, 4, 4)


def test_each_thread_has_its_own_bound(four_cores):
    both_inside = Barrier(2, timeout=60)

    @host.entry_point
    def count(*, threads=None):
        both_inside.wait()
        found = host.thread_count()
        both_inside.wait()
        return found

    with ThreadPoolExecutor(2) as pool:
        assert list(pool.map(lambda n: count(threads=n), [1, 3])) == [1, 3]


def test_overlapping_calls_restore_what_the_first_found(four_cores):
    before, first, second = settings(), ExitStack(), ExitStack()
    for call, size in ((first, 1), (second, 2)):
        call.enter_context(host.shared_pools(size))
        call.enter_context(host.ignoring(f"noise {size}"))
    assert blas_threads() == {1}
    first.close()
    assert blas_threads() == {2}
    second.close()
    assert settings() == before


def test_a_filter_that_the_host_has_dropped_does_not_come_back():
    before, call = list(warnings.filters), ExitStack()
    with warnings.catch_warnings(action="ignore"):
        call.enter_context(host.ignoring("noise"))
    call.close()
    assert warnings.filters == before


def test_calls_in_threads_give_their_serial_results_and_change_no_setting(
    four_cores, genesift, tmp_path
):
    pd.DataFrame(X).add_prefix("g").assign(label=Y).to_csv(tmp_path / "t.csv", index=False)
    for name in "ab":
        genesift("sweep", tmp_path / "t.csv", "--model=knn", "--sizes=2", "--out", tmp_path / name)
    calls = [
        lambda: write_report(tmp_path / "a").read_text("utf-8"),
        lambda: write_report(tmp_path / "b").read_text("utf-8"),
        lambda: ifs(X, Y, ["logistic", "forest"], sizes=[2, 5], threads=1).curve.to_csv(),
        lambda: ifs(X, Y, ["svm", "knn"], sizes=[3, 4], threads=2).curve.to_csv(),
        lambda: mrmr(X, Y).order.tolist(),
    ]
    serial = [call() for call in calls]
    before = settings()
    with ThreadPoolExecutor(len(calls)) as pool:
        assert list(pool.map(lambda call: call(), calls)) == serial
    assert settings() == before


def test_progress_may_be_none():
    assert np.array_equal(mrmr(X, Y, progress=None).order, mrmr(X, Y).order)
    assert enrichment_scores(np.eye(3), np.eye(3), progress=None).nnz == 3


@pytest.mark.parametrize(
    ("option", "message"),
    [
        ({"progress": True}, "progress must be a function or None"),
        ({"seed": None}, "seed must be a whole number, not None"),
        ({"threads": 0}, "threads must be at least 1"),
        ({"threads": 1, "workers": 2}, "2 workers need at least as many threads"),
        ({"client": "x"}, "'x' is not a scheduler's address"),
        ({"client": 3}, "must be a running dask Client or an address"),
    ],
)
def test_unusable_arguments_are_refused(option, message):
    with pytest.raises(InputError, match=message):
        ifs(X, Y, "knn", **option)


def test_estimators_and_commands_take_threads(genesift, tmp_path):
    for estimator in (IFSClassifier, MRMRSelector):
        with pytest.raises(InputError, match="threads must be at least 1"):
            estimator(threads=0).fit(X, Y)
    printed = genesift("rank", "t.csv", "--threads=0", "--out", tmp_path / "r.tsv", fails=True)
    assert "threads must be at least 1" in printed


FORKING = """
import multiprocessing
import jax.numpy, numpy as np
import genesift
from genesift_kernels import threads

threads.usable_cores, threads._OPERATIONS_PER_THREAD = lambda: 3, 1
X = np.random.default_rng(0).normal(size=(60, 12))

def order():
    return genesift.mrmr(X, X[:, 0] > 0).order.tolist()

expected = order()
jax.numpy.ones(3).sum().item()
with multiprocessing.get_context("fork").Pool(1) as pool:
    assert pool.apply_async(order).get(100) == expected
    try:
        pool.apply_async(genesift.ifs, (X, X[:, 0] > 0, "mlp")).get(100)
    except genesift.InputError as error:
        print(error)
"""


def test_a_forked_worker_runs_kernels_and_refuses_networks():
    done = subprocess.run([sys.executable, "-c", FORKING], capture_output=True, text=True)
    assert "get_context('spawn')" in done.stdout, done.stderr


FIRST_USE = """
import warnings
from concurrent.futures import ThreadPoolExecutor
import genesift

def model(name):
    genesift.ifs
    from genesift.models.registry import model_class
    return model_class(name)

filters = list(warnings.filters)
with ThreadPoolExecutor(4) as pool:
    jobs = [pool.submit(getattr, genesift, name) for name in ("cnn", "degnet", "MRMRSelector")]
    [job.result() for job in [*jobs, pool.submit(model, "mlp")]]
assert warnings.filters == filters
"""


def test_threads_may_be_the_first_to_use_any_function():
    done = subprocess.run([sys.executable, "-c", FIRST_USE], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
