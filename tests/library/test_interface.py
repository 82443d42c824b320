"""The names that `genesift` exports."""

import ast
import inspect
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import genesift
from genesift.cli import app

FUNCTIONS = {
    "sweep": "ifs",
    "predict": "load",
    "de": "differential_expression",
    "report": "write_report",
    "compare": "write_comparison",
}


def test_type_checkers_see_what_is_exported():
    nodes = ast.walk(ast.parse(Path(genesift.__file__).read_text(encoding="utf-8")))
    imports = (node for node in nodes if isinstance(node, ast.ImportFrom))
    seen = {alias.asname: node.module for node in imports for alias in node.names if alias.asname}
    assert seen == {name: getattr(genesift, name).__module__ for name in genesift.__all__}


def test_the_manual_gives_every_command_a_function():
    manual = (Path(__file__).parents[2] / "docs/python.md").read_text(encoding="utf-8")
    for command in app.registered_commands:
        function = FUNCTIONS.get(command.name, command.name)
        assert re.search(rf"(?m)^\| [^|]*\b{function}\b[^|]*\|[^|]*`{command.name}`", manual)
        assert function in genesift.__all__ or function.startswith("write_")


def test_every_function_documents_its_parameters_and_its_result():
    for name in genesift.__all__:
        if inspect.isfunction(function := getattr(genesift, name)):
            parameters, _, result = inspect.getdoc(function).partition("\nReturns\n")
            entries = re.findall(r"(?m)^\**(\w[\w, ]*?)(?: :.*)?$", parameters)
            named = {word for entry in entries for word in entry.split(", ")}
            assert result and inspect.signature(function).parameters.keys() <= named, name


def test_a_dataset_stands_for_its_values_and_a_path_does_not(tmp_path):
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(30, 4)).round(2)).add_prefix("g")
    frame.assign(label=np.arange(30) % 2).to_csv(tmp_path / "table.csv", index=False)
    reports = []
    data = genesift.read(tmp_path / "table.csv", progress=lambda *report: reports.append(report))
    assert reports[-1] == ("overall", 1, 1)
    np.testing.assert_array_equal(*map(genesift.mutual_information, (data, frame)))
    with pytest.raises(genesift.InputError, match=r"pass genesift\.read\('table.csv'\)"):
        genesift.ifs("table.csv")
