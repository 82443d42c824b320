import gzip
import sys
from importlib.machinery import ModuleSpec
from types import ModuleType

import numpy as np
import pandas as pd
import pytest

from genesift.errors import InputError
from genesift.io.genes.networks import read_network
from genesift.io.tables.records import Records
from genesift_kernels.device import gpu_available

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
        (STRING + "A B", {}, "line 7 .* 3 are expected"),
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


def lenient_read_csv(source, *, sep, header, names, usecols, dtype, keep_default_na, na_values):
    """What libcudf does with text columns: it pads short rows with nulls, and cuts long ones."""
    rows = [line.split(sep) for line in source.read().decode().split("\n") if line]
    cells = [[cell or None for cell in (row + [""] * len(names))[: len(names)]] for row in rows]
    return pd.DataFrame(cells, columns=names)[usecols]


@pytest.fixture(params=["stand-in", pytest.param("real", marks=pytest.mark.gpu)])
def with_cudf(request, monkeypatch):
    if request.param == "real":
        if not gpu_available():
            pytest.skip("no CUDA device")
        pytest.importorskip("cudf")
        return
    cudf = ModuleType("cudf")
    cudf.__spec__, cudf.read_csv = ModuleSpec("cudf", None), lenient_read_csv
    monkeypatch.setitem(sys.modules, "cudf", cudf)
    monkeypatch.setattr(pd.DataFrame, "to_pandas", lambda frame: frame, raising=False)


def outcome(network, text, device):
    try:
        read = network(text, device=device)
    except InputError as error:
        return str(error)
    return edges(read), read.isolated.tolist(), read.min_score


@pytest.mark.parametrize(
    "text",
    [
        STRING.replace("A", "NA"),
        STRING.replace("\n", "\r\n\r\n"),
        "A\tB\nC\tA",
        "A\tB\nA\tC\n#1\tA\n",
        "#node1\tnode2\tcombined_score\tid\nA\tB\t0.400\tx\nA\tC\t0.9\tx\nC\tD\t0.399\ty\n",
    ],
)
def test_cudf_alone_reads_regular_files(network, with_cudf, monkeypatch, text):
    expected = outcome(network, text, "cpu")
    assert not isinstance(expected, str)
    monkeypatch.delattr(Records, "read")
    assert outcome(network, text, "gpu") == expected


@pytest.mark.parametrize(
    "text",
    [
        *(
            STRING + line
            for line in [
                "A D",
                "A D \n",
                "A D 500 1\n",
                "A D\nB D 500 1\n",
                "A D high\n",
                "A D nan\n",
                "A D NA\n",
                "A  500\n",
                "# a note at the end\n",
                "!note\n \n",
                '"A" "D E" 500\n',
                "A Ä 500\n",
            ]
        ),
        STRING.encode() + b"A \xff 500\n",
        "\ufeffA\tB\nC\tA\n",
        'A\tB\nA\t5"C\nB\tC\n',
        "from;to;score\nA;B;0,4\nA;C;0,9\nC;D;0,3\n",
        "protein1 protein2 combined_score\n",
    ],
)
def test_irregular_files_give_the_same_network_or_error_with_cudf(network, with_cudf, text):
    assert outcome(network, text, "gpu") == outcome(network, text, "cpu")


RING = [(f"GN{n}", f"GN{(n + step) % 12}") for n in range(12) for step in (1, 2)]


@pytest.mark.parametrize(
    ("header", "row"),
    [
        ("", "{},{}"),
        ("TF,Target gene\n", "{},{}"),
        ("kinase,substrate\n", "{},{}"),
        *((f"{pair}\n", "{},{}") for pair in ("V1,V2", "A,B", "g1,g2", "0,1", "Kinase,Substrate")),
        ("source,interaction,target\n", "{},pp,{}"),
        ("Official Symbol Interactor A\tOfficial Symbol Interactor B\n", "{}\t{}"),
        ("study,partner 1,partner 2,kind\n", "s,{},{},binds"),
        ("kinase,substrate,effect\n", "{},{},up"),
        ('"","kinase","substrate"\n', '"7","{}","{}"'),
        ("kinase substrate\n", "7 {} {}"),
    ],
)
def test_any_header_or_none(network, header, row):
    read = network(header + "".join(row.format(*pair) + "\n" for pair in RING))
    assert edges(read) == {a + b for pair in RING for a, b in (pair, pair[::-1])}


def test_a_first_edge_that_stands_alone(network):
    assert len(network("GENE1,GENE2,binds\nGENE2,GENE3,binds\n").genes) == 3
    assert len(network("BRCA1,BRCA2\nTP53,MDM2\nTP53,ATM\n").genes) == 5
    with pytest.raises(InputError, match="may be a header or genes"):
        network("Kinase,Substrate\nTrp53,Mdm2\nTrp53,Atm\n")


def test_columns_that_are_no_ends_are_refused(network):
    with pytest.raises(InputError, match="'source' and 'target'"):
        network("".join(f"{900 + n}\t{a}\t{b}\n" for n, (a, b) in enumerate(RING)))
    with pytest.raises(InputError, match="PSI-MITAB"):
        network('uniprotkb:P1\tuniprotkb:P2\t-\tpsi-mi:"MI:0018"(two hybrid)\n')


@pytest.mark.parametrize("organism", ["Organism", "Organism ID"], ids=["TAB2", "TAB3"])
def test_biogrid(network, organism):
    starts = ("Entrez Gene", "Official Symbol", organism)
    names = [f"{start} Interactor {end}" for start in starts for end in "AB"]
    header = "\t".join(["#BioGRID Interaction ID", *names, "Score"]) + "\n"
    human = "1\t10\t20\tA\tB\t9606\t9606\t0.1\n2\t30\t10\tC\tA\t9606\t9606\t-\n"
    others = "3\t10\t-\tA\tX\t9606\t9606\t-\n4\t99\t10\tvpu\tA\t11676\t9606\t-\n"
    read = network(header + human + others)
    assert edges(read) == {"1020", "2010", "1030", "3010"}
    assert read.symbols.to_dict() == {"10": "A", "20": "B", "30": "C"}
    both = header + human + "5\t7\t8\tAa\tBb\t10090\t10090\t-\n"
    with pytest.raises(InputError, match="--taxon"):
        network(both)
    assert edges(network(both, taxon=10090)) == {"78", "87"}


def test_a_heading_may_be_a_gene_too(network):
    assert network("TF,target\nTF,TP53\nMYC,TP53\n").genes.tolist() == ["MYC", "TF", "TP53"]


def test_known_ids_tell_a_lone_first_edge_from_a_header(network):
    text = "ACTB,GAPDH\nTP53,MDM2\nTP53,C1orf112\n"
    assert len(network(text, known=lambda: {"GAPDH"}).genes) == 5
    with pytest.raises(InputError, match="may be a header or genes"):
        network(text)
    assert len(network("A,B\nC,D\n").genes) == 4


def test_entrez_ids_that_went_through_a_data_frame(network):
    assert edges(network("from,to\n10,20.0\n20,30.0\n")) == {"1020", "2010", "2030", "3020"}
    with pytest.raises(InputError, match="edge 2 names only one gene"):
        network("from,to\n10,20\n30,NA\n")


def test_a_spreadsheet_of_edges(tmp_path):
    table = pd.DataFrame({"from": [10, 10, 30], "to": [20, 30, 40], "score": [400, 900, 399]})
    table.to_excel(tmp_path / "links.xlsx", index=False, startrow=2)
    assert edges(read_network(tmp_path / "links.xlsx")) == {"1020", "2010", "1030", "3010"}


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("links.csv", ",A,B,C\nA,0,1,1\nB,1,0,0\nC,1,0,0\n", "adjacency matrix"),
        ("links.sif", "A pp B C\nB pp C D\n", "several targets"),
        ("links.txt", "P1\tP2\t-\tMI:0018(two hybrid)\n", "PSI-MITAB"),
        ("links.parquet", b"PAR1\x15\x04\xff", "save it as .tsv"),
    ],
)
def test_other_formats_are_refused_by_name(network, name, text, message):
    with pytest.raises(InputError, match=message):
        network(text, name)


def test_an_archive_of_too_many_edges_is_refused(network, monkeypatch):
    monkeypatch.setattr("genesift.io.streams.MAX_TEXT_BYTES", 2**16)
    monkeypatch.setattr("genesift.io.tables.records.UNCOUNTED_BYTES", 2**12)
    with pytest.raises(InputError, match="holds more than"):
        network(gzip.compress(b"A1,B1\n" * 2**15), "links.txt.gz")
