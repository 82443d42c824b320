import numpy as np
import pandas as pd
import pytest

from genesift.differential.design import remove_batch_effect, two_condition_design
from genesift.differential.linear import LinearModel, WeightedFit, residual_df
from genesift.differential.negative_binomial import maximise
from genesift.errors import InputError

SAMPLES = pd.DataFrame(
    {
        "condition": list("ntntntntntnt"),
        "patient": list("aabbccddeeff"),
        "number": np.repeat([3, 8, 21, 22, 40, 41], 2),
        "sex": list("ffffmmmmffmm"),
        "age": np.repeat([30, 41, 55, 62, 47, 70], 2),
        "rin": [7.1, 8.2, 6.6, 9.0, 7.7, 8.1, 5.9, 8.8, 7.2, 6.1, 9.4, 8.3],
        "plate": list("xxxyyyxxxyyy"),
        "lab": "one",
        "arm": list("ctctctctctct"),
        "nested": list("ababcdcdefef"),
    }
)


def design_of(batches=(), covariates=(), subjects=None):
    columns = ([SAMPLES[name] for name in names] for names in (batches, covariates))
    return two_condition_design(SAMPLES["condition"], "n", *columns, SAMPLES.get(subjects))


@pytest.mark.parametrize(
    ("terms", "formula", "dropped"),
    [
        ({"batches": ["patient", "sex"]}, "~ patient + condition", ["sex"]),
        ({"batches": ["sex", "patient"]}, "~ patient + condition", ["sex"]),
        ({"batches": ["number"]}, "~ number + condition", []),
        ({"batches": ["lab"]}, "~ condition", ["lab"]),
        ({"batches": ["sex", "plate", "sex"]}, "~ sex + plate + condition", []),
        (
            {"covariates": ["age", "rin"], "subjects": "patient"},
            "~ patient + rin + condition",
            ["age"],
        ),
        ({"batches": ["number"], "subjects": "patient"}, "~ number + condition", []),
        ({"batches": ["plate"], "subjects": "patient"}, "~ patient + plate + condition", []),
        ({"subjects": "nested"}, "~ condition", []),
    ],
)
def test_terms_that_others_determine_are_dropped(terms, formula, dropped):
    design = design_of(**terms)
    assert (design.formula, design.dropped) == (formula, dropped)
    assert np.linalg.matrix_rank(design.model.matrix) == design.model.matrix.shape[1]


def test_the_design_says_why_it_is_not_paired():
    assert "only 0 of 6 subjects have both conditions" in design_of(subjects="nested").pairing


@pytest.mark.parametrize(
    ("terms", "message"),
    [
        ({"batches": ["sex", "arm"]}, "confounded with 'arm':"),
        ({"batches": ["nested"]}, "confounded with 'nested'"),
        ({"batches": ["rin"]}, "--covariate"),
        ({"covariates": ["sex"]}, "needs numbers.*--batch"),
    ],
)
def test_designs_that_cannot_be_fitted_are_refused(terms, message):
    with pytest.raises(InputError, match=message):
        design_of(**terms)


def test_batch_effects_go_and_the_condition_stays():
    conditions, batches = pd.Series(list("nnnttntt")), pd.Series(list("aaaabbcc"))
    clean = np.outer([1, -2], conditions == "t") + np.array([[5], [7]])
    effects = np.array([[1, 2, -3], [0.5, -0.5, 0]])[:, pd.factorize(batches)[0]]
    design = two_condition_design(conditions, "n", [batches])
    np.testing.assert_allclose(remove_batch_effect(clean + effects, design), clean)
    plain = two_condition_design(conditions, "n")
    np.testing.assert_array_equal(remove_batch_effect(clean + effects, plain), clean + effects)


@pytest.mark.parametrize(("n_blocks", "n_columns"), [(1, 1), (7, 0), (7, 3)])
def test_eliminating_the_blocks_gives_the_dense_fit(n_blocks, n_columns):
    rng = np.random.default_rng(0)
    model = LinearModel(np.arange(20) % n_blocks, rng.normal(size=(20, n_columns)))
    weights, values, is_used = *rng.uniform(1, 9, (2, 20, 5)), rng.random((20, 5)) < 0.6
    fit, X = WeightedFit(model, weights), model.matrix
    for gene, (w, y, used) in enumerate(zip(weights.T, values.T, is_used.T, strict=True)):
        information = X.T * w @ X
        hat = np.linalg.solve(information, X.T * w)
        np.testing.assert_allclose(fit.solve(weights * values)[:, gene], hat @ y, atol=1e-5)
        np.testing.assert_allclose(fit.leverages()[:, gene], np.diag(X @ hat), atol=1e-5)
        assert fit.log_determinant()[gene] == pytest.approx(np.linalg.slogdet(information)[1])
        assert residual_df(model, is_used)[gene] == used.sum() - np.linalg.matrix_rank(X[used])


def test_wild_counts_reach_the_maximum_of_the_likelihood():
    rng = np.random.default_rng(0)
    model, alpha = design_of(["patient"], ["rin"]).model, np.geomspace(1e-3, 100, 200)
    counts = rng.poisson(np.exp(rng.normal(1, 4, (12, 200)))).astype(float)
    coefficients, converged = maximise(model, counts, np.ones((12, 1)), alpha)
    means = np.exp(model.predict(coefficients))
    assert converged.all()
    assert np.abs(model.matrix.T @ ((counts - means) / (1 + alpha * means))).max() < 1e-3
