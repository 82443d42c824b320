import hashlib

import anndata
import numpy as np
import pytest
from scipy.stats import hypergeom

from genesift import read
from genesift.io.h5ad import read_record

NEIGHBOURS = {0: {1, 2, 3}, 1: {0, 2}, 2: {0, 1}, 3: {0, 4}, 4: {3, 5}, 5: {4}}
MEMBERS = {"GO:1": {1, 2, 4}, "GO:2": {1, 2}, "hsa00010": {3, 5}, "SET": {0, 4}}


@pytest.fixture
def files(tmp_path):
    edges = [f"9606.P{a} 9606.P{b} 700\n" for a, others in NEIGHBOURS.items() for b in others]
    annotated = [(1, "GO:2"), (2, "GO:2"), (4, "GO:1"), (6, "GO:3")]
    contents = {
        "network": "protein1 protein2 combined_score\n9606.P5 9606.P6 150\n" + "".join(edges),
        "aliases": "".join(
            f"9606.P{n}\t{alias}{n}\t{source}\n"
            for n in range(7)
            for alias, source in [("Q", "UniProt_AC"), ("10", "entrez"), ("S", "symbol")]
        ),
        "gaf": "".join(f"DB\tQ{n}\tS{n}\t\t{term}" + "\tx" * 12 + "\n" for n, term in annotated),
        "obo": "".join(
            f"[Term]\nid: GO:{n}\nname: term {n}\nnamespace: cellular_component\n{link}\n"
            for n, link in [(1, ""), (2, "is_a: GO:1\n"), (3, "")]
        ),
        "kegg": "hsa:103\tpath:hsa00010\nhsa:105\tpath:hsa00010\n",
        "gmt": "SET\tna\tS0\tS4\tUNKNOWN\n",
        "labels": "Symbol;Label\nS0;1\nS1;1\nS3;0\nS6;0\nS9;0\n",
    }
    for role, text in contents.items():
        (tmp_path / role).write_text(text)
    return {role: tmp_path / role for role in contents}


def arguments(files, out):
    options = [part for role, path in files.items() for part in (f"--{role}", path)]
    return ["encode", *options, "--device", "cpu", "--out", out]


def test_scores_match_scipy_and_the_file_describes_itself(genesift, files, tmp_path):
    out = tmp_path / "scores.h5ad"
    assert "N = 6 genes" in genesift(*arguments(files, out))
    data = anndata.read_h5ad(out)
    expected = [
        [hypergeom.sf(len(own & term) - 1, 6, len(term), len(own)) for term in MEMBERS.values()]
        for own in NEIGHBOURS.values()
    ]
    assert (data.X.format, data.X.dtype) == ("csr", np.float32)
    np.testing.assert_allclose(data.X.toarray(), -np.log10(expected), atol=1e-6)
    assert data.var_names.tolist() == list(MEMBERS)
    assert data.var["category"].tolist() == ["CC", "CC", "KEGG", "gmt"]
    assert data.var["size"].tolist() == [3, 2, 2, 2]
    assert data.obs["degree"].tolist() == [3, 2, 2, 2, 2, 1]
    assert data.obs["symbol"].tolist() == [f"S{n}" for n in range(6)]

    table = read(out, groups="cluster")
    assert table.samples["label"].to_dict() == {"9606.P0": 1, "9606.P1": 1, "9606.P3": 0}
    record = read_record(out)
    lost = record["labels"]["classes"]["0"]["lost"]
    assert (lost["unknown id"], lost["no neighbours"], record["device"]) == (1, 1, "cpu")
    digest = hashlib.sha256(files["gaf"].read_bytes()).hexdigest()
    assert record["inputs"]["gaf"]["sha256"] == digest


def test_an_edge_list_and_gene_sets_are_enough(genesift, tmp_path):
    texts = {"network": "A,B\nB,C\n", "gmt": "S\tna\tA\n", "labels": "gene,class\nA,x\nC,y\n"}
    for role, text in texts.items():
        (tmp_path / role).write_text(text)
    genesift(*arguments({role: tmp_path / role for role in texts}, tmp_path / "s.h5ad"))
    assert read(tmp_path / "s.h5ad").samples["label"].to_dict() == {"A": "x", "C": "y"}


@pytest.mark.parametrize(
    ("role", "text", "message"),
    [
        ("labels", "gene,label\nS0,1\nS1,1\nS9,0\n", "only one class"),
        ("labels", "gene,label\nTrp53,1\nActb,0\n", "'Trp53'"),
        ("kegg", "mmu:1\tpath:mmu00010\n", "none of its 1 ids"),
        ("aliases", "10090.P1\tS1\tsymbol\n", "one species"),
        ("gmt", "GO:1\tna\tS0\n", "several annotation files"),
        ("obo", None, "--obo"),
    ],
)
def test_bad_input_leaves_the_earlier_result(genesift, files, tmp_path, role, text, message):
    out = tmp_path / "scores.h5ad"
    out.write_text("earlier")
    if text is None:
        del files[role]
    else:
        files[role].write_text(text)
    assert message in genesift(*arguments(files, out), fails=True)
    assert out.read_text() == "earlier"
