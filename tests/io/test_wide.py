import numpy as np
import pandas as pd
import pytest

from genesift import read
from genesift.errors import InputError
from genesift.io.tables import delimited, wide

VALUES = np.random.default_rng(0).normal(size=(8, 1200))
FRAME = pd.DataFrame(VALUES).add_prefix("g")
FRAME.insert(0, "tube", range(1, 9))
FRAME.insert(1, "label", ["a", "b"] * 4)
FRAME["site"], FRAME["patient"] = "north", "007"
CLEAN = FRAME.to_csv(index=False)


@pytest.fixture
def runs(monkeypatch):
    """What `read_run` returned."""
    found = []

    def read_run(*arguments):
        found.append(wide.read_run(*arguments))
        return found[-1]

    monkeypatch.setattr(delimited, "read_run", read_run)
    return found


@pytest.mark.parametrize(
    ("text", "in_one_run"),
    [
        pytest.param(CLEAN, True, id="clean"),
        pytest.param(CLEAN.rstrip(), True, id="no final newline"),
        pytest.param(CLEAN.replace("\n", "\r\n\r\n,,,\r\n"), True, id="blank rows"),
        pytest.param(CLEAN.replace("\n", ",\n"), True, id="trailing separator"),
        pytest.param(CLEAN.replace(",", ";").replace(".", ","), True, id="decimal commas"),
        pytest.param(CLEAN.replace(",a,", ',"a",'), True, id="quoted label"),
        pytest.param(CLEAN.replace("north", '"n, e"'), False, id="quoted separator"),
        pytest.param(CLEAN.replace("north", '"n\ne"'), False, id="quoted line end"),
        pytest.param(CLEAN.replace(",", ", "), False, id="spaces"),
    ],
)
def test_every_form_gives_the_same_table(tmp_path, runs, text, in_one_run):
    (tmp_path / "t.csv").write_bytes(text.encode())
    table = read(tmp_path / "t.csv")
    assert (runs[0] is not None) == in_one_run
    np.testing.assert_array_equal(table.values, VALUES)
    assert table.features.index[[0, -1]].tolist() == ["g0", "g1199"]
    assert table.samples.index.tolist() == list("12345678")
    assert table.samples["label"].tolist() == ["a", "b"] * 4
    assert set(table.samples["patient"]) == {"007"}


def test_numbered_classes_beside_the_run_stay_integers(tmp_path, runs):
    frame = pd.DataFrame(VALUES).add_prefix("g").assign(label=[0, 1] * 4)
    frame.to_csv(tmp_path / "t.csv", index=False)
    table = read(tmp_path / "t.csv")
    assert runs[0].values.shape == (8, 1199)
    np.testing.assert_array_equal(table.values, VALUES)
    assert table.samples["label"].dtype == np.int64


@pytest.mark.parametrize(
    ("cell", "message"),
    [
        *((cell, "row 8, column 'g600'") for cell in ["n.d.", "1.5"]),
        ("1;2", "line 9 .* but it has 1,205"),
    ],
)
def test_a_bad_cell_is_named(tmp_path, cell, message):
    text = CLEAN.replace(str(VALUES[7, 600]), "@").replace(",", ";").replace(".", ",")
    (tmp_path / "t.csv").write_text(text.replace("@", cell))
    with pytest.raises(InputError, match=message):
        read(tmp_path / "t.csv")
