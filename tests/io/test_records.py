import pyarrow as pa
import pytest

from genesift.errors import InputError
from genesift.io.tables.records import CODED, Records, peek


@pytest.fixture
def scores(tmp_path):
    def read(content):
        path = tmp_path / "edges.csv"
        path.write_bytes(b"from;to;score\n" + content)
        columns = {"first": (0, CODED), "score": (2, pa.float64())}
        return Records(path, peek(path), True, columns).read()["score"].to_pylist()

    return read


@pytest.mark.parametrize("content", [b"A;B;0,86\nB;C;1\n", b"A;B;0.86\nB;C;1\n"])
def test_either_decimal_mark_is_read(scores, content):
    assert scores(content) == [0.86, 1]


@pytest.mark.parametrize(
    ("last", "message"),
    [
        (b"B;C;#DIV/0!", "line 10, column 3: invalid value '#DIV/0!'; a plain number"),
        (b"B;C;1,000", "line 10, column 3: invalid value '1,000'"),
        (b"B\xe9;C;1", "line 10 is not utf-8 text"),
        (b"B;C", r"line 10 \('B', 'C'\) has 2 cells, but 3"),
    ],
)
def test_a_fault_is_located(scores, last, message):
    with pytest.raises(InputError, match=rf"edges\.csv: .*{message}"):
        scores(b"A;B;900\n" * 8 + last)
