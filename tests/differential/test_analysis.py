import numpy as np
import pandas as pd
import pytest

from bench.inputs.counts import generated_counts
from genesift import Contrast, InputError, differential_expression, read
from genesift.differential.fold_changes import LIBRARIES

for library in LIBRARIES:
    pytest.importorskip(library)

COUNTS, SAMPLES, TRUTH = generated_counts(200, 12)
LOGS = np.log2(1e6 * COUNTS / COUNTS.sum() + 1)
PAIRED = SAMPLES.assign(patient=list("abcdef") * 2, sex=list("ffmmfm") * 2)
RESULTS = TRUTH.to_frame("deseq2")
CONTRAST = {"condition": "condition", "reference": "normal"}


def analysed(counts=COUNTS, samples=SAMPLES, results=None, **options):
    return differential_expression(counts, samples, Contrast(**CONTRAST | options), results=results)


@pytest.mark.parametrize(
    ("counts", "samples", "options", "message"),
    [
        (COUNTS.assign(S3=0), SAMPLES, {}, "sample 'S3' has no reads"),
        (COUNTS, SAMPLES.drop("S5"), {}, "'S5'"),
        (COUNTS, SAMPLES.assign(condition=["normal", "a", "b"] * 4), {}, "--treatment"),
        (COUNTS, SAMPLES.assign(run=list("aaabbbcccddd")), {"batch": "run"}, "confounded"),
        (COUNTS, SAMPLES, {"batch": "bach"}, "did you mean 'batch'"),
        (COUNTS, SAMPLES, {"reference": "norml"}, "did you mean 'normal'"),
        (COUNTS, SAMPLES, {"reference": "tumour"}, "must be 'normal' over 'tumour'"),
        (COUNTS[["S0", "S11"]], SAMPLES, {}, "no replicates"),
        (LOGS[:10], SAMPLES, {}, "--scale counts, linear or log"),
    ],
)
def test_bad_input_is_named(counts, samples, options, message):
    with pytest.raises(InputError, match=message):
        analysed(counts, samples, RESULTS, **options)


def test_a_treatment_picks_two_of_three_conditions():
    samples = SAMPLES.assign(condition=["other"] + ["tumour"] * 5 + ["normal"] * 6)
    table = analysed(COUNTS.assign(S0=0), samples, RESULTS, treatment="tumour")
    assert (table["consensus"] == np.sign(TRUTH[table.index])).all()


def test_subjects_pair_the_samples_unless_groups_is_none():
    paired = analysed(LOGS, PAIRED)
    assert set(paired["design"]) == {"~ patient + condition, tumour against normal"}
    pd.testing.assert_frame_equal(paired, analysed(LOGS, PAIRED, batch="patient", groups="none"))
    pd.testing.assert_frame_equal(analysed(LOGS, PAIRED, groups="none"), analysed(LOGS, batch=None))


@pytest.mark.parametrize("values", [LOGS, LOGS.round(), 2**LOGS - 1, (2**LOGS - 1).round()])
def test_what_is_not_counts_gets_limma_alone(values):
    table = analysed(values)
    logs = values if values.max(axis=None) < 50 else np.log2(values + 1)
    expected = logs.iloc[:, :6].mean(axis=1) - logs.iloc[:, 6:].mean(axis=1)
    np.testing.assert_allclose(table["voom"], expected[table.index], atol=1e-4)
    assert table.filter(regex="deseq2|edger").columns.empty
    assert table.notna().all(axis=None)


@pytest.mark.parametrize("least", [15, 300])
def test_the_counts_of_a_few_genes_are_still_counts(least):
    counts = np.random.default_rng(0).integers(least, 3 * least, (20, 12))
    table = analysed(pd.DataFrame(counts, COUNTS.index[:20], COUNTS.columns))
    assert table[["deseq2", "edger", "voom"]].abs().max(axis=None) < 1


def test_logs_of_one_deeper_condition_are_centred():
    deeper = LOGS + 3.0 * (SAMPLES["condition"] == "tumour")
    assert abs(analysed(deeper)["voom"].median()) < 0.1
    assert analysed(deeper, scale="none")["voom"].median() > 2


def test_the_zeros_of_large_intensities_are_gaps():
    intensities = 1e4 * 2**LOGS
    intensities.loc["G0", "S0"] = intensities.loc["G1", "S0":"S4"] = 0
    table, logs = analysed(intensities), LOGS.loc["G0"]
    assert table["voom"]["G0"] == pytest.approx(logs[1:6].mean() - logs[6:].mean(), abs=1e-3)
    assert "G1" not in table.index


def test_the_command_takes_estimated_counts_and_repeated_terms(genesift, tmp_path):
    rng = np.random.default_rng(0)
    estimated = (COUNTS * rng.choice([1, 1, 0.997], COUNTS.shape)).round(2)
    samples = PAIRED.assign(rin=rng.uniform(5, 9, 12).round(1))
    counts, sheet, out = (tmp_path / f"{name}.tsv" for name in ("counts", "samples", "de"))
    estimated.to_csv(counts, sep="\t")
    samples[::-1].to_csv(sheet, sep="\t")
    command = ["de", counts, "--samples", sheet, *(f"--{k}={v}" for k, v in CONTRAST.items())]
    printed = genesift(*command, "--batch=patient", "--batch=sex", "--covariate=rin", "--out", out)

    table = pd.read_csv(out, sep="\t", index_col=0)
    assert list(table)[:6] == ["deseq2", "edger", "voom", "consensus", "padj", "unanimous"]
    assert table[["deseq2", "edger", "voom"]].corrwith(TRUTH).min() > 0.8
    assert "design ~ patient + rin + condition" in printed
    assert "'sex' is left out" in printed
    assert printed.splitlines()[-1].startswith(f"{(table['padj'] < 0.05).sum()} of ")
    assert "is an input" in genesift(*command, "--out", counts, fails=True)

    data = read(counts, samples=sheet, label="condition")
    again = differential_expression(data, Contrast(**CONTRAST, covariate="rin"))
    np.testing.assert_allclose(again["edger_p"], table["edger_p"], rtol=1e-4)


def test_a_table_with_a_row_for_each_sample_gives_the_same(genesift, tmp_path):
    SAMPLES.join(LOGS.T).to_csv(tmp_path / "table.csv")
    options = (f"--{name}={value}" for name, value in CONTRAST.items())
    genesift("de", tmp_path / "table.csv", *options, "--batch=batch", "--out", tmp_path / "de.tsv")
    table = pd.read_csv(tmp_path / "de.tsv", sep="\t", index_col=0)
    np.testing.assert_allclose(table["padj"], analysed(LOGS, batch="batch")["padj"], rtol=1e-4)


def test_a_column_that_may_hold_pairs_is_named_but_not_used(caplog):
    with caplog.at_level("INFO", "genesift"):
        table = analysed(samples=SAMPLES.assign(replicate=[1, 2, 3, 4, 5, 6] * 2))
    assert table["design"].str.startswith("~ condition,").all()
    assert "if 'replicate' names them, pass it as --groups" in caplog.text
