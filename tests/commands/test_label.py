import pytest

WIDE = "Gene\tGene name\tliver\tlung\n7157\tA\t1.5\t9\nNA\tB\t0\t0.9\n3\tC\t1\t5\n4\tD\t0\t5\n"
LONG = "Gene\tGene name\tTissue\tTPM\tnTPM\n" + "".join(
    f"{gene}\t{name}\t{tissue}\t50\t{level}\n"
    for gene, name, *levels in map(str.split, WIDE.splitlines()[1:])
    for tissue, level in zip(["liver", "lung"], levels, strict=True)
)
ATLAS = (
    "Gene\tEnsembl\tRNA cancer {0}\tRNA tissue {0}\nA\tE1\tNot detected\t{1} in all\n"
    "B\tE2\t{1} in all\tNot detected\nC\tE3\t\tDetected in many\n"
)


@pytest.fixture
def label(genesift, tmp_path):
    def run(text, *options, fails=False):
        (tmp_path / "in.tsv").write_text(text)
        out = tmp_path / "out.tsv"
        output = genesift("label", tmp_path / "in.tsv", "--out", out, *options, fails=fails)
        return output if fails else out.read_text()

    return run


@pytest.mark.parametrize(
    "text",
    [
        WIDE,
        LONG,
        LONG.replace("\t", ";").replace(".", ","),
        LONG.replace("50\t9", "50\tNA"),
        WIDE.replace("Gene\t", ""),
    ],
)
def test_long_and_wide_tables(label, text):
    assert label(text) == "gene\tlabel\n7157\t1\nNA\t0\n"


def test_threshold_and_value(label):
    assert label(WIDE, "--threshold", 0.95) == "gene\tlabel\n7157\t1\nNA\t0\n3\t1\n"
    assert label(LONG, "--value", "tpm").count("\t1\n") == 4


@pytest.mark.parametrize("words", [("category", "Expressed"), ("distribution", "Detected")])
def test_atlas_categories(label, words):
    text = ATLAS.format(*words)
    assert label(text) == "gene\tlabel\nE1\t1\nE2\t0\n"
    assert label(text, "--categories", "cancer") == "gene\tlabel\nE1\t0\nE2\t1\n"
    assert "does not apply" in label(text, "--threshold", 2, fails=True)


def test_bad_tables(label):
    assert "row 3, column 'lung'" in label(WIDE.replace("1\t5", "1\tlow"), fails=True)
    assert "--value" in label(LONG.replace("TPM", "X", 1).replace("nTPM", "Y"), fails=True)
    assert "RNA cancer" in label(WIDE, "--categories", "cancer", fails=True)
