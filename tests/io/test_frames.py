import bz2
import datetime
import gzip
import lzma
import tracemalloc
import zipfile

import numpy as np
import openpyxl
import pandas as pd
import pytest

from genesift.errors import InputError
from genesift.io import streams
from genesift.io.tables import head
from genesift.io.tables.frames import find_column, read_frame, require_column
from genesift.io.tables.writing import write_table
from genesift.options.reading import Layout

CLEAN = "gene,kind,level,count\nNA,é,1.5,3\n007,b,-0.25,4\nTP53,b,1000.0,5\n"
EXPECTED = {
    "gene": ["NA", "007", "TP53"],
    "kind": ["é", "b", "b"],
    "level": [1.5, -0.25, 1000.0],
    "count": [3, 4, 5],
}
SAVED_AS = {
    "clean": CLEAN,
    "tabs": CLEAN.replace(",", "\t"),
    "spaces": CLEAN.replace(",", " "),
    "decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "bom": "\ufeff" + CLEAN,
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "no final newline": CLEAN.rstrip(),
    "blank rows": CLEAN.replace("\n", "\n\n   \n,,,\n"),
    "title": "Levels in March\n\n" + CLEAN,
    "padded title": "Levels in March,,,\nExported by,the core,,\n,,,\n" + CLEAN,
    "comment": "# made by a tool, with a, b, c\n" + CLEAN,
    "commented header": "# " + CLEAN,
    "trailing separator": CLEAN.replace("\n", ",\n"),
    "space after separator": CLEAN.replace(",", ", "),
    "quoted": "".join('"' + line.replace(",", '","') + '"\n' for line in CLEAN.splitlines()),
    "decomposed accent": CLEAN.replace("é", "e\u0301"),
    "total": CLEAN + "Total,,1001.25,12\n",
}


@pytest.fixture
def saved(tmp_path):
    def save(content, name="table.csv"):
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return save


@pytest.mark.parametrize("form", SAVED_AS)
def test_everyday_forms_give_the_same_frame(saved, form):
    frame = read_frame(saved(SAVED_AS[form]))
    assert frame.to_dict("list") == EXPECTED
    assert frame["count"].dtype == np.int64


@pytest.mark.parametrize(("suffix", "module"), [(".GZ", gzip), (".bz2", bz2), (".xz", lzma)])
def test_compressed_files_are_read_whole_or_refused(saved, suffix, module):
    packed = module.compress(CLEAN.encode())
    assert read_frame(saved(packed, "t.csv" + suffix)).to_dict("list") == EXPECTED
    with pytest.raises(InputError, match=r"cut\.csv.*truncated"):
        read_frame(saved(packed[:-12], "cut.csv" + suffix))


def test_zip_needs_one_file_besides_the_finder_s(tmp_path):
    path = tmp_path / "t.zip"
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("t.csv", CLEAN)
        archive.writestr("__MACOSX/._t.csv", "junk")
    assert read_frame(path).to_dict("list") == EXPECTED
    with zipfile.ZipFile(path, "a") as archive:
        archive.writestr("other.csv", CLEAN)
    with pytest.raises(InputError, match=r"other\.csv"):
        read_frame(path)


def test_spreadsheet_sheets_and_titles(tmp_path):
    path = tmp_path / "t.xlsx"
    with pd.ExcelWriter(path, engine="openpyxl") as book:
        pd.DataFrame(EXPECTED).to_excel(book, sheet_name="one", index=False, startrow=2, startcol=1)
        book.sheets["one"]["A1"] = "A title"
        pd.DataFrame({"gene": [7157], "x": [0.1 + 0.2]}).to_excel(book, sheet_name="two")
    assert read_frame(path).to_dict("list") == EXPECTED
    second = read_frame(path, Layout(sheet="two"))
    assert (second["gene"][0], second["x"][0]) == ("7157", pytest.approx(0.3))
    with pytest.raises(InputError, match="did you mean 'two'"):
        read_frame(path, Layout(sheet="twoo"))


def test_a_cell_merged_down_counts_for_each_of_its_rows(tmp_path):
    path = tmp_path / "t.xlsx"
    clean = {"label": ["a", "a", "b", "b", "b"], "x": [1, 0, 3, 0, 5], "y": [6, 0, 8, 9, 0]}
    with pd.ExcelWriter(path, engine="openpyxl") as book:
        pd.DataFrame(clean).to_excel(book, sheet_name="one", index=False, startrow=2)
        book.sheets["one"]["A1"] = "A title"
        # The title, each class (the last down into blank rows), and cells beside the table.
        for cells in ("A1:C2", "A4:A5", "A6:A10", "F4:F6"):
            book.sheets["one"].merge_cells(cells)
    assert read_frame(path).to_dict("list") == clean


def test_symbols_turned_into_dates_are_reported(tmp_path, saved, caplog):
    read_frame(saved("TP53,2-Sep,ACTB\n1,2,3\n"))
    columns = ["TP53", datetime.datetime(2024, 3, 1), "ACTB"]
    pd.DataFrame([[1, 2, 3]], columns=columns).to_excel(tmp_path / "t.xlsx", index=False)
    read_frame(tmp_path / "t.xlsx")
    assert "'2-Sep' may be gene symbols" in caplog.text
    assert "'2024-03-01" in caplog.text


@pytest.mark.parametrize("header", ['"a" "b"', "a\tb", '"","a","b"'])
def test_r_s_row_names_become_a_column(saved, header):
    separator = next(mark for mark in ",\t " if mark in header)
    body = '"g1",1,2\n"g2",3,4\n'.replace(",", separator)
    frame = read_frame(saved(f"{header}\n{body}"))
    assert frame.to_dict("list") == {"id": ["g1", "g2"], "a": [1, 3], "b": [2, 4]}


def test_features_in_rows(saved):
    path = saved("note;probe;s1;s2\n;label;a;b\nx;NA;1,5;2\ny;7157;3;4\n")
    frame = read_frame(path, Layout(features_in_rows=True, id_column="probe", ignore=("note",)))
    assert frame.to_dict("list") == {
        "probe": ["s1", "s2"],
        "label": ["a", "b"],
        "NA": [1.5, 2],
        "7157": [3, 4],
    }


def test_turned_names_may_hold_tabs_and_quotation_marks(saved):
    path = saved('gene,s1,s2\nlabel,"a\tb","c ""d"""\n"x\ny",1,\n')
    frame = read_frame(path, Layout(features_in_rows=True))
    assert frame["label"].tolist() == ["a\tb", 'c "d"']
    np.testing.assert_array_equal(frame["x\ny"], [1, np.nan])


def test_parquet_is_turned_at_full_precision(tmp_path):
    genes = pd.DataFrame({"s1": [0.1 + 0.2, 1e-300], "s2": [1, 2]}, pd.Index(["x", "y"], name="g"))
    genes.to_parquet(tmp_path / "t.parquet")
    frame = read_frame(tmp_path / "t.parquet", Layout(features_in_rows=True))
    assert frame.to_dict("list") == {"id": ["s1", "s2"], "x": [0.1 + 0.2, 1], "y": [1e-300, 2]}


def test_a_class_called_total_is_not_a_sum(saved):
    assert len(read_frame(saved("label,x\ntotal,1\npartial,2\ntotal,3\n"))) == 3


def test_without_a_header(saved):
    assert read_frame(saved("007\t1\n8\t2\n"), header=False).to_dict("list") == {
        "0": ["007", "8"],
        "1": [1, 2],
    }


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_other_encodings_need_the_option(saved, encoding):
    path = saved(CLEAN.encode(encoding))
    with pytest.raises(InputError, match="--encoding"):
        read_frame(path)
    assert read_frame(path, Layout(encoding=encoding)).to_dict("list") == EXPECTED


@pytest.mark.parametrize("mark", ",.")
def test_a_possible_thousands_separator_needs_the_option(saved, mark):
    path = saved(f"gene;x\na;1{mark}234\nb;12\n")
    with pytest.raises(InputError, match="--decimal"):
        read_frame(path)
    assert read_frame(path, Layout(decimal=mark))["x"].tolist() == [1.234, 12]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "is empty"),
        ("a,b\n", "no rows"),
        ("a,b,a\n1,2,3\n", "repeated column names: 'a'"),
        ("a,,c,d\n1,2,3,4\n", "column 2 has values but no name"),
        ("a,b,c\n" + "1,2,3\n" * 8 + "1,2", "line 10 .* 3 cells are expected, but it has 2"),
        ("Title\n\na,b,c\n\n" + "1,2,3\n" * 8 + "x,2,3,4\n", r"line 13 \('x', .* it has 4"),
        ('a,b\n1,x\n1,x\n1,x\n1,x\n2,"y\n3,z\n', "never closed"),
    ],
)
def test_broken_files_are_named_with_the_cause(saved, content, message):
    with pytest.raises(InputError, match=rf"table\.csv: .*{message}"):
        read_frame(saved(content))


@pytest.mark.parametrize(
    ("layout", "message"),
    [
        (Layout(skip_rows=0), "line 1 is blank"),
        (Layout(ignore=("a", "b"), features_in_rows=True), "no columns besides"),
    ],
)
def test_options_that_leave_no_header(saved, layout, message):
    with pytest.raises(InputError, match=message):
        read_frame(saved("\na,b\n1,2\n"), layout)


def test_limits(saved, monkeypatch):
    monkeypatch.setattr(head, "MAX_COLUMNS", 3)
    with pytest.raises(InputError, match="limit is 3"):
        read_frame(saved(CLEAN))
    monkeypatch.setattr(streams, "MAX_TEXT_BYTES", 1000)
    monkeypatch.setattr(streams, "UNCOUNTED_BYTES", 100)
    with pytest.raises(InputError, match="GiB of text"):
        read_frame(saved(gzip.compress(b"a,b\n" * 1000), "t.csv.gz"))


@pytest.mark.parametrize(
    "setting",
    [
        {"encoding": "utf-9"},
        {"encoding": "base64"},
        {"separator": "::"},
        {"separator": '"'},
        {"encoding": "undefined"},
        {"decimal": ";"},
        {"skip_rows": -1},
    ],
)
def test_bad_layouts(setting):
    with pytest.raises(InputError, match=next(iter(setting))):
        Layout(**setting)


def test_columns_are_found_in_any_case(tmp_path):
    frame = pd.DataFrame(columns=["Sample", "Condition"])
    assert find_column(frame, "group", "CONDITION") == "Condition"
    with pytest.raises(InputError, match="did you mean 'Condition'"):
        require_column(frame, "Conditon", path=tmp_path)


def test_written_tables_read_back_and_hold_no_formula(tmp_path):
    rng = np.random.default_rng(0)
    names = ["=1+1", "'=x", "@a", "-x", "+b", "NA", "007", "-1", 'a "b"', "a\tb", "a;b,c", "é"]
    scores = rng.normal(size=len(names)) * 10.0 ** rng.integers(-300, 300, len(names))
    frame = pd.DataFrame({"feature": names, "=score": scores})
    write_table(frame, tmp_path / "t.tsv")
    assert read_frame(tmp_path / "t.tsv").to_dict("list") == frame.to_dict("list")
    lines = (tmp_path / "t.tsv").read_text("utf-8").splitlines()
    assert lines[0] == "feature\t'=score"
    assert all(line.startswith("'") for line in lines[1:6])


@pytest.mark.parametrize(
    "name", ["t.csv", "t.CSV.gz", "t.tsv.zst", "t.zip", "t.csv.xz", "t.xlsx", "t.parquet"]
)
def test_an_output_is_in_the_format_of_its_name(tmp_path, name):
    frame = pd.DataFrame({"gene": ["=1+1", "{=A1}", "007", "2-Sep"], "p": [0.5, 1e-300, 2, 3]})
    write_table(frame, path := tmp_path / name)
    assert read_frame(path).to_dict("list") == frame.to_dict("list")
    if name == "t.xlsx":
        assert {cell.data_type for cell in openpyxl.load_workbook(path).active["A"]} == {"s"}
    elif name in ("t.csv", "t.CSV.gz"):
        assert pd.read_csv(path).columns.tolist() == ["gene", "p"]


def test_an_output_in_a_format_that_is_not_written_is_refused(tmp_path):
    with pytest.raises(InputError, match=r"t\.xls: tables are written as"):
        write_table(pd.DataFrame({"x": [1]}), tmp_path / "t.xls")


def test_points_between_thousands_are_not_taken_for_fractions(saved):
    with pytest.raises(InputError, match=r"'1\.847' may be a fraction"):
        read_frame(saved("gene,a\nG1,368\nG2,1.847\n"))
    assert read_frame(saved("age,a\n368,2.500\n120,1.847\n"))["a"].tolist() == [2.5, 1.847]


def test_leading_zeros_are_kept_wherever_they_stand(saved):
    frame = read_frame(saved("x,tube\n" + "10,1001\n" * 300 + "0,0999\n"))
    assert (frame["x"].dtype, frame["tube"].iloc[-1]) == (np.int64, "0999")


@pytest.mark.parametrize(("line", "message"), [(b"1,2\n", "GiB of text"), (b"1,", "a line of")])
def test_limits_are_met_before_the_text_is_held(saved, monkeypatch, line, message):
    monkeypatch.setattr(streams, "MAX_TEXT_BYTES", 2**26)
    monkeypatch.setattr(streams, "MAX_LINE", 2**16)
    monkeypatch.setattr(streams, "UNCOUNTED_BYTES", 2**20)
    path = saved(gzip.compress(line * 2**20, 1) * 40, "t.csv.gz")
    tracemalloc.start()
    with pytest.raises(InputError, match=message):
        read_frame(path)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 2**25


def test_only_a_reader_s_own_errors_are_blamed_on_the_file(tmp_path):
    with pytest.raises(ValueError, match=r"^a bug$"), streams.blaming(tmp_path):
        raise ValueError("a bug")
