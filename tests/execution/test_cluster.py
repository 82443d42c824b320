"""Real driver, scheduler and worker processes, all on loopback."""

import asyncio
import json
import os
import signal
import socket
import ssl
import subprocess
import sys
import time
from contextlib import contextmanager

import numpy as np
import pandas as pd
import psutil
import pytest
from distributed import Client, Security, fire_and_forget
from distributed.process import AsyncProcess
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

from genesift import InputError, ifs
from genesift.execution import clients, cluster
from genesift.io.arrays import read_arrays

SWEEP = ["--model", "forest", "--model", "logistic", "--set", "forest.trees=30", "--repeats", "6"]
DASK = [sys.executable, "-m", "dask"]


def until(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "timed out"
        time.sleep(0.01)


@pytest.fixture(scope="module")
def table(tmp_path_factory):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(150, 40)).round(3)).add_prefix("g")
    frame["label"] = (frame.iloc[:, :4].sum(axis=1) > 0.5).astype(int)
    path = tmp_path_factory.mktemp("cluster") / "table.csv"
    frame.to_csv(path, index=False)
    return path


@contextmanager
def driver(table, out, *arguments):
    command = [sys.executable, "-m", "genesift", "sweep", table, *SWEEP, "--out", out, *arguments]
    pipes = {"stdout": subprocess.DEVNULL, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen(list(map(str, command)), start_new_session=True, **pipes) as process:
        try:
            yield process
        finally:
            process.kill()


def finish(table, out, *arguments):
    with driver(table, out, *arguments) as process:
        errors = process.communicate(timeout=300)[1]
    assert process.returncode == 0, errors
    assert "Traceback" not in errors
    assert "damaged" not in errors
    return results(out)


def results(out):
    summary = json.loads((out / "summary.json").read_text())
    return summary["models"], (out / "curve.tsv").read_text(), (out / "ranking.tsv").read_text()


def checkpoints(out):
    return list(out.glob("checkpoints/*/*/[!.]*.h5"))


@pytest.fixture(scope="module")
def unbroken(table):
    return finish(table, table.parent / "unbroken")


@pytest.fixture(scope="module")
def scheduler(tmp_path_factory):
    file = tmp_path_factory.mktemp("dask") / "scheduler.json"
    shared = ["--scheduler-file", str(file), "--host", "127.0.0.1", "--no-dashboard"]
    shared += ["--dashboard-address", "127.0.0.1:0"]
    commands = ["scheduler", "--port", "0"], ["worker", "--nworkers", "2", "--nthreads", "1"]
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL, "start_new_session": True}
    processes = [subprocess.Popen([*DASK, *command, *shared], **quiet) for command in commands]
    try:
        with Client(scheduler_file=str(file), timeout=120, set_as_default=False) as client:
            client.wait_for_workers(2, timeout=120)
            yield client
    finally:
        for process in processes:
            os.killpg(process.pid, signal.SIGKILL)
            process.wait()


def chunks(client):
    held = client.run(lambda dask_worker: [n for n in dask_worker.plugins if "genesift" in n])
    return [name for names in held.values() for name in names]


def test_local_workers_give_the_same_results(table, tmp_path, unbroken):
    assert finish(table, tmp_path, "--workers", 2) == unbroken


def test_a_joined_scheduler_gives_the_same_results_though_a_worker_is_killed(
    table, tmp_path, unbroken, scheduler
):
    victim = next(iter(scheduler.run(os.getpid).values()))
    with driver(table, tmp_path, "--scheduler", scheduler.scheduler.address) as process:
        until(lambda: len(checkpoints(tmp_path)) > 70)
        os.kill(victim, signal.SIGKILL)
        errors = process.communicate(timeout=300)[1]
    assert process.returncode == 0, errors
    assert results(tmp_path) == unbroken


def test_a_killed_driver_leaves_no_data_on_the_cluster(table, tmp_path, scheduler):
    scheduler.wait_for_workers(2, timeout=120)
    with driver(table, tmp_path, "--scheduler", scheduler.scheduler.address):
        until(lambda: checkpoints(tmp_path))
        assert len(chunks(scheduler)) == 2
    until(lambda: not chunks(scheduler))


def test_a_client_gets_a_large_matrix_in_parts(table, scheduler, monkeypatch):
    monkeypatch.setattr(cluster, "_CHUNK_BYTES", 30_000)
    X = pd.read_csv(table)
    y, options = X.pop("label"), {"models": ["lstm", "knn"], "sizes": [3, 9], "folds": 3}
    spread, local = ifs(X, y, client=scheduler, **options), ifs(X, y, **options)
    pd.testing.assert_frame_equal(spread.curve, local.curve)
    assert not chunks(scheduler)


def test_killed_runs_resume_to_the_same_results(table, tmp_path, unbroken):
    for progress in np.sort(np.random.default_rng(0).choice(280, 3, replace=False)):
        with driver(table, tmp_path):
            until(lambda: len(checkpoints(tmp_path)) > progress)  # noqa: B023
    kept = {path: path.stat().st_mtime_ns for path in checkpoints(tmp_path)}
    assert all(read_arrays(path, "checkpoint")[0] for path in kept)
    assert finish(table, tmp_path) == unbroken
    assert kept == {path: path.stat().st_mtime_ns for path in kept}
    assert not list(tmp_path.rglob(".partial*"))


def test_a_failed_write_is_reported_and_the_rerun_finishes(table, tmp_path, unbroken):
    with driver(table, tmp_path) as process:
        psutil.Process(process.pid).rlimit(psutil.RLIMIT_FSIZE, (200_000, 200_000))
        errors = process.communicate(timeout=300)[1]
    assert process.returncode == 1
    assert f"error: {tmp_path}" in errors
    assert "Traceback" not in errors
    assert not (tmp_path / "curve.tsv").exists()
    assert finish(table, tmp_path) == unbroken


@pytest.mark.parametrize(
    ("stop", "sign"),
    [(os.killpg, signal.SIGINT), (os.kill, signal.SIGTERM), (os.kill, signal.SIGKILL)],
)
def test_a_stopped_run_keeps_its_work_and_leaves_no_process(table, tmp_path, stop, sign):
    # A shell's background job ignores SIGINT, and the driver would inherit that.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    with driver(table, tmp_path, "--workers", 2) as process:
        until(lambda: len(checkpoints(tmp_path)) > 5)
        children = psutil.Process(process.pid).children(recursive=True)
        stop(process.pid, sign)
        errors = process.communicate(timeout=60)[1]
    if sign != signal.SIGKILL:
        assert (process.returncode, errors.splitlines()[-1]) == (130, "error: interrupted")
        assert "Traceback" not in errors
    assert len(children) >= 2
    until(lambda: not any(map(is_alive, children)), seconds=30)
    assert len(checkpoints(tmp_path)) > 5


def is_alive(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def test_a_second_run_on_the_folder_is_refused(table, tmp_path, genesift):
    with driver(table, tmp_path) as process:
        until(lambda: checkpoints(tmp_path))
        process.send_signal(signal.SIGSTOP)
        assert "another run" in genesift("sweep", table, *SWEEP, "--out", tmp_path, fails=True)


def test_each_local_worker_is_pinned_to_one_of_the_visible_cards(emulated_gpu, monkeypatch):
    monkeypatch.setattr(emulated_gpu.cuda.runtime, "getDeviceCount", lambda: 2, raising=False)
    monkeypatch.setattr(clients, "find_spec", lambda name: None)
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "3,5")
    with clients.local_client(2, "gpu") as client:
        client.wait_for_workers(2, timeout=60)
        assert sorted(client.run(os.getenv, "CUDA_VISIBLE_DEVICES").values()) == ["3", "5"]
    with pytest.raises(InputError, match="one GPU each"), clients.local_client(3, "gpu"):
        pass


def test_a_busy_worker_that_is_slow_to_die_does_not_hang_the_exit(monkeypatch):
    def kill_later(process):
        asyncio.get_running_loop().call_later(0.5, lambda: process.is_alive() and kill(process))
        return asyncio.ensure_future(asyncio.sleep(0))

    kill = AsyncProcess.kill
    monkeypatch.setattr(AsyncProcess, "kill", kill_later)
    with clients.local_client(1, "cpu") as client:
        (worker,) = map(psutil.Process, client.run(os.getpid).values())
        fire_and_forget(client.submit(time.sleep, 3600))
        until(client.call_stack)
    assert not is_alive(worker)


def test_a_local_cluster_lets_in_only_its_own_client(monkeypatch):
    def listening(pid=None):
        sockets = psutil.Process(pid).net_connections()
        return {each.laddr for each in sockets if each.status == psutil.CONN_LISTEN}

    already = listening()
    monkeypatch.delenv("OMP_NUM_THREADS", raising=False)
    with clients.local_client(1, "cpu") as client:
        address = client.scheduler.address
        strangers = {address.replace("tls:", "tcp:"): None, address: Security.temporary()}
        for at, security in strangers.items():
            with pytest.raises(OSError):
                Client(at, security=security, timeout=0.5, set_as_default=False)

        ((worker, pid),) = client.run(os.getpid).items()
        own = {address, worker, client.cluster.workers[0].address}
        ports = (listening() - already) | listening(pid)
        assert {f"tls://{host}:{port}" for host, port in ports} == own

        # This one trusts the cluster, so it is the cluster that refuses it.
        keyless = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        keyless.check_hostname, keyless.verify_mode = False, ssl.CERT_NONE
        for port in ports:
            with (
                pytest.raises((ssl.SSLError, ConnectionResetError)),
                keyless.wrap_socket(socket.create_connection(port, timeout=30)) as connection,
            ):
                connection.recv(1)
    assert "OMP_NUM_THREADS" not in os.environ


def test_lambdas_and_local_classes_reach_the_workers(table, scheduler):
    class Local(GaussianNB):
        def predict_proba(self, X):
            return super().predict_proba(X) ** 2

    X = pd.read_csv(table)
    y, model = X.pop("label"), make_pipeline(FunctionTransformer(lambda x: x[:, ::2]), Local())
    spread, local = (ifs(X, y, model, sizes=[3], folds=3, client=c) for c in (scheduler, None))
    pd.testing.assert_frame_equal(spread.curve, local.curve)
