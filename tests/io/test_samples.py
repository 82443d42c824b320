"""A sample table beside a matrix or a table."""

import pandas as pd
import pytest

from genesift.errors import InputError
from genesift.io.source import read_source
from genesift.options.reading import Layout

NUMBERED = "gene|1|2|3|4\nG1|1|2|3|4"


@pytest.mark.parametrize("corner", ["", "X", "Unnamed: 0", "line"])
def test_row_numbers_yield_to_ids(write, corner):
    rows = "1,1,a\n2,3,a\n3,2,b\n4,{},b"
    table = write("s.csv", f"{corner},mouse_id,label\n" + rows.format(4))
    assert read_source(write("c.tsv", NUMBERED), samples=table).rows["label"].tolist() == [*"abab"]
    write("s.csv", f"{corner},mouse_id,label\n" + rows.format(44))
    with pytest.raises(InputError, match="lacks 1 of 4 samples: '4'"):
        read_source(write("c.tsv", NUMBERED), samples=table)


def test_row_numbers_serve_if_nothing_else_does(write):
    table = write("s.csv", ",label,replicate\n1,a,1\n2,a,2\n3,b,1\n4,b,2")
    assert read_source(write("c.tsv", NUMBERED), samples=table).rows["label"].tolist() == [*"aabb"]


def test_two_columns_that_match_differently_stop_the_run(write):
    matrix = write("c.tsv", "gene|a|b\nG1|1|2")
    table = write("s.csv", "sample,partner,label\na,b,x\nb,a,y")
    with pytest.raises(InputError, match=r"'sample' and 'partner' .*--ignore"):
        read_source(matrix, samples=table)
    read = read_source(matrix, samples=table, layout=Layout(ignore=("partner",)))
    assert read.rows["label"].tolist() == ["x", "y"]


def test_names_and_classes_are_never_numbers(write):
    matrix = write("c.tsv", "gene|0101|1.10|1e3\nG1|1|2|3")
    table = write("s.tsv", "tube|code|age\n1e3|1.1|30\n0101|1.10|40.5\n1.10|1.1|NA")
    rows = read_source(matrix, samples=table, labels=["Code"]).rows
    assert rows["code"].to_dict() == {"0101": "1.10", "1.10": "1.1", "1e3": "1.1"}
    assert rows["age"].dropna().tolist() == [40.5, 30]


def test_a_table_picks_columns_only_if_all_its_rows_are_found(write, caplog):
    matrix = write("c.tsv", "gene|gc|seqnames|a|b\nG1|0.4|1|1|2\nG2|0.5|X|3|4")
    read = read_source(matrix, samples=write("s.csv", "sample,label\nb,y\na,x"))
    assert read.values.tolist() == [[1, 3], [2, 4]]
    assert "left out 'gc', 'seqnames'" in caplog.text
    with pytest.raises(InputError, match="it has 'bb'"):
        read_source(matrix, samples=write("s.csv", "sample,label\nbb,y\na,x"))


def test_a_table_of_samples_is_joined_by_its_rows(write):
    table = write("t.csv", "sample,30,40\ns1,1,2\ns2,3,4\ns3,5,6")
    read = read_source(table, samples=write("s.csv", "name,age,label\ns3,30,b\ns1,40,a\ns2,9,a"))
    assert read.values is None
    assert read.rows["age"].tolist() == [40, 9, 30]
    assert read.described == ("name", "age", "label")


@pytest.mark.parametrize("classes", [["a", "b", "a"], [0, 1, 0]])
def test_rows_that_describe_the_samples(write, classes):
    text = "probe;s1;s2;s3\ntype;{};{};{}\nsite;n;s;s\npatient;7;7;8\nPID;1,5;2;3\n7157;4;5;6"
    path = write("t.csv", text.format(*classes))
    read = read_source(path, layout=Layout(features_in_rows=True), labels=["type"])
    assert read.rows.to_dict("list") == {"type": classes, "site": [*"nss"], "patient": [7, 7, 8]}
    assert read.values.T.tolist() == [[1.5, 2, 3], [4, 5, 6]]


def test_bad_cells_are_reported_together(write):
    path = write("c.tsv", "gene|a|b|c\nG1|1|2|3\nG2|n.d.|2|3\nG3|1|#DIV/0!|3\nG4|1|2|3")
    with pytest.raises(InputError, match=r"row G2, column 'a' .*; row G3, column 'b'"):
        read_source(path, layout=Layout(features_in_rows=True))


def test_a_row_of_misspelt_numbers_is_no_description(write):
    path = write("c.tsv", "gene|a|b\nG1|1.5|2\nG2|1,234,567|2,345,678")
    with pytest.raises(InputError, match="row G2, column 'a'"):
        read_source(path, layout=Layout(features_in_rows=True))


def test_dates_as_serial_numbers_are_reported(tmp_path, caplog):
    counts = pd.DataFrame({"gene": ["TP53", 44256, "ACTB"], "a": [1, 2, 3]})
    counts.to_excel(path := tmp_path / "c.xlsx", index=False)
    read = read_source(path, layout=Layout(features_in_rows=True))
    assert read.features.index.tolist() == ["TP53", "44256", "ACTB"]
    assert "'44256' may be gene symbols" in caplog.text
