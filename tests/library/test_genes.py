import numpy as np
import pandas as pd
import pytest
from scipy.stats import hypergeom

from genesift import InputError, encode, ifs, label, read

GENES = np.array([f"G{number:02}" for number in range(60)])
MODULE = np.arange(60) % 4


@pytest.fixture(scope="module")
def study():
    rng = np.random.default_rng(0)
    linked = np.triu(rng.random((60, 60)) < np.where(MODULE[:, None] == MODULE, 0.6, 0.03), 1)
    first, second = np.nonzero(linked)
    edges = pd.DataFrame({"protein1": GENES[first], "protein2": GENES[second], "score": 900})
    sets = {f"T{term}": GENES[(term == MODULE) | (rng.random(60) < 0.1)] for term in range(6)}
    levels = np.where(MODULE == 0, 0.1, 9)[:, None] * rng.uniform(0.5, 2, (60, 3))
    levels[-1] = 0.1, 9, 9
    return linked | linked.T, edges, sets, pd.DataFrame(levels, GENES, ["liver", "lung", "skin"])


def test_labels_come_from_a_table_wherever_its_genes_stand(study):
    expression = study[-1]
    expected = dict(zip(GENES[:-1], (MODULE[:-1] != 0).astype(int), strict=True))
    assert label(expression).to_dict() == expected
    assert label(expression.reset_index(names="symbol")).to_dict() == expected
    assert label(expression, threshold=100).eq(0).all()


def test_values_in_memory_are_encoded_as_their_files_are(study, genesift, tmp_path):
    linked, edges, sets, expression = study
    data = encode(edges, sets, labels=label(expression))
    is_member = np.isin(GENES, sets["T1"])
    tails = hypergeom.sf(linked[:, is_member].sum(1) - 1, 60, is_member.sum(), linked.sum(1))
    np.testing.assert_allclose(data.frame().loc["T1"], -np.log10(tails[:-1]), atol=1e-5)

    edges.to_csv(tmp_path / "edges.csv", index=False)
    label(expression).to_csv(tmp_path / "labels.csv")
    lines = ("\t".join([name, name, *genes]) + "\n" for name, genes in sets.items())
    (tmp_path / "sets.gmt").write_text("".join(lines))
    files = {"network": "edges.csv", "gmt": "sets.gmt", "labels": "labels.csv", "out": "a.h5ad"}
    genesift("encode", *(f"--{role}={tmp_path / name}" for role, name in files.items()))
    from_paths = encode(**{role: str(tmp_path / name) for role, name in files.items()})
    for other in (read(tmp_path / "a.h5ad"), from_paths):
        assert other.frame().equals(data.frame())
        assert other.labels.codes.tolist() == data.labels.codes.tolist()
    sweep = ifs(data, None, "bayes", sizes=[1], folds=3)
    assert sweep.features.tolist() == ["T0"] and "degree" in sweep.summary()["baselines"]


def test_a_list_of_positives_gives_candidates(study):
    _, edges, sets, _ = study
    data = encode(edges, sets, positives=GENES[MODULE == 0][:10])
    candidates = ifs(data, None, "logistic", sizes=[2], folds=3).candidates
    assert set(candidates.table["gene"][:5]) == set(GENES[MODULE == 0][10:])
    with pytest.raises(InputError, match="leave out --labels"):
        encode(edges, sets, positives=GENES[:5], labels={"G00": 1})
