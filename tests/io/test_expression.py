import numpy as np
import pandas as pd
import pytest

from genesift.errors import InputError
from genesift.io.expression.gdc import read_clinical
from genesift.io.expression.samples import match_samples
from genesift.io.expression.tissues import by_gene
from genesift.io.genes.regulation import read_known, read_results
from genesift.io.source import read_source
from genesift.io.tables.frames import read_frame
from genesift.options.reading import Layout

HTSEQ_END = "__no_feature|900\n__ambiguous|7\n__alignment_not_unique|3"
OLD_SHEET = "File ID|File Name|Project ID|Case ID|Sample ID|Sample Type"
NEW_SHEET = "File ID|File Name|Case ID|Sample ID|Tissue Type|Tumor Descriptor|Specimen Type"
SERIES = """!Series_title|"A study"
!Sample_title|"C_01"|"P_02"
!Sample_geo_accession|"GSM1"|"GSM2"
!Sample_description|"one\r"|"two"
!Sample_characteristics_ch1|"disease state: control"|"age: 71"
!Sample_characteristics_ch1|"time: 10:30"|"disease state: PD"
!series_matrix_table_begin
"ID_REF"|"GSM1"|"GSM2"
{}!series_matrix_table_end"""


def by_feature(source):
    return pd.DataFrame(source.values.T, source.features.index, source.rows.index)


def read_counts(path, **layout):
    return by_feature(read_source(path, layout=Layout(features_in_rows=True, **layout)))


def star(first, second, unmapped=50):
    return f"""# gene-model: GENCODE v36
gene_id|gene_name|gene_type|unstranded|stranded_first|stranded_second|tpm_unstranded
N_unmapped|||{unmapped}|{unmapped}|{unmapped}|
N_noFeature|||9|9|9|
ENSG00000000001.15|ONE|protein_coding|{first}|1|2|0.5000
ENSG00000000002.20|TWO|protein_coding|{second}|1|2|0.2500
ENSG00000000002.20_PAR_Y|TWO|protein_coding|0|0|0|0.0000"""


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("plain.tsv", "gene|a|b\n7157|1|2\nG2|3|4"),
        ("r.tsv.gz", "a|b\n7157|1|2\nG2|3|4"),
        ("numbered.csv", '"","gene","a","b"\n"1","7157",1,2\n"2","G2",3,4'),
        ("described.tsv", "gene_id|symbol|biotype|a|b\n7157|TP53|coding|1|2\nG2|X|coding|3|4"),
        ("genes-last.tsv", "a|b|gene\n1|2|7157\n3|4|G2"),
        ("numpy.tsv", "# gene|a|b\n7157|1|2\nG2|3|4"),
        ("about.csv", "about,probe,a,b\nsome kinase,7157,1,2\nsome kinase,G2,3,4"),
        ("cbioportal.txt", "Hugo_Symbol|Entrez_Gene_Id|a|b\n|7157|1|2\nG2|9|3|4"),
        ("rsem.tsv", "gene_id|transcript_id(s)|a|b\n7157|T1,T2|1.0|2.0\nG2|T3|3.0|4.0"),
        ("data.gct", "#1.2\n2|2\nName|Description|a|b\n7157|5|1|2\nG2|6|3|4"),
        ("new.gct", "#1.3\n2|2|1|1\nid|size|a|b\ndose|na|10|20\n7157|5|1|2\nG2|6|3|4"),
        ("htseq.tsv", "|a|b\n7157|1|2\nG2|3|4"),
        (
            "feature.txt",
            '# Program:featureCounts v2.1.1; Command:"featureCounts" "-a" "x,y.gtf"\n'
            "Geneid|Chr|Start|End|Strand|Length|a|b\n"
            "7157|1;1;1|5;9;20|7;12;30|+;+;+|18|1|2\nG2|2|40|50|-|11|3|4",
        ),
    ],
)
def test_every_layout_gives_the_same_matrix(write, name, text):
    counts = read_counts(write(name, text))
    assert counts.to_dict("index") == {"7157": {"a": 1, "b": 2}, "G2": {"a": 3, "b": 4}}


def test_numbers_as_sample_names_are_not_taken_for_a_row(write):
    counts = read_counts(write("c.tsv", "Ensembl gene|101|102\nG1|1|2\nG2|3|4"))
    assert counts.columns.tolist() == ["101", "102"]


def test_numbers_are_genes_only_if_the_header_or_the_user_says_so(write):
    path = write("c.csv", "key,a,b\n7157,1,2\n472,3,4")
    with pytest.raises(InputError, match="unless the numbers in 'key' do"):
        read_counts(path)
    assert read_counts(path, id_column="key").index.tolist() == ["7157", "472"]
    named = write("d.csv", "NCBI gene,a,b\n7157,1,2\n472,3,4")
    assert read_counts(named).index.tolist() == ["7157", "472"]


@pytest.mark.parametrize(
    ("text", "message"),
    [("TP53|5|6.5\nMYC|0|0", "looks like a gene"), ("liver|lung\n5|6\n0|0", "numbers in 'liver'")],
)
def test_tissue_tables_need_a_header_and_genes(write, text, message):
    path = write("t.tsv", text)
    with pytest.raises(InputError, match=message):
        by_gene(read_frame(path), path, None)


def test_tissues_may_be_numbered(write):
    path = write("t.tsv", "gene|1|2\nTP53|5|6")
    assert by_gene(read_frame(path), path, None).to_dict("index") == {"TP53": {"1": 5, "2": 6}}


def test_letter_case_counts_only_where_it_tells_samples_apart():
    table = pd.DataFrame({"sample": ["A1", "b1", "B1"], "age": [1, 2, 3]})
    assert match_samples(table, pd.Index(["a1"]))["age"].tolist() == [1]
    assert match_samples(table, pd.Index(["B1.bam", "b1.bam"]))["age"].tolist() == [3, 2]


def test_a_bad_cell_is_named(write):
    with pytest.raises(InputError, match=r"c\.tsv: row G2, column 'b' holds.* 'oops'"):
        read_counts(write("c.tsv", "gene|a|b\nG1|1|2\nG2|3|oops"))


def test_htseq_columns_without_names_are_refused(write):
    with pytest.raises(InputError, match="--with-header"):
        read_counts(write("c.tsv", "G1|1|2\nG2|3|4\n__no_feature|5|6"))


def test_a_folder_of_htseq_files_is_joined_by_gene_and_by_sample(write, tmp_path):
    write("run/a.htseq.counts.gz", f"G1|1\nG2|3\n{HTSEQ_END}")
    write("run/b_counts.txt", f"G2|4\nG1|2\n{HTSEQ_END}")
    table = write("run/samples.tsv", "sample|group\nb|x\na|y")
    read = read_source(tmp_path / "run", samples=table)
    assert read.values[:, :2].tolist() == [[1, 3], [2, 4]]
    assert read.rows["group"].to_dict() == {"a": "y", "b": "x"}
    fewer = read_source(tmp_path / "run", samples=table, layout=Layout(ignore=("a",)))
    assert fewer.rows.index.tolist() == ["b"]

    write("run/b_counts.txt", "G1|2\nG3|2")
    with pytest.raises(InputError, match=r"b_counts\.txt: lists other genes"):
        read_source(tmp_path / "run", samples=table)


def test_samples_are_matched_by_name_in_any_order_and_spelling():
    table = pd.DataFrame({"group": ["x", "y", "z"], "run": ["2-b", "a-1", "unused"]})
    for names in (["a-1", "2-b"], ["a.1", "X2.b"], ["/bams/a-1.sorted.bam", "2-b_Aligned.out.bam"]):
        assert match_samples(table, pd.Index(names))["group"].tolist() == ["y", "x"]
    with pytest.raises(InputError, match="lacks 1 of 2 samples: 'c'"):
        match_samples(table, pd.Index(["a-1", "c"]))
    with pytest.raises(InputError, match="differing rows for 'a-1'"):
        match_samples(table.replace("unused", "a-1"), pd.Index(["a-1", "2-b"]))


def test_a_series_matrix_describes_its_own_table(write):
    read = read_source(write("s.txt.gz", SERIES.format('"1007_at"|1.5|null\n"2"|3|4\n')))
    np.testing.assert_array_equal(by_feature(read).loc[["1007_at", "2"]], [[1.5, np.nan], [3, 4]])
    assert read.rows["disease state"].tolist() == ["control", "PD"]
    assert read.rows.loc["GSM1", "time"] == "10:30"


def test_an_empty_series_matrix_labels_counts_by_title(write):
    series = write("s.txt", SERIES.format(""))
    with pytest.raises(InputError, match="pass this file as --samples"):
        read_source(series)
    read = read_source(write("c.tsv", "gene|P_02|C_01\nG1|1|2"), samples=series)
    assert read.rows["disease state"].tolist() == ["PD", "control"]


@pytest.mark.parametrize(
    "rows",
    [
        [
            OLD_SHEET,
            "1|{0}|TCGA-X|TCGA-AA-0001|TCGA-AA-0001-01A|Primary Tumor",
            "2|{1}|TCGA-X|TCGA-AA-0001, TCGA-AA-0001|TCGA-AA-0001-01A|Primary Tumor, Primary Tumor",
            "3|{2}|TCGA-X|TCGA-AA-0001|TCGA-AA-0001-11A|Solid Tissue Normal",
        ],
        [
            NEW_SHEET,
            "1|{0}|TCGA-AA-0001|TCGA-AA-0001-01A|Tumor|Primary|Solid Tissue",
            "2|{1}|TCGA-AA-0001|TCGA-AA-0001-01A|Tumor|Primary|Solid Tissue",
            "3|{2}|TCGA-AA-0001|TCGA-AA-0001-11A|Normal|Not Applicable|Solid Tissue",
        ],
    ],
    ids=["old", "2025"],
)
def test_of_two_files_for_a_sample_the_deeper_is_kept_with_its_patient(write, tmp_path, rows):
    names = [f"{letter}.rna_seq.augmented_star_gene_counts.tsv" for letter in "abc"]
    for number, text in enumerate([star(1, 2, unmapped=9999), star(10, 20), star(5, 6)]):
        write(f"gdc/{number + 1}/{names[number]}", text)
    write("gdc/gdc_sample_sheet.2025-01-01.tsv", "\n".join(rows).format(*names))
    write("gdc/clinical.cart/clinical.tsv", "case_submitter_id|vital_status\nTCGA-AA-0001|Dead")
    read = read_source(tmp_path / "gdc")

    assert by_feature(read)[2:4].to_dict("list") == {
        "TCGA-AA-0001-01A": [10, 20],
        "TCGA-AA-0001-11A": [5, 6],
    }
    assert read.rows["sample_type"].tolist() == ["Primary Tumor", "Solid Tissue Normal"]
    assert read.rows["vital_status"].tolist() == ["Dead", "Dead"]
    assert read.rows["case_id"].tolist() == ["TCGA-AA-0001"] * 2


def test_a_gdc_folder_needs_a_sheet_that_lists_its_files(write, tmp_path):
    write("gdc/1/00000000-0000-0000-0000-00000000000a.htseq.counts.gz", f"G1|1\n{HTSEQ_END}")
    with pytest.raises(InputError, match="no gdc_sample_sheet"):
        read_source(tmp_path / "gdc")
    sheet = write("sheet.tsv", f"{OLD_SHEET}\n1|b.htseq.counts.gz|P|C|S|Primary Tumor")
    with pytest.raises(InputError, match=r"does not list '[0-]+a\.htseq\.counts\.gz'"):
        read_source(tmp_path / "gdc", samples=sheet)


@pytest.mark.parametrize(
    ("header", "other", "primary"),
    [
        ("case_submitter_id|classification_of_tumor|stage|treatment_type", "recurrence", "primary"),
        (
            "cases.submitter_id|diagnoses.diagnosis_is_primary_disease|diagnoses.stage|"
            "treatments.treatment_type",
            "false",
            "TRUE",
        ),
    ],
    ids=["old", "2025"],
)
def test_four_clinical_rows_become_the_primary_diagnosis(write, header, other, primary):
    rows = [f"P1|{other}|IV|a", f"P1|{other}|IV|b", f"P1|{primary}|I|a", f"P1|{primary}|I|b"]
    table = read_clinical(write("clinical.tsv", "\n".join([header, *rows, "P2|'--|'--|a"])))
    assert table["stage"].fillna("missing").to_dict() == {"P1": "I", "P2": "missing"}


def test_tables_from_r_are_told_apart_by_their_columns(write):
    paths = [
        write("l.tsv", "logFC|AveExpr|adj.P.Val\nG1|3|5|0.3\nG2|-3|5|0.3"),
        write("e.tsv", "logFC|logCPM|FDR\nG2|-2|5|0.2\nG1|2|5|0.2"),
        write("d.csv", '"","baseMean","log2FoldChange","padj"\n"G1",9,1,0.1\n"G2",9,-1,NA'),
    ]
    results = read_results(paths, pd.Index(["G1", "G2", "G3"]))
    assert results.loc["G1"].to_dict() == {"deseq2": 1, "edger": 2, "voom": 3, "padj": 0.1}
    assert results.loc["G3"].isna().all()
    with pytest.raises(InputError, match="second table of 'voom'"):
        read_results(paths[:1] * 2, results.index)


@pytest.mark.parametrize(
    ("column", "up", "down"),
    [("direction", "Up-regulated", "DR"), ("up", 1, 0), ("log2fc_B_vs_A", 0.2, -3)],
)
def test_known_genes_in_words_flags_or_fold_changes(write, column, up, down):
    path = write("k.tsv", f"gene|{column}\nENSG02|{down}\nENSG01|{up}\nENSG09|{up}")
    known = read_known(path, pd.Index(["ENSG01.4", "ENSG02.1"]))
    assert known.to_dict() == {"ENSG01.4": 1, "ENSG02.1": -1}
