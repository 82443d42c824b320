"""Checkpoints of the caller's own estimators follow their code."""

import os
import subprocess
import sys
import threading
from dataclasses import dataclass
from functools import cache, partial
from types import ModuleType

import numpy as np
import pytest
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

from genesift import ifs
from genesift.execution.checkpoints import fingerprint
from genesift.execution.code_identity import code_digest

X = np.random.default_rng(0).normal(size=(60, 4))
Y = (X[:, 0] > 0).astype(int)


def defined(source):
    """`own`, as a notebook's cell would define it."""
    names = {"__name__": "__main__", "np": np, "cache": cache, "partial": partial}
    exec(source, names := names | {"BaseEstimator": BaseEstimator, "dataclass": dataclass})
    return names["own"]


@pytest.mark.parametrize(
    "source",
    [
        "own = lambda x: x * {}",
        "def own(x, factor={}): return x * factor",
        "own = partial(np.multiply, {})",
        "FACTOR = np.array([{}])\ndef own(x): return [FACTOR * v for v in x]",
        "def inner(x): return x * {}\ndef own(x): return (inner(v) for v in x)",
        "own = (lambda factor: lambda x: x * factor)({})",
        "def own(x): return own(x - 1) if x else {}",
        "class A(BaseEstimator):\n def fit(self): return {}\nclass B(A): pass\nown = B()",
        "class A:\n @property\n def size(self): return super().size + {}\nown = A()",
        "class A:\n @staticmethod\n def size(): return {}\nown = A().size",
    ],
)
def test_the_digest_changes_with_the_code_and_with_nothing_else(source):
    first, again, other = (code_digest(defined(source.format(number))) for number in (1, 1, 2))
    assert first is not None
    assert first == again != other


def test_a_dataclass_of_the_callers_is_more_than_its_fields():
    source = "@dataclass\nclass A:\n size: int = 3\n def fit(self): return {}\nown = A()"
    first, again, other = (fingerprint(defined(source.format(number))) for number in (1, 1, 2))
    assert first == again != other


def test_code_that_cannot_be_read_has_no_digest():
    helpers = ModuleType("helpers")
    assert code_digest(lambda x: helpers.scale(x)) is None
    assert code_digest(defined("def own(x):\n import helpers\n return helpers.scale(x)")) is None
    assert code_digest(defined("@cache\ndef own(x): return x")) is None


def test_the_digest_is_the_same_in_another_process():
    code = (
        "from sklearn.preprocessing import FunctionTransformer as F\n"
        "from genesift.execution.code_identity import code_digest\n"
        "print(code_digest(F(lambda x: x in {'a', 'b', 'c', 'd'})))"
    )
    first, second = (
        subprocess.check_output(
            [sys.executable, "-c", code], env=os.environ | {"PYTHONHASHSEED": s}
        )
        for s in "12"
    )
    assert first == second and len(first.strip()) == 64


def test_a_redefined_function_gets_new_scores_and_the_old_one_resumes(tmp_path):
    def score(factor):
        step = FunctionTransformer(defined(f"def own(x): return x * {factor} + np.eye(*x.shape)"))
        sweep = ifs(X, Y, make_pipeline(step, GaussianNB()), sizes=[1], checkpoints=tmp_path)
        return sweep.estimate, {path: path.stat().st_mtime_ns for path in tmp_path.rglob("*.h5")}

    (informed, _), (blind, files) = score(100), score(0)
    assert informed > 0.8 and abs(blind) < 0.3
    assert score(100) == (informed, files)


def test_nothing_is_kept_for_code_that_cannot_be_read(tmp_path):
    lock = threading.Lock()

    class Sign(ClassifierMixin, BaseEstimator):
        def fit(self, X, y):
            return self

        def predict(self, X):
            with lock:
                return (X[:, 0] > 0).astype(int)

    assert ifs(X, Y, Sign(), sizes=[1], checkpoints=tmp_path).estimate == 1
    assert not list(tmp_path.rglob("scores*")) + list(tmp_path.rglob("fit*"))
