import numpy as np
import pandas as pd
import pytest
from scipy.stats import false_discovery_control, hypergeom

from genesift import enrich, ifs

GENES = [f"G{number}" for number in range(1000)]


def random_sets(n_sets, n_annotated):
    rng = np.random.default_rng(0)
    sizes = rng.integers(10, 100, n_sets)
    return {f"T{n}": rng.choice(GENES[:n_annotated], size, False) for n, size in enumerate(sizes)}


def write(path, lines):
    path.write_text("\n".join(lines) + "\n")
    return path


def write_gmt(path, sets):
    return write(path, ("\t".join([name, "na", *genes]) for name, genes in sets.items()))


@pytest.fixture
def terms(genesift, tmp_path):
    """Run the command against two sets, and give its table by list and term."""
    gmt = write_gmt(tmp_path / "sets.gmt", {"first": GENES[:10], "next": GENES[10:20]})

    def run(*arguments, fails=False):
        out = tmp_path / "terms.tsv"
        printed = genesift("enrich", *arguments, "--gmt", gmt, "--out", out, fails=fails)
        return printed if fails else pd.read_csv(out, sep="\t", index_col=["list", "term"])

    return run


@pytest.mark.parametrize(("n_sets", "all_tested"), [(20, False), (19, False), (20, True)])
def test_p_and_q_are_scipys_under_each_background(n_sets, all_tested):
    sets = random_sets(n_sets, 300)
    listed = {*sets["T0"][:8], *GENES[::40]}
    table = enrich(listed, sets, tested=GENES, all_tested=all_tested).set_index("term")
    universe = set(GENES) if all_tested or n_sets < 20 else set().union(*sets.values())
    p = [
        hypergeom.sf(len(listed & set(own)) - 1, len(universe), len(own), len(listed & universe))
        for own in sets.values()
    ]
    np.testing.assert_allclose(table["p"][list(sets)], p, rtol=1e-8)
    np.testing.assert_allclose(table["q"][list(sets)], false_discovery_control(p), rtol=1e-8)


def test_random_lists_of_annotated_genes_find_nothing():
    sets, rng = random_sets(40, 300), np.random.default_rng(1)
    lists = [rng.choice(GENES[:300], 100, replace=False) for _ in range(10)]
    assert sum(enrich(genes, sets, tested=GENES)["q"].min() < 0.05 for genes in lists) <= 1
    assert (enrich(lists[0], sets, tested=GENES, all_tested=True)["q"] < 0.05).mean() > 0.5


def test_each_collection_has_its_own_background_and_says_so(genesift, tmp_path):
    sets = random_sets(25, 100)
    n_annotated = len(set().union(*sets.values()))
    symbols = {name: [f"SYM{gene}" for gene in genes] for name, genes in sets.items()}
    aliases = (f"P{gene}\t{kind}{gene}" for gene in GENES for kind in ("", "SYM"))
    command = ["enrich", write(tmp_path / "list", GENES[:5]), "--out", tmp_path / "out.tsv"]
    command += ["--gmt", write_gmt(tmp_path / "many", symbols)]
    command += ["--gmt", write_gmt(tmp_path / "few", {"own": GENES[:9]})]
    command += ["--aliases", write(tmp_path / "aliases", aliases)]
    assert "needs --tested" in genesift(*command, fails=True)
    printed = genesift(*command, "--tested", write(tmp_path / "tested", ["gene", *GENES]))
    assert f"many: the background is the {n_annotated} of 1,000 tested genes" in printed
    assert "few: the background is all 1,000 tested genes" in printed
    table = pd.read_csv(tmp_path / "out.tsv", sep="\t", index_col="term")
    assert table["tested"][["T0", "own"]].tolist() == [n_annotated, 1000]


@pytest.mark.parametrize(
    "columns",
    [
        ("log2FoldChange", "baseMean", "padj"),
        ("logFC", "logCPM", "FDR"),
        ("logFC", "AveExpr", "adj.P.Val"),
        ("avg_log2FC", "pct.1", "p_val_adj"),
    ],
)
def test_a_table_from_r_is_cut_as_ours_is(terms, tmp_path, columns):
    rows = [(2, 1, 0.01)] * 6 + [(0.5, 1, 0.01)] * 4 + [(-2, 1, 0.01)] * 3 + [(3, 1, None)] * 87
    table = pd.DataFrame([*rows, (None, 0, None)], GENES[:101], columns)
    table.to_csv(tmp_path / "results.csv")
    found = terms(tmp_path / "results.csv")["p"]
    assert found["up", "first"] == pytest.approx(hypergeom.sf(5, 100, 10, 6))
    assert found["down", "next"] == pytest.approx(hypergeom.sf(2, 100, 10, 3))
    assert enrich(table, tmp_path / "sets.gmt")["p"].tolist() == pytest.approx(found.tolist())

    table[:13].to_csv(tmp_path / "filtered.csv")
    assert "seems to have been filtered" in terms(tmp_path / "filtered.csv", fails=True)
    tested = write(tmp_path / "tested.txt", GENES[:100])
    assert terms(tmp_path / "filtered.csv", "--tested", tested)["p"].equals(found)


def test_text_among_fold_changes_is_named(terms, tmp_path):
    path = write(tmp_path / "de.tsv", ["gene\tdeseq2\tpadj", "G0\t1\t0.5", "G1\t#VALUE!\t0.5"])
    assert "'deseq2' holds '#VALUE!'" in terms(path, fails=True)


def test_a_rnk_file_gives_its_top(terms, tmp_path):
    path = write(tmp_path / "all.rnk", (f"{gene}\t{-n / 2}" for n, gene in enumerate(GENES[:50])))
    assert terms(path, "--top=4")["p"].iloc[0] == pytest.approx(hypergeom.sf(3, 50, 10, 4))


def test_a_sweeps_features_are_held_against_all(genesift, terms, tmp_path):
    labels = np.arange(40) % 2
    table = pd.DataFrame(np.random.default_rng(0).normal(size=(40, 30)), columns=GENES[:30])
    table.iloc[:, :4] += 3 * labels[:, None]
    table.assign(label=labels).to_csv(tmp_path / "table.csv", index=False)
    sweep = ["sweep", tmp_path / "table.csv", "--model=bayes", "--folds=2"]
    genesift(*sweep, "--sizes=3,30", "--out", tmp_path / "all")
    expected = pytest.approx(hypergeom.sf(2, 30, 10, 3))
    assert terms(tmp_path / "all")["p"].iloc[0] == expected
    assert terms(tmp_path / "all/ranking.tsv")["p"].iloc[0] == expected

    whole, part = (ifs(table, labels, "bayes", folds=2, sizes=sizes) for sizes in ([3, 30], [3]))
    assert enrich(whole, tmp_path / "sets.gmt")["p"].iloc[0] == expected
    assert enrich(part, tmp_path / "sets.gmt")["tested"].eq(30).all()


def test_the_column_of_ids_that_the_sets_use_is_taken(terms, tmp_path):
    table = pd.DataFrame({"gene_id": [f"ENSG{n:011}" for n in range(50)], "symbol": GENES[:50]})
    table = table.assign(logFC=2.5, FDR=[0.01] * 4 + [0.5] * 46)
    table.to_csv(tmp_path / "all.csv", index=False, encoding="utf-16")
    expected = pytest.approx(hypergeom.sf(3, 50, 10, 4))
    assert terms(tmp_path / "all.csv", "--encoding=utf-16")["p"].iloc[0] == expected

    table.loc[50] = ["N_unmapped", "N_unmapped", 0, 1]
    table.to_excel(tmp_path / "all.xlsx", index=False)
    for column in ("gene_id", "symbol"):
        listed = write(tmp_path / "list.txt", table[column][:4])
        assert terms(listed, "--tested", tmp_path / "all.xlsx")["p"].iloc[0] == expected


def test_a_list_of_every_tested_gene_is_refused(terms, tmp_path):
    path = write(tmp_path / "all.rnk", (f"{gene}\t{-n / 2}" for n, gene in enumerate(GENES[:50])))
    assert "--top" in terms(path, "--tested", path, fails=True)
