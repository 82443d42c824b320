import numpy as np
import pandas as pd

from genesift.data.memory import from_expression
from genesift.options.data import Meaning


def test_every_row_is_kept_or_dropped_with_a_reason():
    reasons = {
        "ENSG01.2": None,
        "ENSG01.2_PAR_Y": "Y copy of an X gene",
        "ENSGR01.2": "Y copy of an X gene",
        "no_feature": "not a gene",
        "": "not a gene",
        "ENSG02": "repeated id",
        "ENSG02.1": None,
        "ENSG01.3": "repeated id",
    }
    matrix = pd.DataFrame(1.0, list(reasons), ["a", "b"])
    matrix.loc["ENSG02", "b"] = np.nan
    data = from_expression(matrix, None, Meaning(), training=False)
    assert {**dict.fromkeys(data.names), **data.left_out} == reasons
