from pathlib import Path

import pandas as pd
import pytest

from genesift.errors import InputError
from genesift.features.labels import match_labels
from genesift.io.genes.identifiers import (
    AMBIGUOUS,
    OUTSIDE,
    UNKNOWN,
    Identifiers,
    read_aliases,
    read_names,
)

ALIASES = b"""9606.P1\t7157\tEnsembl_HGNC_entrez_id
9606.P1\tENSG01\tEnsembl_gene
9606.P1\tSHARED\tsynonym
9606.P1\t"caf\xe9\tdescription
9606.P2\t7157\tEnsembl_MIM
9606.P2\tTP53\tsynonym
9606.P2\tSHARED\tsynonym
9606.P2\tNA\tEnsembl_HGNC_symbol
9606.P4\tLONER\tEnsembl_HGNC_symbol
"""
INFO = """#string_protein_id\tpreferred_name\tprotein_size\tannotation
9606.P1\tTP53\t393\t"Guardian; unclosed quote
9606.P2\tBRCA1\t10\tOther
9606.P3\tC3\t10\tOther
"""


@pytest.fixture(
    params=[b"#string_protein_id\talias\tsource\n", b"## string_protein_id ## alias ## source ##\n"]
)
def identifiers(tmp_path, request):
    (tmp_path / "aliases.txt").write_bytes(request.param + ALIASES)
    (tmp_path / "info.txt").write_text(INFO)
    return Identifiers(
        pd.Index(["9606.P1", "9606.P2", "9606.P3"]),
        aliases=read_aliases(tmp_path / "aliases.txt"),
        names=read_names(tmp_path / "info.txt"),
    )


def test_rules(identifiers):
    expected = {
        "9606.P2": 1,
        "P2": 1,
        "TP53": 0,
        " BRCA1 ": 1,
        "NA": 1,
        "ENSG01.15": 0,
        "SHARED": AMBIGUOUS,
        "LONER": OUTSIDE,
        "Brca1": UNKNOWN,
        "ENSG01.15_PAR_Y": UNKNOWN,
    }
    assert identifiers.locate(list(expected)).tolist() == list(expected.values())


def test_a_number_and_its_text_are_one_gene(identifiers):
    assert identifiers.locate([7157, "7157", 7157.0]).tolist() == [0, 0, 0]


def test_symbols_come_from_the_info_file_or_else_the_aliases(identifiers):
    assert identifiers.symbols().tolist() == ["TP53", "BRCA1", "C3"]
    from_aliases = Identifiers(identifiers.genes, aliases=identifiers.aliases).symbols()
    assert from_aliases.dropna().to_dict() == {"9606.P2": "NA"}


def test_mouse_symbols_show_both_sides_despite_a_chance_match():
    human = Identifiers(pd.Index(["C3", *(f"GENE{n}" for n in range(50))]))
    mouse = pd.DataFrame({"gene": [*(f"Gene{n}" for n in range(50)), "C3"]})
    with pytest.raises(InputError, match=r"mouse\.tsv: only 1 .*'Gene0'.*'GENE0'"):
        human.join(mouse, Path("mouse.tsv"))


def test_the_first_column_that_fits_is_joined(identifiers):
    ids = pd.DataFrame({"accession": ["Q1", "Q2"], "symbol": ["TP53", "BRCA1"]})
    column, positions = identifiers.join(ids, Path("x"))
    assert (column, positions.tolist()) == ("symbol", [0, 1])


def test_losses_are_counted_per_class(identifiers):
    listed = [("TP53", 1), ("7157", 1), ("SHARED", 1), ("C3", 0), ("LONER", 0), ("NONE", 0)]
    frame = pd.DataFrame([*listed, ("BRCA1", 1), ("NA", 0)], columns=["gene", "label"])
    labels, report = match_labels(frame[["gene"]], frame["label"], identifiers, Path("x"))
    assert labels.dropna().to_dict() == {"9606.P1": 1, "9606.P3": 0}
    lost = {
        name: {reason for reason, count in entry["lost"].items() if count == 1}
        for name, entry in report["classes"].items()
    }
    assert lost == {
        "0": {"unknown id", "no neighbours", "conflicting labels"},
        "1": {"ambiguous id", "same gene again", "conflicting labels"},
    }
    assert all((c["listed"], c["kept"]) == (4, 1) for c in report["classes"].values())


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("TP53|7157", "TP53"),
        ("TP53 (7157)", "7157"),
        ("ENSG01.5_TP53", "ENSG01"),
        ("ENSG01.5|TP53", "TP53 (7157)"),
        ("NM_000546.5", "NM_000546.6"),
        ("AT1G01010.1", "AT1G01010"),
    ],
)
def test_a_version_or_a_second_id_may_be_on_either_side(one, other):
    assert Identifiers(pd.Index(["X", one])).locate([other]).tolist() == [1]
    assert Identifiers(pd.Index(["X", other])).locate([one]).tolist() == [1]


def test_a_dot_may_tell_two_genes_apart():
    genes = Identifiers(pd.Index(["AC000123.1", "Nkx2.1"]))
    assert genes.locate(["AC000123.2", "Nkx2"]).tolist() == [UNKNOWN, UNKNOWN]
