import pandas as pd
import pytest

from genesift.errors import InputError
from genesift.features.memberships import memberships
from genesift.io.genes.annotations import read_gaf, read_gene2go, read_gmt, read_kegg
from genesift.io.genes.identifiers import Identifiers
from genesift.io.genes.ontology import read_ontology

OBO = """format-version: 1.2
data-version: releases/2030-01-01

[Term]
id: GO:A
name: first, with: marks
namespace: biological_process
alt_id: GO:ALT
is_a: GO:B ! second

[Term]
id: GO:B
name: second
namespace: biological_process
relationship: part_of GO:C ! third
relationship: regulates GO:D
relationship: has_part GO:E

[Term]
id: GO:C
namespace: biological_process

[Term]
id: GO:D
namespace: molecular_function

[Term]
id: GO:E
namespace: cellular_component

[Term]
id: GO:OLD
is_obsolete: true
replaced_by: GO:E

[Term]
id: GO:GONE
is_obsolete: true
consider: GO:E

[Typedef]
id: part_of
is_a: overlaps
"""


@pytest.fixture
def saved(tmp_path):
    def save(name, text):
        (tmp_path / name).write_text(text)
        return tmp_path / name

    return save


@pytest.fixture
def ontology(saved):
    return read_ontology(saved("go.obo", OBO))


def gaf(*rows):
    lines = [f"DB\t{gene}\tsym\t{how}\t{term}" + "\tx" * 10 + "\t\t\n" for gene, how, term in rows]
    return "!gaf-version: 2.2\n!\n" + "".join(lines)


def terms_of(sets):
    rows = zip(sets.ids.iloc[:, 0], sets.members.toarray(), strict=True)
    return {gene: sets.terms.index[row].tolist() for gene, row in rows if row.any()}


def test_ontology(ontology):
    assert ontology.terms["category"].tolist() == ["BP", "BP", "BP", "MF", "CC"]
    assert ontology.terms["name"].iloc[0] == "first, with: marks"
    assert ontology.release == "releases/2030-01-01"


def test_propagation_follows_is_a_and_part_of(saved, ontology):
    path = saved("a.gaf", gaf(("g", "", "GO:A")))
    assert terms_of(read_gaf(path, ontology)) == {"g": ["GO:A", "GO:B", "GO:C"]}
    wider = read_ontology(saved("go.obo", OBO), regulates=True)
    assert terms_of(read_gaf(path, wider)) == {"g": ["GO:A", "GO:B", "GO:C", "GO:D"]}


def test_old_ids_are_remapped_and_counted(saved, ontology):
    rows = [(name, "enables", f"GO:{name}") for name in ("ALT", "OLD", "GONE", "UNKNOWN")]
    sets = read_gaf(saved("a.gaf", gaf(*rows)), ontology)
    assert terms_of(sets) == {"ALT": ["GO:A", "GO:B", "GO:C"], "OLD": ["GO:E"]}
    assert list(sets.notes["rows"].values()) == [0, 1, 1, 1, 1]


def test_negated_rows_add_nothing_and_repeats_count_once(saved, ontology):
    rows = [("a", "NOT", "GO:C"), ("b", "NOT|enables", "GO:C"), *[("c", "enables", "GO:C")] * 256]
    sets = read_gaf(saved("a.gaf", gaf(*rows)), ontology)
    assert terms_of(sets) == {"c": ["GO:C"]}
    assert (sets.members.sum(), sets.notes["rows"]["NOT"]) == (1, 2)


def test_gene2go_takes_one_species(saved, ontology):
    text = (
        "#tax_id\tGeneID\tGO_ID\tEvidence\tQualifier\n9606\t1\tGO:B\tIDA\t-\n"
        "9606\t2\tGO:B\tIDA\tNOT enables\n10090\t3\tGO:B\tIDA\tenables\n"
    )
    path = saved("gene2go", text)
    assert terms_of(read_gene2go(path, ontology, 9606)) == {"1": ["GO:B", "GO:C"]}
    with pytest.raises(InputError, match="--taxon"):
        read_gene2go(path, ontology)
    with pytest.raises(InputError, match="no rows for taxon 7227"):
        read_gene2go(path, ontology, 7227)


@pytest.mark.parametrize("link", ["hsa:{}\tpath:{}", "hsa:{}\t{}", "path:{1}\thsa:{0}\treverse"])
@pytest.mark.parametrize(
    "listed",
    [
        "path:hsa00983\tDrug use - other enzymes - Homo sapiens (human)\n",
        "hsa00983\tDrug use - other enzymes - Homo sapiens (human)\n",
        "map00983\tDrug use - other enzymes\n",
    ],
)
def test_kegg_layouts_give_the_same_sets(saved, link, listed):
    links = "\n".join(link.format(*pair) for pair in [(1, "hsa00983"), (2, "hsa00010")])
    sets = read_kegg(saved("links", links), saved("names", listed))
    assert terms_of(sets) == {"1": ["hsa00983"], "2": ["hsa00010"]}
    assert sets.terms["name"].tolist() == ["hsa00010", "Drug use - other enzymes"]


def test_gmt(saved):
    sets = read_gmt(
        saved("hall.v1.gmt", "S1\thttps://x\tNA\tB\tB\t\t\r\nS2\tSecond\tB\n\nS3\tna\n")
    )
    assert terms_of(sets) == {"NA": ["S1"], "B": ["S1", "S2"]}
    assert sets.terms["name"].tolist() == ["S1", "Second", "S3"]
    assert set(sets.terms["category"]) == {"hall.v1"}


def test_bad_files(saved, ontology):
    links = saved("links", "hsa:1\tpath:hsa00010\n")
    failures = {
        "GO:C.*cut short": lambda: read_ontology(saved("f", OBO.partition("[Term]\nid: GO:C")[0])),
        "not valid OBO": lambda: read_ontology(saved("f", OBO + "\n[Ter")),
        "OBO file is needed": lambda: read_ontology(links),
        "a GAF has 17": lambda: read_gaf(links, ontology),
        "but 17 are": lambda: read_gaf(saved("f", gaf(*[("g", "", "GO:A")] * 9)[:-9]), ontology),
        "none of its terms": lambda: read_gaf(saved("f", gaf(("g", "", "HP:1"))), ontology),
        "line 2": lambda: read_kegg(saved("f", "hsa:1\tpath:hsa00010\nhsa:2\tpath:hsa0")),
        "names none": lambda: read_kegg(links, saved("f", "hsa00020\tOther\n")),
        "with tabs": lambda: read_gmt(saved("f", "S1,na,A,B\n")),
        "repeats the set": lambda: read_gmt(saved("f", "S\tna\tA\nS\tna\tB\n")),
    }
    for message, read in failures.items():
        with pytest.raises(InputError, match=message):
            read()


def test_gaf_rows_may_be_short_or_hold_a_quotation_mark(saved, ontology):
    lines = gaf(*[(f"g{n}", "", "GO:C") for n in range(3)]).split("\n")
    lines[2] = lines[2].rstrip("\t")
    lines[3] = lines[3].replace("\tx", '\t"5 prime', 1) + "\n! a note"
    assert list(terms_of(read_gaf(saved("a.gaf", "\n".join(lines)), ontology))) == [
        "g0",
        "g1",
        "g2",
    ]


def test_each_gaf_row_is_joined_by_the_id_that_matches(saved, ontology):
    rows = [("P1", "ONE", ""), ("P2", "TWO", ""), ("locus:3", "C", ""), ("S4", "D", "YAL004W|D2")]
    lines = [f"DB\t{a}\t{b}\t\tGO:C" + "\tx" * 5 + f"\t{c}" + "\tx" * 4 for a, b, c in rows]
    sets = read_gaf(saved("a.gaf", "\n".join(lines)), ontology)
    genes = Identifiers(pd.Index(["P1", "P2", "C", "YAL004W", "other"]))
    assert memberships([sets], genes).members.toarray()[:, 0].tolist() == [1, 1, 1, 1, 0]


def test_a_gmt_file_without_descriptions_is_refused(saved):
    genes = Identifiers(pd.Index(list("ABCDEF")))
    with pytest.raises(InputError, match=r"genes \('A', 'D'\) in its second column"):
        memberships([read_gmt(saved("f.gmt", "S1\tA\tB\tC\nS2\tD\tE\n"))], genes)
    targets = read_gmt(saved("f.gmt", "A\tA\tB\tC\nD\tD\tE\n"))
    assert memberships([targets], genes).terms["size"].tolist() == [2, 1]
