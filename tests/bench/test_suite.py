import json
import os
import subprocess
import sys
import threading
import time
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from unittest.mock import Mock

import numpy as np
import pytest

from bench import acceptance, card_use, hardware, suite, work
from bench.harness import Measurement, Options, Verdict, Work, measure, require
from bench.inputs.networks import SCALES, Scale
from bench.processes import Failure, isolated
from bench.stages import NAMES

ROOT = Path(__file__).parents[2]


def in_this_process(function, *arguments, timeout=None):
    return function(*arguments)


def test_a_result_is_checked_after_the_first_call_and_before_any_other():
    events = []

    def check(result):
        events.append("check")
        return Verdict(require(result == "right", "the result is right"))

    found = measure("", lambda: events.append("call") or "right", check)
    assert events[:3] == ["call", "check", "call"]
    assert min(found.first_call, found.warm, found.peak_gb) > 0
    events.clear()
    with pytest.raises(AssertionError, match="not true: the result is right"):
        measure("", lambda: events.append("call"), check)
    assert events == ["call", "check"]


@pytest.mark.parametrize(
    ("call", "timeout", "cause"),
    [((int, "x"), 60, "ValueError"), ((os._exit, 1), 60, "died"), ((time.sleep, 60), 0, "stopped")],
)
def test_a_process_that_raises_dies_or_overruns_is_a_failure(call, timeout, cause):
    with pytest.raises(Failure, match=cause):
        isolated(*call, timeout=timeout)


def test_the_results_hold_ratios_floors_and_failures(tmp_path, monkeypatch):
    def good(options):
        needed = [Work(bytes=10, flops=300), Work(popcounts=500)]
        yield Measurement("good", Verdict("", needed, {"peer": 140}), first_call=20, warm=14)

    def bad(options):
        raise Failure("not true: it is right")

    monkeypatch.setattr(suite, "isolated", in_this_process)
    monkeypatch.setattr(hardware, "rates", lambda device: hardware.Rates(10, 100, 1000))
    run = suite.Suite(Options(None, tmp_path, "cpu", quick=True), tmp_path)
    run.run("first", bad)
    run.run("second", good)
    assert run.finish() == 1
    results = json.loads((tmp_path / "results.json").read_text())
    [row], [failure] = results["rows"], results["failures"]
    assert (row["ratios"], row["share_of_floor"]) == ({"peer": 10}, (3 + 0.5) / 14)
    assert failure == {"benchmark": "first", "case": "bad()", "cause": "not true: it is right"}
    assert "| 20 | 14 |  | 25% | peer 10× |" in (tmp_path / "results.md").read_text("utf-8")


def test_the_work_of_a_ranking_counts_each_pair_once_and_skips_empty_words():
    X = np.zeros((128, 3), np.float32)
    X[:, 0], X[0, 1], X[::2, 2] = np.arange(128) % 3, 1, 1
    # The columns have 2, 1 and 1 planes, which fill 4, 1 and 2 words.
    assert work.ranking(X, np.array([0, 2, 1]), "cpu")[1].popcounts == 2 * (1 + 2) + 1 * 1


@pytest.mark.parametrize("quick", [True, False])
def test_every_benchmark_lists_its_cases(tmp_path, quick):
    assert set(NAMES) == {path.stem for path in ROOT.glob("bench/stages/[a-z]*.py")}
    options = Options(
        None if quick else tmp_path, tmp_path, "cpu", quick, baseline=Path(sys.executable)
    )
    for name in NAMES:
        cases = import_module(f"bench.stages.{name}").cases(options)
        assert all(map(callable, cases))
        lacks = {"fold_changes": not find_spec("pydeseq2"), "candidates": quick}
        assert cases or lacks.get(name), name


def test_the_command_checks_and_times_through_both_interfaces(tmp_path):
    command = [sys.executable, "-m", "bench", "scores", "large_table", "--quick", "--device=cpu"]
    subprocess.run([*command, "--out", tmp_path], cwd=ROOT, check=True, capture_output=True)
    assert {path.name for path in tmp_path.iterdir()} == {"results.json", "results.md"}
    rows = json.loads((tmp_path / "results.json").read_text())["rows"]
    assert [row["interface"] for row in rows] == ["Python", "Python", "command"]
    assert all(row["checked"] and row["peak_gb"] and row["share_of_floor"] for row in rows)
    assert rows[0]["figures"]["largest error"] < 1e-6


def test_the_acceptance_run_imports_only_the_numeric_libraries(tmp_path):
    absent = ["anndata", "dask", "matplotlib", "pyarrow", "pydantic", "typer"]
    paths = [f"tests/{path}" for path in acceptance.PARITY_TESTS]
    for name in absent:
        (tmp_path / f"{name}.py").write_text("raise ImportError")
    code = f"import sys; sys.path.insert(0, {str(tmp_path)!r}); import bench.acceptance, pytest; "
    code += f"sys.exit(pytest.main(['--collect-only', '-qq', *{paths}]))"
    collected = subprocess.run([sys.executable, "-c", code], cwd=ROOT, capture_output=True)
    assert collected.returncode == 0, collected.stdout.decode()


@pytest.mark.parametrize("device", ["emulated"], indirect=True)
def test_the_acceptance_run_takes_its_gpu_branches(tmp_path, jax_device, monkeypatch):
    for module in ("suite", "inputs.networks", "inputs.tables"):
        monkeypatch.setattr(f"bench.{module}.isolated", in_this_process)
    monkeypatch.setitem(SCALES, "small", Scale(genes=260, edges=900, terms=30))
    monkeypatch.setattr("bench.harness._MOST_REPEATS", 1)
    for name, value in {"COPY_BYTES": 1024, "MATRIX_SIDE": 8}.items():
        monkeypatch.setattr(hardware, name, dict.fromkeys(["cpu", "gpu"], value))
    monkeypatch.setattr(hardware, "GPU_BLOCKS", 1)
    monkeypatch.setattr(hardware, "STEPS", 2)
    monkeypatch.setattr("bench.stages.ranking.find_spec", lambda name: None)

    options = Options(None, tmp_path, jax_device, quick=True)
    monkeypatch.setattr(acceptance, "_parity_failure", lambda *_: "a test failed")
    assert acceptance.accept(options, tmp_path, ["parity", "kernels", "grid"]) == 1
    results = json.loads((tmp_path / "results.json").read_text())
    assert [failure["cause"] for failure in results["failures"]] == ["a test failed"]
    assert results["machine"]["GPU"] == "emulated GPU"
    assert [row["work"][-1]["device"] for row in results["rows"] if row["work"]] == ["gpu"] * 3
    assert "the whole order is the CPU's" in results["rows"][1]["checked"]
    assert "10× fast-select: not installed" in (tmp_path / "results.md").read_text("utf-8")


def test_the_cards_use_is_the_mean_of_the_drivers_samples(emulated_gpu, monkeypatch):
    asked = threading.Semaphore(0)

    def rates(card, out):
        out[0] = 40
        asked.release()
        return 0

    nvml = Mock(nvmlDeviceGetUtilizationRates=rates)
    nvml.nvmlDeviceGetHandleByPciBusId_v2.return_value = 0
    monkeypatch.setattr(card_use.ctypes, "CDLL", lambda name: nvml)
    monkeypatch.setattr(card_use, "_SAMPLE_SECONDS", 0)
    with card_use.sampling(samples := []):
        assert all(asked.acquire(timeout=60) for _ in range(30))
    assert card_use.busy_share(samples) == 0.4
    assert card_use.busy_share(samples[:3]) is None
