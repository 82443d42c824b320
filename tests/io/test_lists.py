import pytest

from genesift.errors import InputError
from genesift.io.genes.labels import gene_columns
from genesift.io.genes.lists import read_gene_list


def genes_of(path, known=()):
    table = read_gene_list(path, known=known)
    return table[gene_columns(table)[0]].tolist()


@pytest.mark.parametrize(
    "text",
    [
        "ACTB\nTP53\nNA",
        "ACTB \nTP53 \nNA ",
        "ACTB, TP53, NA",
        "genes\nACTB\nTP53\nNA",
        "My hits\nACTB\nTP53\nNA",
        "ACTB,1.0\nTP53,0.9\nNA,0.8",
        "# ranked\nACTB|3\nTP53|-2e-1\nNA|-3",
        "TF|weight\nACTB|3\nTP53|2\nNA|1",
        '"x"\n"1" "ACTB"\n"2" "TP53"\n"3" "NA"',
        '"","x"\n"1","ACTB"\n"2","TP53"\n"3","NA"',
        "baseMean|log2FoldChange|padj\nACTB|9|1|0.1\nTP53|9|-1|NA\nNA|0|NA|NA",
    ],
)
def test_every_form_gives_the_same_genes(write, text):
    assert genes_of(write("list.txt", text)) == ["ACTB", "TP53", "NA"]


@pytest.mark.parametrize("genes", [["7157", "0472"], ["GENE1", "GENE7"], ["5S_rRNA", "A1BG"]])
def test_a_first_gene_is_kept(write, genes):
    assert genes_of(write("list.txt", "\n".join(genes))) == genes


def test_without_evidence_the_run_stops(write):
    path = write("list.txt", "Actb\nTrp53\nGapdh")
    assert genes_of(path, known={"Actb"}) == ["Actb", "Trp53", "Gapdh"]
    with pytest.raises(InputError, match=r"'Actb'\) may be a header or genes"):
        read_gene_list(path)


def test_a_known_gene_above_numbers_is_no_header(write):
    path = write("list.rnk", "ACTB|#DIV/0!\nTP53|2")
    assert genes_of(path, known={"ACTB"}) == ["ACTB", "TP53"]
