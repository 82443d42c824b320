import numpy as np
import pandas as pd
import pytest

from genesift.data.expression import detect_scale, log_expression, usable_genes


@pytest.mark.parametrize(
    ("values", "scale", "logs"),
    [
        ([1, 3], "counts", np.log2([250_001, 750_001])),
        ([0.5, 127], "linear", [np.log2(1.5), 7]),
        ([0.5, 31], "log", [0.5, 31]),
        ([-2, 60], "log", [-2, 60]),
    ],
)
def test_values_are_logged_once(values, scale, logs):
    assert detect_scale(np.array(values)) == scale
    np.testing.assert_allclose(log_expression(pd.DataFrame(values), scale)[0], logs, rtol=1e-6)


def test_every_row_is_kept_or_dropped_with_a_reason():
    reasons = {
        "ENSG01.2": None,
        "ENSG01.2_PAR_Y": "Y copy of an X gene",
        "ENSGR01.2": "Y copy of an X gene",
        "no_feature": "not a gene",
        "": "not a gene",
        "ENSG02": "missing value",
        "ENSG02.1": None,
        "ENSG01.3": "repeated id",
    }
    matrix = pd.DataFrame(1.0, list(reasons), ["a", "b"])
    matrix.loc["ENSG02", "b"] = np.nan
    genes = usable_genes(matrix)
    assert {**dict.fromkeys(genes.values.index), **genes.dropped} == reasons
