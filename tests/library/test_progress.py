import threading

import numpy as np
import pytest

from genesift import ifs
from genesift.execution import jobs
from genesift.progress import OVERALL, tracking

X, Y = np.random.default_rng(0).normal(size=(40, 30)), np.arange(40) % 2


def test_the_overall_fraction_rises_from_nothing_to_all():
    calls = []
    ifs(X, Y, ["bayes", "logistic"], folds=3, progress=lambda *call: calls.append(call))
    fractions = [done / total for stage, done, total in calls if stage == OVERALL]
    assert fractions == sorted(fractions) and (fractions[0], fractions[-1]) == (0, 1)
    assert np.diff(fractions).max() < 0.5
    assert {"Ranking", "bayes", "logistic"} <= {stage for stage, *_ in calls}


def test_a_quiet_stage_still_reports_and_can_be_cancelled(monkeypatch):
    monkeypatch.setattr("genesift.progress._PULSE_SECONDS", 0.001)
    calls, cancelled = [], threading.Event()

    def cancel(*call):
        calls.append(call)
        if len(calls) == 3:
            cancelled.set()
            raise TimeoutError

    with pytest.raises(TimeoutError), tracking(cancel, {"work": 1}) as report:
        assert cancelled.wait(60)
        report("work", 1, 2)
    assert calls == [(OVERALL, 0, 1)] * 3


def test_raising_cancels_the_job_and_keeps_its_checkpoints(tmp_path, monkeypatch):
    def cancel(stage, done, total):
        if stage == "bayes":
            raise ValueError("enough")

    with pytest.raises(ValueError, match=r"^enough$"):
        ifs(X, Y, "bayes", folds=3, checkpoints=tmp_path, progress=cancel)
    whole = ifs(X, Y, "bayes", folds=3)
    monkeypatch.setattr(jobs, "rank", None)
    assert ifs(X, Y, "bayes", folds=3, checkpoints=str(tmp_path)).curve.equals(whole.curve)
