import json
import tracemalloc

import anndata
import h5py
import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from genesift.arrays import dense
from genesift.data.reading import read as read_table
from genesift.errors import InputError
from genesift.io import h5ad
from genesift.io.source import read_source
from genesift.options.reading import Layout

VALUES = np.array([[0.5, 3], [1.5, 0], [0, 7], [2.25, 1], [4, 1], [0.125, 9]])
FRAME = pd.DataFrame(VALUES, columns=["IDS", "7157"]).assign(Class=[1, 0, 1, 0, 1, 0])


@pytest.fixture
def table(tmp_path):
    def read(content, **options):
        text = content if isinstance(content, str) else content.to_csv(index=False)
        (tmp_path / "t.csv").write_text(text, "utf-8")
        return read_table(tmp_path / "t.csv", **options)

    return read


@pytest.mark.parametrize("writer", ["csv", "parquet", "excel"])
@pytest.mark.parametrize("index", [list("abcdef"), [40, 2, 31, 7, 5, 99]])
def test_formats_agree_and_the_index_is_no_feature(tmp_path, writer, index):
    path = tmp_path / f"t.{writer.replace('excel', 'xlsx')}"
    getattr(FRAME.set_axis(index), f"to_{writer}")(path)
    read = read_table(path)
    np.testing.assert_array_equal(read.values, VALUES)
    assert read.features.index.tolist() == ["IDS", "7157"]
    assert read.samples.index.tolist() == list(map(str, index))
    assert read.samples[read.label].dtype == np.int64


@pytest.mark.parametrize(
    ("name", "ids"),
    [
        *((name, [40, 2, 31, 7, 5, 99]) for name in ["ID", "sample", "Patient ID", "MouseID"]),
        ("Unnamed: 0", range(6)),
        ("X", range(1, 7)),
        ("tube", list("abcde7")),
    ],
)
def test_id_columns_are_not_features(table, name, ids):
    read = table(pd.DataFrame({name: ids}).join(FRAME))
    assert read.features.index.tolist() == ["IDS", "7157"]
    assert read.samples.index.tolist() == list(map(str, ids))


def test_distinct_numbers_before_the_label_are_ids(table):
    read = table(FRAME.assign(tag=[40, 2, 31, 7, 5, 99])[["tag", "Class", "IDS"]])
    assert read.features.index.tolist() == ["IDS"]


def test_roles_and_text_stay_in_rows(table):
    frame = FRAME.assign(
        cage=[1, 1, 2, 2, 3, 3], tag=range(6), site="north", age=3, y=list("aabbcc")
    )
    read = table(frame, label="Y", groups="CAGE", layout=Layout(id_column="tag", ignore=("age",)))
    assert read.features.index.tolist() == ["IDS", "7157"]
    assert (read.label, read.groups.columns) == ("y", ("cage",))
    assert sorted(read.samples.columns) == ["Class", "cage", "site", "y"]


def test_integer_labels_stay_integers_under_an_id_like_name(table):
    assert table("type_id,x\n10,1\n9,2\n", label="type_id").samples["type_id"].tolist() == [10, 9]


def test_the_label_is_optional_for_prediction(table):
    assert table(FRAME.drop(columns="Class"), labelled=False).label is None
    read = table(FRAME.assign(Class=[1, None, 0, 0, 1, 1]), labelled=False)
    assert (len(read.samples), read.samples["Class"].isna().sum()) == (6, 1)


@pytest.mark.parametrize("cell", ["inf", "#DIV/0!", "about 3", '"1,234.5"', "12%"])
def test_a_bad_cell_is_named(table, cell):
    with pytest.raises(InputError, match=r"t\.csv: row s2, column 'y'"):
        table(f"id,label,x,y\ns1,a,1,2.5\ns2,b,3,{cell}\ns3,b,1,2.5\n")


@pytest.mark.parametrize("dtype", ["Int64", "Float32", "boolean", "category", "int64[pyarrow]"])
def test_parquet_column_types(tmp_path, dtype):
    path = tmp_path / "t.parquet"
    frame = pd.DataFrame({"label": pd.Categorical(["a", "b"]), "x": pd.array([1, 0], dtype)})
    frame.assign(day=pd.Timestamp("2030-01-01")).to_parquet(path)
    assert read_table(path).values.tolist() == [[1], [0]]
    frame.assign(x=frame["x"].shift(), y=0.5).to_parquet(path)
    np.testing.assert_array_equal(read_table(path).values, [[np.nan, 0.5], [1, 0.5]])


def test_a_parquet_label_of_lists_is_refused(tmp_path):
    pd.DataFrame({"x": [0.5, 2], "label": [[0], [1]]}).to_parquet(path := tmp_path / "t.parquet")
    with pytest.raises(InputError, match=r"t\.parquet: column 'label' holds lists"):
        read_table(path)


def test_thousands_points_among_decimal_commas_are_not_fractions(table):
    with pytest.raises(InputError, match=r"column 'y' holds the text '1\.234'"):
        table("label;x;y\na;0,5;12\nb;1,25;1.234\n")


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        ("kind,x\na,1\n", {"labelled": True}, "--label"),
        ("kind,x\na,1\n", {"label": "kinf"}, "did you mean 'kind'"),
        ("label,x\ntumour,1\nTumour,2\n", {}, "both 'tumour' and 'Tumour'"),
        ("label,g,x\na,1,1\nb,,2\n", {"groups": "g"}, "row 2 has no group"),
        ("label,site\na,north\n", {}, "no numeric feature"),
        ("label,g,x\na,1,1\nb,1,2\n", {"layout": Layout(id_column="g")}, "distinct"),
    ],
)
def test_unusable_tables(table, content, options, message):
    with pytest.raises(InputError, match=message):
        table(content, **options)


def test_all_problems_are_named_together(table):
    rows = [f"{'ab'[n % 2]},{n / 7},{n / 3},{n % 2},{n / 9}" for n in range(20)]
    text = "\n".join(["label,x,y,code,z", "a,n.d.,inf,0,<0.1", *rows])
    with pytest.raises(InputError, match=r"(?s)5 problems.*'cage'.*'x'.*'z'.*'y'.*'code'"):
        table(text, groups="cage")


@pytest.mark.parametrize("blank", ["", "NA", "-9", "?", "[Not Available]"])
def test_rows_with_no_label_are_counted(table, blank):
    read = table(f"label,x\n1,0.5\n{blank},1.5\n2 ,2.5\n")
    assert (read.values.tolist(), read.labels.classes.tolist()) == ([[0.5], [2.5]], [1, 2])
    assert "rows left out, with no label: 1" in read.account()["lines"]


def test_kept_columns_become_features(table):
    frame = FRAME.assign(sex=[*"FMMFF", None], id=range(6))
    read = table(frame, keep=["Sex", "id"])
    assert read.names.tolist() == ["IDS", "7157", "sex=F", "sex=M", "id"]
    np.testing.assert_array_equal(read.values[:, -2], [0, 1, 1, 0, 0, np.nan])


def test_a_first_column_that_is_taken_for_ids_is_named(table):
    frame = FRAME.assign(age=[40, 22, 31, 77, 55, 69])[["age", "Class", "IDS"]]
    assert table(frame).account()["left_out"]["ids or counters"]["names"] == ["age"]
    assert table(frame, keep="age").names.tolist() == ["age", "IDS"]


def write_anndata(path, X, labels):
    rows = pd.DataFrame({"label": labels}, pd.Index(map(str, range(X.shape[0])), dtype=object))
    features = pd.DataFrame(index=pd.Index(map(str, range(X.shape[1])), dtype=object))
    anndata.AnnData(X, obs=rows, var=features).write_h5ad(path)
    return path


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_matrix, sparse.csc_matrix])
@pytest.mark.parametrize("dtype", [np.float32, np.float64, np.int64])
def test_h5ad_rows_without_a_label_are_left_out(tmp_path, monkeypatch, form, dtype):
    monkeypatch.setattr(h5ad, "_BLOCK_VALUES", 20)
    rng = np.random.default_rng(0)
    X, labels = rng.poisson(0.5, (40, 7)).astype(dtype), rng.choice([0, 1, np.nan], 40)
    path = write_anndata(tmp_path / "t.h5ad", form(X), labels)
    read = read_table(path)
    assert sparse.issparse(read.values) == (form is not np.asarray)
    np.testing.assert_array_equal(dense(read.values), X[~np.isnan(labels)])
    assert read.samples["label"].dtype == np.int64
    np.testing.assert_array_equal(dense(read_table(path, labelled=False).values), X)


def test_sparse_h5ad_is_read_without_a_second_copy(tmp_path, monkeypatch):
    monkeypatch.setattr(h5ad, "_BLOCK_VALUES", 2**14)
    X = sparse.csr_matrix(np.ones((1000, 1000), np.float32))
    path = write_anndata(tmp_path / "t.h5ad", X, np.append(np.nan, np.arange(999) % 2))
    tracemalloc.start()
    read_source(path, keep_rows=lambda rows: rows["label"].notna().to_numpy())
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 1.3 * 8 * X.nnz


def test_damaged_and_newer_h5ad_files_are_refused(tmp_path):
    path = write_anndata(tmp_path / "t.h5ad", sparse.csr_matrix(VALUES), [0, 1] * 3)
    with h5py.File(path, "r+") as file:
        file["X/indices"][0] = 99
    with pytest.raises(InputError, match="indices"):
        read_table(path)
    with h5py.File(path, "r+") as file:
        anndata.io.write_elem(file["uns"], "genesift", json.dumps({"format": 99}))
    with pytest.raises(InputError, match="newer genesift"):
        read_table(path)
    path.write_bytes(path.read_bytes()[:2000])
    with pytest.raises(InputError, match="truncated"):
        read_table(path)
