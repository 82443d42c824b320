"""Each provider's format, on a small file in its layout."""

import anndata
import h5py
import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from genesift.errors import InputError
from genesift.io.source import read_source
from genesift.options.reading import Layout

STAR_TOP = "N_unmapped|9|9|9\nN_multimapping|5|5|5\nN_noFeature|7|90|8\nN_ambiguous|3|2|2\n"
GCT = "#1.2\n2|4\nNAME|Description|a|b|c|d\nG1|na|1|2|3|4\nG2|na|5|6|7|8"


@pytest.mark.parametrize(
    ("name", "text"),
    [
        (
            "{}_quant/quant.sf",
            "Name|Length|EffectiveLength|TPM|NumReads\nG1|9|8|1|{}\nG2|9|8|5|7",
        ),
        ("{}/abundance.tsv", "target_id|length|eff_length|est_counts|tpm\nG1|9|8|{}|1\nG2|9|8|7|1"),
        (
            "{}.genes.results.gz",
            "gene_id|transcript_id(s)|length|effective_length|expected_count|TPM|FPKM\n"
            "G1|T1|9|8|{}|1|1\nG2|T2,T3|9|8|7|1|1",
        ),
    ],
)
def test_estimated_counts(write, tmp_path, name, text):
    write("run/" + name.format("a"), text.format(1.5))
    write("run/" + name.format("b"), text.format(20))
    write("run/logs/notes.txt", "not a sample")
    read = read_source(tmp_path / "run", samples=write("s.tsv", "sample|label\nb|y\na|x"))
    assert read.values.tolist() == [[1.5, 7], [20, 7]]
    assert (read.rows["label"].tolist(), read.scale) == (["x", "y"], "counts")


@pytest.mark.parametrize(
    ("genes", "expected"),
    [
        ("G1|100|2|99\nG2|50|1|48", [99, 48]),
        ("G1|100|97|1\nG2|50|49|0", [97, 49]),
        ("G1|100|52|49\nG2|50|24|27", [100, 50]),
    ],
)
def test_star_is_read_on_the_library_s_strand(write, tmp_path, genes, expected):
    write("run/S1_ReadsPerGene.out.tab", STAR_TOP + genes)
    write("run/S1_SJ.out.tab", "chr1|5|9|1|1|0|3|0|20")
    read = read_source(tmp_path / "run")
    assert (read.rows.index.tolist(), read.values[0, 4:].tolist()) == (["S1"], expected)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_htseq_keeps_its_first_gene_in_any_encoding(write, encoding):
    path = write("s1.txt", "G1|5\nG2|6\n__no_feature|7", encoding)
    read = read_source(path, layout=Layout(encoding=encoding))
    assert read.features.index.tolist() == ["G1", "G2", "__no_feature"]


def test_tenx_gives_cells_by_genes(write, tmp_path):
    header = "%%MatrixMarket matrix coordinate integer general\n%made up\n"
    matrix = write("x/GSM1_matrix.mtx.gz", header + "3 3 4\n1 1 5\n2 2 6\n3 1 9\n1 3 2")
    write("x/GSM1_barcodes.tsv.gz", "AA-1\nCC-1\nGG-1")
    features = "E1|NA|Gene Expression\nE2|B|Gene Expression\nCD4|CD4|Antibody Capture"
    write("x/GSM1_features.tsv.gz", features)
    read = read_source(tmp_path / "x", samples=write("s.csv", "barcode,label\nGG-1,b\nAA-1,a"))
    assert read.values.toarray().tolist() == [[5, 0], [2, 0]]
    assert read.rows["label"].to_dict() == {"AA-1": "a", "GG-1": "b"}
    assert read.features["symbol"].to_dict() == {"E1": "NA", "E2": "B"}
    write("x/GSM1_barcodes.tsv.gz", "AA-1")
    with pytest.raises(InputError, match="3 columns, but 3 features and 1 barcodes"):
        read_source(matrix)


@pytest.mark.parametrize(
    ("names", "expected"),
    [(("a", "b"), [[5, np.nan]]), (("Intensity a", "Intensity b"), [[1, 2]])],
)
def test_maxquant(write, names, expected):
    path = write(
        "proteinGroups.txt",
        "Protein IDs|Score|Intensity|Intensity a|Intensity b|LFQ intensity a|LFQ intensity b|"
        "Reverse|Potential contaminant|id\n"
        "P1;P2|9.5|3|1|2|5|0|||0\nREV__P3|1.5|2|1|1|1|1|+||1\nCON__P4|7.5|2|1|1|1|1||+|2",
    )
    read = read_source(path, samples=write("s.csv", "sample,label\n{},x\n{},y".format(*names)))
    np.testing.assert_array_equal(read.values.T, expected)
    assert read.features.index.tolist() == ["P1;P2"]


@pytest.mark.parametrize("codes", ["ALL ALL AML ALL", "0 0 1 0"])
def test_gct_with_cls(write, codes):
    read = read_source(write("d.gct", GCT), samples=write("d.cls", f"4 2 1\n# ALL AML\n{codes}"))
    assert read.rows[read.label].to_dict() == {"a": "ALL", "b": "ALL", "c": "AML", "d": "ALL"}


@pytest.mark.parametrize(
    ("gct", "cls", "message"),
    [
        (GCT, "4 2 1\n# A B\n1 1 0 0", "programs differ"),
        (GCT, "3 2 1\n# A B\nA A B", "lists 3 samples, not 4"),
        (GCT, "#numeric\n#dose\n1 2 3 4", "no CLS file of classes"),
        (GCT.rpartition("\n")[0], "4 2 1\n# A B\nA A B B", "announces 2 features"),
    ],
)
def test_bad_gct_or_cls(write, gct, cls, message):
    with pytest.raises(InputError, match=message):
        read_source(write("d.gct", gct), samples=write("d.cls", cls))


def test_cbioportal_s_clinical_files(write):
    top = "#Patient|{0}\n#Who|{0}\n#STRING|STRING\n#1|1\nPATIENT_ID|{0}\n"
    read = read_source(
        write("data_mrna.txt", "Hugo_Symbol|Entrez_Gene_Id|S1|S2\nTP53|7157|1.5|NA"),
        samples=write("sample.txt", top.format("SAMPLE_ID") + "P2|S2\nP1|S1"),
        clinical=write("patient.txt", top.format("OS") + "P1|0:LIVING\nP2|[Not Available]"),
    )
    assert read.rows["OS"].dropna().to_dict() == {"S1": "0:LIVING"}


def test_geo_keeps_every_characteristic_in_its_encoding(write):
    text = (
        '!Series_title|"x"\n!Sample_geo_accession|"GSM1"|"GSM2"\n'
        '!Sample_characteristics_ch1|"donor: Müller"|"donor: Möller"\n'
        '!Sample_characteristics_ch1|"tissue: pool"|"tissue: pool"\n'
        '!Sample_characteristics_ch2|"tissue: liver"|"tissue: lung"\n'
        '!series_matrix_table_begin\n"ID_REF"|"GSM1"|"GSM2"\n"1"|0.5|2\n!series_matrix_table_end'
    )
    path = write("s.txt", text, "cp1252")
    with pytest.raises(InputError, match=r"line 3 is not utf-8 .*--encoding"):
        read_source(path)
    rows = read_source(path, layout=Layout(encoding="cp1252")).rows
    assert rows.loc["GSM2", ["donor", "tissue", "tissue_2"]].tolist() == ["Möller", "pool", "lung"]


@pytest.mark.parametrize("spelling", ["PHENOTYPE", "Phenotype"])
def test_plink(write, spelling):
    lines = ["FID IID PAT MAT SEX PHENOTYPE rs1_A rs2_G"]
    lines += [f"F{n // 2} {n % 2} 0 0 1 {y} {n % 3} NA" for n, y in enumerate([1, 2, -9, 0, 2, 1])]
    read = read_source(write("g.raw", "\n".join(lines).replace("PHENOTYPE", spelling)))
    assert read.rows[read.label].dropna().to_dict() == {"F0_0": 1, "F0_1": 2, "F2_0": 2, "F2_1": 1}
    assert (read.positive, read.groups) == ("2", "FID")
    np.testing.assert_array_equal(read.values.T, [[0, 1, 2] * 2, [np.nan] * 6])


def test_arff(write):
    top = "% note\n@RELATION r\n@ATTRIBUTE x REAL\n@ATTRIBUTE kind {a,b}\n@DATA\n"
    read = read_source(write("t.arff", top + "0.5,a\n?,b\n2,?"))
    assert read.rows.to_csv(index=False) == "x,kind\n0.5,a\n,b\n2.0,\n"
    assert read.label == "kind"
    with pytest.raises(InputError, match=r"ARFF.*as CSV"):
        read_source(write("t.arff", top + "{0 1, 1 a}"))


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("GSE1_family.soft.gz", "^DATABASE = x", "SOFT.*series matrix"),
        ("renamed.txt", "^SERIES = GSE1\n!Series_title = x", "SOFT"),
        ("calls.vcf", "##fileformat=VCFv4.2", "plink2"),
        ("matrix.h5", "", "scanpy"),
    ],
)
def test_other_formats_are_named_with_the_way_on(write, name, text, message):
    with pytest.raises(InputError, match=message):
        read_source(write(name, text))


@pytest.mark.parametrize(
    "columns", [["SampleID", "Assay", "NPX", "LOD"], ["sample", "compound", "level", "limit"]]
)
def test_long_tables_are_made_wide(tmp_path, columns):
    cells = [(f"s{i}", f"P{j}", 10 * i + j + 0.5, j) for j in range(3) for i in range(4)]
    long = pd.DataFrame(cells[:-1], columns=columns).assign(label=list("abab" * 3)[:-1])
    long.to_csv(path := tmp_path / "long.csv", sep=";", index=False)
    read = read_source(path)
    np.testing.assert_array_equal(read.values[2:], [[20.5, 21.5, 22.5], [30.5, 31.5, np.nan]])
    assert read.rows["label"].tolist() == list("abab")


def test_a_long_table_is_known_by_its_one_column_of_numbers(write):
    rows = (f"m{i}|IL{j}|{i}.{j}5|{'ab'[i % 2]}" for i in range(4) for j in range(3))
    read = read_source(write("long.tsv", "\n".join(["mouse|cytokine|level|label", *rows])))
    assert read.values[3].tolist() == [3.05, 3.15, 3.25]


def test_featurecounts_saved_with_commas_keeps_its_lists_of_exons(write):
    rows = (f"G{n},1;1,5;9,7;20,+;+,300,{n},4" for n in range(8))
    text = "\n".join(["Geneid,Chr,Start,End,Strand,Length,a.bam,b.bam", *rows])
    assert read_source(write("counts.csv", text)).values.tolist() == [[*range(8)], [4] * 8]


def test_samples_are_found_under_an_instrument_s_suffix(write):
    matrix = write("m.tsv", "gene|gene_start|D:\\a.mzML|D:\\b.mzML\nG1|900|1|2\nG2|50|3|4")
    read = read_source(matrix, samples=write("s.tsv", "sample|label\nb|y\na|x"))
    assert (read.values.tolist(), read.rows["label"].tolist()) == ([[1, 3], [2, 4]], ["x", "y"])


def test_a_gap_after_a_space_is_a_gap(write):
    rows = read_source(write("t.csv", "x, y\n1.5, NA\n2.5, 3.5")).rows
    np.testing.assert_array_equal(rows["y"].to_numpy(), [np.nan, 3.5])


def test_repeated_visits_are_no_long_table(tmp_path):
    cells = [(f"p{i}", f"week {j}", i * j, i + j) for j in range(3) for i in range(4)]
    visits = pd.DataFrame(cells, columns=["patient", "visit", "x", "y"])
    visits.to_csv(path := tmp_path / "visits.csv", index=False)
    assert read_source(path).values is None
    visits.rename(columns={"visit": "gene"}).to_csv(path, index=False)
    with pytest.raises(InputError, match=r"long table.*'x', 'y'.*--ignore"):
        read_source(path)


def test_h5ad_layers_and_spaces(tmp_path):
    obs = pd.DataFrame({"label": ["a", " a", "e\u0301 "], "patient": [7, 7, 8]}, list("xyz"))
    data = anndata.AnnData(sparse.csr_array(np.eye(3)), obs=obs)
    data.raw = data
    data = data[:, :2].copy()
    data.layers["counts"] = np.full((3, 2), 4)
    data.write_h5ad(path := tmp_path / "t.h5ad")
    assert read_source(path).rows.to_dict("list") == {"label": list("aaé"), "patient": list("778")}
    assert read_source(path, layer="raw").values.shape == (3, 3)
    assert read_source(path, layer="counts").values.tolist() == [[4, 4]] * 3
    with pytest.raises(InputError, match="no layer 'count'; --layer can be 'raw', 'counts'"):
        read_source(path, layer="count")


def test_h5ad_from_before_anndata_0_7(tmp_path):
    with h5py.File(path := tmp_path / "old.h5ad", "w") as file:
        file["X"] = np.eye(2, dtype=np.float32)
        file["obs"] = np.array([(b"c1", 1), (b"c2", 0)], [("index", "S2"), ("label", "i1")])
        file["var"] = np.array([(b"g1",), (b"g2",)], [("index", "S2")])
        file["uns/label_categories"] = np.array([b"B", b"T"])
    read = read_source(path, keep_rows=lambda rows: rows["label"] == "T")
    assert (read.rows.index.tolist(), read.values.tolist()) == (["c1"], [[1, 0]])
