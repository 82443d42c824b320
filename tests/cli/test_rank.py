import numpy as np
import pandas as pd
import pytest

from genesift import InputError, mrmr
from genesift.io.genes.rankings import read_ranking

NAMES = pd.Index(["a", "007", "=b", "kinase, active", "NA", "feature"])


@pytest.fixture
def frame():
    y = np.arange(40) % 2
    values = np.random.default_rng(0).normal(size=(40, 3)) + y[:, None] * [0, 4, 1]
    frame = pd.DataFrame(values, columns=NAMES[:3]).assign(label=np.array(["ill", "well"])[y])
    return frame.rename(index="s{}".format).rename_axis("id")


@pytest.fixture
def rank(genesift, tmp_path):
    def run(frame, *options, fails=False):
        frame.to_csv(tmp_path / "table.csv")
        arguments = tmp_path / "table.csv", "--out", tmp_path / "ranking.tsv", *options
        return genesift("rank", *arguments, fails=fails)

    return run


def test_more_features_than_exist_gives_all_and_a_notice(rank, frame, tmp_path):
    assert "only 3 features" in rank(frame, "--top", 5)
    written = pd.read_csv(tmp_path / "ranking.tsv", sep="\t", engine="pyarrow")
    expected = mrmr(frame[NAMES[:3]], frame.label)
    assert list(written.columns) == ["rank", "feature", "relevance", "redundancy", "score"]
    assert sorted(written.feature) == ["'=b", "007", "a"]
    assert np.array_equal(written.relevance, expected.relevance)
    assert np.array_equal(written.score, written.relevance - written.redundancy)
    assert np.array_equal(read_ranking(tmp_path / "ranking.tsv", NAMES), expected.order)


def test_quotients_can_be_recomputed_from_their_rows(rank, frame, tmp_path):
    rank(frame, "--criterion", "miq", "--binning", "quantile", "--bins", 5)
    written = pd.read_csv(tmp_path / "ranking.tsv", sep="\t", engine="pyarrow")
    assert np.array_equal(written.score, written.relevance / (written.redundancy + 0.0001))
    expected = mrmr(frame[NAMES[:3]], frame.label, criterion="miq", binning="quantile", bins=5)
    assert np.array_equal(written.score, expected.score)


@pytest.mark.parametrize(
    ("change", "options", "words"),
    [
        ({"a": ["n.d." if row == 7 else row for row in range(40)]}, [], ["s7", "'a'"]),
        ({"label": "ill"}, [], ["table.csv", "only one class"]),
        (dict.fromkeys(NAMES[:3], 2.5), [], ["table.csv", "constant"]),
        ({}, ["--critrion", "miq"], ["--criterion"]),
        ({}, ["--top", 0], ["top must be at least 1"]),
    ],
)
def test_bad_input_is_named_and_earlier_results_stay(rank, frame, tmp_path, change, options, words):
    (tmp_path / "ranking.tsv").write_text("earlier")
    message = rank(frame.assign(**change), *options, fails=True)
    assert all(word in message for word in words), message
    assert (tmp_path / "ranking.tsv").read_text() == "earlier"


def test_the_table_is_not_overwritten(rank, frame, tmp_path):
    assert "is an input" in rank(frame, "--out", tmp_path / "table.csv", fails=True)


@pytest.mark.parametrize(
    ("text", "order"),
    [
        ("007\na\n", [1, 0]),
        ("007", [1]),
        ("\ufeffNA\r\n a \r\n\r\n", [4, 0]),
        ("gene\na\n007\n", [0, 1]),
        ("feature\na\n", [5, 0]),
        ("kinase, active\na\n", [3, 0]),
        ("a\nkinase, active\n", [0, 3]),
        ("Rank,Feature\n2,007\n1,NA\n", [4, 1]),
        ('"","feature"\n"1","kinase, active"\n"2","a"\n', [3, 0]),
        ("feature\tweight\n007\t0.5\n", [1]),
    ],
)
def test_rankings_are_read_as_people_save_them(tmp_path, text, order):
    (tmp_path / "list.txt").write_bytes(text.encode())
    assert read_ranking(tmp_path / "list.txt", NAMES).tolist() == order


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a\nz\n", "lacks: 'z'"),
        ("a\n007\na\n", "repeated features: 'a'"),
        ("a\t1\n007\t2\n", "column called 'feature'"),
        ("rank\tfeature\n1\ta\n2\t\n", "names no feature"),
        ("rank\tfeature\nfirst\ta\n", "must hold a number"),
        ("", ""),
    ],
)
def test_a_bad_ranking_is_refused(tmp_path, text, message):
    (tmp_path / "list.txt").write_text(text)
    with pytest.raises(InputError, match=f"list.txt: .*{message}"):
        read_ranking(tmp_path / "list.txt", NAMES)
