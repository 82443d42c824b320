import numpy as np
import pandas as pd

from genesift.data.expression import usable_genes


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
