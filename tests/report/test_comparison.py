import shutil
from collections import Counter
from xml.etree import ElementTree

import pandas as pd
import pytest


@pytest.fixture(scope="module")
def first(swept):
    return swept(sizes=(40,))


@pytest.fixture(scope="module")
def second(swept):
    return swept(("x", "y"), features=[f"f{n}" for n in range(10, 45)], seed=1, sizes=(35,))


@pytest.fixture(scope="module")
def unrelated(swept):
    return swept(features=["p", "q"], ids=None, sizes=(2,))


def read(path):
    return pd.read_csv(path, sep="\t")


def test_overlaps_match_plain_sets(genesift, first, second, tmp_path, page_text):
    genesift("compare", first, second, "--out", tmp_path, "--top", 20)
    one, other = (read(folder / "ranking.tsv")["feature"].tolist() for folder in (first, second))
    tops = [(set(one[:size]), set(other[:size])) for size in range(1, 36)]
    expected = [len(a & b) / len(a | b) for a, b in tops]
    assert read(tmp_path / "jaccard.tsv")["jaccard"].tolist() == pytest.approx(expected)
    a, b = tops[19]
    groups = read(tmp_path / "terms.tsv").groupby("top_in")["feature"].agg(set).to_dict()
    assert groups == {"both": a & b, "first": a - b, "second": b - a}
    assert f"share {len(a & b)} of their top 20" in page_text(tmp_path)

    # The second table's ids start at 7, so its even rows are the first table's odd ones.
    pairs = Counter(
        read(tmp_path / "classes.tsv").fillna("").eval("first + second", engine="python")
    )
    assert pairs == {"ay": 26, "bx": 27, "a": 4, "b": 3, "x": 3, "y": 4}
    texts = [
        node.text
        for node in ElementTree.parse(tmp_path / "figures/venn.svg").iterfind(".//{*}text")
    ]
    counts = sorted(int(text) for text in texts if text and text.isdigit())
    assert counts == [0] * 9 + sorted(pairs.values())
    assert "a 0 26 4 b 27 0 3 absent 3 4 0" in page_text(tmp_path)


def test_what_cannot_be_compared_is_left_out(genesift, first, second, unrelated, tmp_path):
    genesift("compare", first, second, "--out", tmp_path)
    output = genesift("compare", first, unrelated, "--out", tmp_path)
    assert "no feature in common" in output and "no row ids in common" in output
    assert not [*tmp_path.glob("*.tsv"), *tmp_path.glob("figures/*")]


def test_row_numbers_are_not_matched_as_ids(genesift, unrelated, tmp_path):
    assert "no row ids in common" in genesift("compare", unrelated, unrelated, "--out", tmp_path)


def test_more_classes_get_a_table_and_no_venn(genesift, swept, first, tmp_path, page_text):
    genesift("compare", first, swept(("p", "q", "r"), sizes=(3,)), "--out", tmp_path)
    assert "a 10 10 10 0" in page_text(tmp_path) and not (tmp_path / "figures/venn.svg").exists()


def test_never_writes_over_results_or_other_files(genesift, first, second, tmp_path):
    before = (first / "report.html").read_bytes()
    assert "is a results folder" in genesift("compare", first, second, "--out", first, fails=True)
    assert (first / "report.html").read_bytes() == before
    shutil.copy(first / "report.html", tmp_path)
    assert "already holds" in genesift("compare", first, second, "--out", tmp_path, fails=True)
