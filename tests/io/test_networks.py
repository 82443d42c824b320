import gzip
import sys
from importlib.machinery import ModuleSpec
from types import ModuleType

import numpy as np
import pandas as pd
import pytest

from genesift.errors import InputError
from genesift.io.networks import read_network

STRING = "protein1 protein2 combined_score\nB A 400\nA B 400\nA C 900\nC C 999\nC D 399\n"


@pytest.fixture
def network(tmp_path):
    def read(text, name="links.txt", **options):
        (tmp_path / name).write_bytes(text.encode() if isinstance(text, str) else text)
        return read_network(tmp_path / name, **options)

    return read


def edges(network):
    return {
        network.genes[a] + network.genes[b] for a, b in np.argwhere(network.adjacency.toarray())
    }


@pytest.mark.parametrize(
    "text",
    [
        STRING,
        "\ufeff" + STRING.replace("\n", "\r\n"),
        STRING.partition("\n")[2],
        "protein1 protein2 fusion combined_score\nA B 0 400\nA C 0 900\nC D 900 399\n",
        "#node1\tnode2\tnode1_id\tcombined_score\nA\tB\tx\t0.4\nA\tC\tx\t0.9\nC\tD\ty\t0.399\n",
        "score,to,from\n400,A,B\n900,A,C\n1,C,D\n",
        "# no scores\nA\tB\n\nC\tA\n",
        "Source,Target\nA, B\nC ,A\n,\n",
        '"gene1";"gene2"\n"A";"B"\n"C";"A"\n',
    ],
)
def test_layouts_give_the_same_undirected_edges(network, text):
    assert edges(network(text)) == {"AB", "BA", "AC", "CA"}


def test_cut_off(network):
    assert network(STRING).isolated.tolist() == ["D"]
    assert edges(network(STRING, min_score=401)) == {"AC", "CA"}
    assert network("A B\nC A\n", min_score=700).min_score is None


@pytest.mark.parametrize("n_genes", [30, 70_000])
def test_random_edges_match_a_set(network, n_genes):
    rng = np.random.default_rng(0)
    pairs = np.column_stack(
        [np.arange(2 * n_genes) % n_genes, rng.integers(n_genes, size=2 * n_genes)]
    )
    read = network("".join(f"{a}\t{b}\n" for a, b in pairs.tolist()))
    found = read.genes.astype(int).to_numpy()[np.column_stack(read.adjacency.nonzero())]
    expected = {pair for a, b in pairs.tolist() if a != b for pair in ((a, b), (b, a))}
    assert set(map(tuple, found.tolist())) == expected
    assert read.adjacency.nnz == len(expected)


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        (STRING + "A B", {}, "Expected 3 columns"),
        (STRING + "A B \n", {}, "edge 6 has no score"),
        (STRING + "A B high\n", {}, "high"),
        ("A,B\nC,\n", {}, "edge 2 names only one gene"),
        ("A\nB\n", {}, "two genes"),
        ("A A\n", {}, "no edge"),
        (STRING, {"min_score": 0.7}, "from 399 to 999"),
        (STRING, {"min_score": 1000}, "from 399 to 999"),
        ("<!DOCTYPE html>\n<p>Not found</p>\n", {}, "web page"),
        (gzip.compress(STRING.encode())[:-10], {"name": "links.txt.gz"}, "truncated"),
    ],
)
def test_bad_networks(network, text, options, message):
    with pytest.raises(InputError, match=rf"links\.txt.*{message}"):
        network(text, **options)


def test_cudf_is_used_on_the_gpu(network, monkeypatch):
    """pandas stands in for cuDF, whose `read_csv` takes the same arguments."""
    calls = []
    cudf = ModuleType("cudf")
    cudf.__spec__ = ModuleSpec("cudf", None)
    cudf.read_csv = lambda text, **options: calls.append(options) or pd.read_csv(text, **options)
    monkeypatch.setitem(sys.modules, "cudf", cudf)
    monkeypatch.setattr(pd.DataFrame, "to_pandas", lambda frame: frame, raising=False)
    text = STRING.replace("A", "NA")
    assert edges(network(text, device="gpu")) == edges(network(text))
    assert len(calls) == 1


@pytest.mark.gpu
def test_real_cudf_agrees_with_arrow(network):
    pytest.importorskip("cudf")
    assert edges(network(STRING, device="gpu")) == edges(network(STRING))
