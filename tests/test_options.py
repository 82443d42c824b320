"""The command line, configs, functions and estimators accept and refuse the same things."""

import re
from dataclasses import fields

import numpy as np
import pytest

from genesift import IFSClassifier, InputError, MRMRSelector, ifs, mrmr
from genesift.options.ranking import MrmrOptions
from genesift.options.sweep import Search, SearchRules

X, Y = np.random.default_rng(0).normal(size=(20, 3)), np.arange(20) % 2


@pytest.mark.parametrize(
    ("name", "value", "message"),
    [
        ("folds", 1, "folds must be at least 2, not 1"),
        ("repeats", 10**6, "repeats must be at most 1,000"),
        ("step", 10**20, "step must be at most"),
        ("max_size", 0, "max_size must be at least 1"),
        ("width", -1.0, "width must be at least 0"),
        ("bins", 1, "bins must be at least 2"),
    ],
)
def test_every_interface_refuses_alike(genesift, tmp_path, name, value, message):
    is_rankers = name in MrmrOptions.__dataclass_fields__
    function, estimator = (mrmr, MRMRSelector) if is_rankers else (ifs, IFSClassifier)
    with pytest.raises(InputError, match=re.escape(message)):
        function(X, Y, **{name: value})
    with pytest.raises(InputError, match=re.escape(message)):
        estimator(**{name: value}).fit(X, Y)

    flag, out = f"--{name.replace('_', '-')}={value}", tmp_path / "out"
    assert message in genesift("sweep", "a.csv", "--model", "knn", flag, "--out", out, fails=True)
    section = "[rank]\n" if is_rankers else ""
    config = f'[table]\npath = "a.csv"\n[sweep]\nmodels = ["knn"]\n{section}{name} = {value}\n'
    (tmp_path / "study.toml").write_text(config)
    assert message in genesift("run", tmp_path / "study.toml", "--out", out, fails=True)


def test_estimators_have_every_option_with_its_default():
    for estimator, options in ((IFSClassifier, SearchRules), (MRMRSelector, MrmrOptions)):
        declared = {field.name: field.default for field in fields(options)}
        assert declared.items() <= estimator().get_params().items()


def test_a_criterion_beside_a_given_ranking_is_refused(genesift, tmp_path):
    flags = "--ranking", "r.tsv", "--protocol", "paper", "--criterion", "miq"
    printed = genesift("sweep", "a.csv", "--model", "knn", *flags, "--out", tmp_path, fails=True)
    assert "criterion" in printed and "no effect" in printed


def test_numpy_values_become_plain_ones():
    search = Search(folds=np.int64(3), sizes=np.array([4, 2, 2]), positive=np.True_)
    assert (type(search.folds), search.sizes, search.positive) == (int, (2, 4), True)
