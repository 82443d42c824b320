import numpy as np
import pandas as pd
import pytest

from bench.inputs.counts import generated_counts
from genesift.data.expression import tmm_log_cpm
from genesift.differential import fold_changes as module
from genesift.differential.design import remove_batch_effect, two_condition_design
from genesift.differential.fold_changes import fold_changes, regulated, with_consensus
from genesift.errors import InputError
from genesift.options.differential import Cutoffs


@pytest.fixture(scope="module")
def experiment():
    for library in module.LIBRARIES:
        pytest.importorskip(library)
    counts, samples, truth = generated_counts(120, 16)
    counts.iloc[0, :8] = 0
    counts.iloc[1, 3] = 100_000
    counts = counts[counts.sum(axis=1) >= 10].astype(float)
    return counts, samples, truth[counts.index]


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("batch", [None, "batch"])
def test_batched_fits_are_those_of_the_libraries(experiment, batch):
    import edgepython
    import pylimma
    from pydeseq2.dds import DeseqDataSet
    from pydeseq2.ds import DeseqStats

    from genesift.differential.batched_inference import BatchedInference

    counts, samples, truth = experiment
    design = two_condition_design(samples["condition"], "normal", samples.get(batch))
    ours = fold_changes(counts, design)

    formula = "~ C(batch) + condition" if batch else "~ condition"
    data = DeseqDataSet(counts=counts.T, metadata=samples, design=formula, n_cpus=1, quiet=True)
    # The trend is the one step that is meant to differ.
    data.inference.dispersion_trend_gamma_glm = BatchedInference().dispersion_trend_gamma_glm
    data.deseq2()
    test = DeseqStats(data, ["condition", "tumour", "normal"], n_cpus=1, quiet=True)
    test.summary()
    np.testing.assert_allclose(ours["deseq2"], test.results_df["log2FoldChange"], atol=2e-3)
    np.testing.assert_allclose(np.log(ours["padj"]), np.log(test.padj), atol=0.03, rtol=0.005)

    sizes = counts.sum().to_numpy() * edgepython.calc_norm_factors(counts.to_numpy())
    weighted = pylimma.voom(counts.to_numpy(), design.matrix, lib_size=sizes, adaptive_span=False)
    fit = pylimma.lm_fit(weighted["E"], design.matrix, weights=weighted["weights"])
    np.testing.assert_allclose(ours["voom"], np.asarray(fit["coefficients"])[:, -1], atol=1e-9)
    assert np.median(np.abs(ours["edger"] - truth)) < 0.3


def test_edger_in_parts_is_close_to_edger_whole(experiment, monkeypatch):
    counts, samples, _ = experiment
    design = two_condition_design(samples["condition"], "normal")
    whole = fold_changes(counts, design)["edger"]
    monkeypatch.setattr(module, "_EDGER_CELLS", 1000)
    assert (fold_changes(counts, design)["edger"] - whole).abs().median() < 0.002


def test_the_trend_ignores_genes_far_from_it(experiment):
    from genesift.differential.batched_inference import BatchedInference

    inverse_means = pd.Series(1 / np.geomspace(1, 1000, 300))
    dispersions = (0.02 + 3 * inverse_means) * np.resize([0.5, 1.5, 1e-8, 1, 100], 300)
    fitted, _, converged = BatchedInference().dispersion_trend_gamma_glm(inverse_means, dispersions)
    assert converged
    np.testing.assert_allclose(fitted, [0.02, 3], rtol=0.03)


def test_network_inputs_are_normalised_as_edger_does(experiment):
    import edgepython

    counts = experiment[0]
    sizes = counts.sum() * edgepython.calc_norm_factors(counts.to_numpy())
    # Only genes that tie at the edge of the trim can be treated differently.
    np.testing.assert_allclose(tmm_log_cpm(counts), np.log2(1e6 * counts / sizes + 1), atol=0.01)


def test_size_factors_fall_back_when_every_gene_has_a_zero(experiment, caplog):
    counts, samples, truth = experiment
    holes = np.arange(len(counts))[:, None] % 16 == np.arange(16)
    design = two_condition_design(samples["condition"], "normal")
    changes = fold_changes(counts.mask(holes, 0), design)
    assert "fall back on 'poscounts'" in caplog.text
    assert np.median(np.abs(changes["deseq2"] - truth)) < 0.4


def test_the_missing_extra_is_named(monkeypatch):
    monkeypatch.setattr(module, "LIBRARIES", ("not_installed",))
    with pytest.raises(InputError, match=r"pip install '\.\[de\]'"):
        module.require_libraries()


def test_batch_effects_go_and_the_condition_stays():
    conditions, batches = pd.Series(list("nnnttntt")), pd.Series(list("aaaabbcc"))
    clean = np.outer([1, -2], conditions == "t") + np.array([[5], [7]])
    effects = np.array([[1, 2, -3], [0.5, -0.5, 0]])[:, pd.factorize(batches)[0]]
    design = two_condition_design(conditions, "n", batches)
    np.testing.assert_allclose(remove_batch_effect(clean + effects, design), clean)
    no_batches = two_condition_design(conditions, "n")
    np.testing.assert_array_equal(remove_batch_effect(clean + effects, no_batches), clean + effects)


def test_consensus_and_lists():
    rows = [[2, 2, 2, 0.01], [-2, -3, 9, 0.01], [0, 1, -2, 0.5], [0.5, 0.5, 3, 0], [2, 2, 2, None]]
    table = with_consensus(pd.DataFrame(rows, columns=["deseq2", "edger", "voom", "padj"]))
    assert table["consensus"].tolist() == [1, -1, -1, 1, 1]
    assert table["unanimous"].tolist() == [True, False, False, True, True]
    assert regulated(table, Cutoffs()).dropna().to_dict() == {0: "up", 1: "down"}
    assert regulated(table.assign(call=-1), Cutoffs()).dropna().to_dict() == {1: "down"}
