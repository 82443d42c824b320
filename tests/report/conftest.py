import re
from html import unescape

import numpy as np
import pandas as pd
import pytest

from genesift.commands.sweep import sweep_table
from genesift.options.data import Columns
from genesift.options.sweep import Compute, SweepPlan


@pytest.fixture(scope="session")
def swept(tmp_path_factory):
    """Sweep a generated table, in which column i marks class i, and return the results folder."""

    def sweep(
        classes=("a", "b"), *, features=None, ids="g", signal=3, seed=0, models=("bayes",), **search
    ):
        features = features or [f"f{column}" for column in range(40)]
        codes = np.arange(max(60, 6 * len(classes))) % len(classes)
        values = np.random.default_rng(seed).normal(size=(len(codes), len(features)))
        values[np.arange(len(codes)), codes % len(features)] += signal
        table = pd.DataFrame(values, columns=features).assign(label=np.array(classes)[codes])
        if ids:
            table.insert(0, "id", [f"{ids}{row + 7 * seed}" for row in range(len(codes))])
        folder = tmp_path_factory.mktemp("sweep")
        table.to_parquet(folder / "table.parquet")
        plan = SweepPlan(models=models, folds=3, **search)
        sweep_table(
            folder / "table.parquet", folder / "out", plan, Columns(), Compute(device="cpu")
        )
        return folder / "out"

    return sweep


@pytest.fixture(scope="session")
def page_text():
    """What a reader sees of the report in a folder."""

    def read(folder):
        body = (folder / "report.html").read_text(encoding="utf-8").partition("<body>")[2]
        cells_apart = re.sub("</t[dh]>", " ", body)
        return " ".join(unescape(re.sub("<[^>]*>", "", cells_apart)).split())

    return read
