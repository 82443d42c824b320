import warnings
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from threadpoolctl import threadpool_info, threadpool_limits

from genesift.data.expression import tmm_log_cpm
from genesift.differential import fold_changes as module
from genesift.differential.design import two_condition_design
from genesift.differential.fold_changes import (
    fold_changes,
    log_fold_changes,
    regulated,
    with_consensus,
)
from genesift.errors import InputError
from genesift.options.differential import Cutoffs

for library in module.LIBRARIES:
    pytest.importorskip(library)

FOLDER = Path(__file__).parent / "reference"
COUNTS, SAMPLES, FROM_R = (
    pd.read_csv(FOLDER / name, sep="\t", index_col=index)
    for name, index in [("counts.tsv.gz", 0), ("samples.tsv", 0), ("results.tsv.gz", 1)]
)
TERMS = [([], []), (["patient"], []), (["site", "kit"], []), (["site"], ["rin"])]


def design_of(batches=(), covariates=()):
    columns = ([SAMPLES[name] for name in names] for names in (batches, covariates))
    return two_condition_design(SAMPLES["condition"], "normal", *columns)


def assert_as_in_r(ours, theirs, tolerance):
    """P-values are compared as logs, and values beyond 1 by their ratio."""
    if theirs.name.endswith(("_p", "_padj", "_se")):
        ours, theirs = np.log(ours), np.log(theirs)
    assert (ours.isna() == theirs.isna()).all()
    errors = ((ours - theirs).abs() / theirs.abs().clip(lower=1)).dropna()
    # One gene may fall on the other side of DESeq2's bound for outlying dispersions.
    assert (errors > tolerance).sum() <= theirs.name.startswith("deseq2"), theirs.name


@pytest.mark.parametrize("terms", TERMS)
def test_the_three_tools_give_what_r_gives(terms):
    design = design_of(*terms)
    ours, theirs = fold_changes(COUNTS, design), FROM_R[FROM_R["design"] == design.formula]
    for name in theirs.filter(regex="deseq2|edger|voom"):
        assert_as_in_r(ours[name], theirs[name], 0.02 if "deseq2" in name else 0.002)
    assert ours["converged"].all()
    assert ours["padj"].equals(ours["deseq2_padj"])


@pytest.mark.parametrize("terms", TERMS)
def test_limma_alone_gives_what_r_gives_on_logs_with_gaps(terms):
    logs = np.log2(COUNTS + 1).round(2).mask(np.eye(*COUNTS.shape, dtype=bool))
    design = design_of(*terms)
    ours, theirs = log_fold_changes(logs, design), FROM_R[FROM_R["design"] == design.formula]
    assert_as_in_r(ours["voom"], theirs["alone"], 1e-4)
    assert_as_in_r(ours["padj"], theirs["alone_padj"], 1e-4)


def test_fits_that_are_cut_short_are_reported(monkeypatch, caplog):
    monkeypatch.setattr("genesift.differential.batched_inference.MAX_STEPS", 3)
    converged = fold_changes(COUNTS, design_of())["converged"]
    assert 0 < converged.mean() < 1
    assert f"deseq2 did not converge on {converged.idxmin()!r}" in caplog.text


def test_a_tool_with_no_result_is_an_error():
    # Less spread than any counts have, which leaves DESeq2 no dispersion to shrink towards.
    steady = np.log2(COUNTS[COUNTS.min(axis=1) > 100] + 1).round()
    with pytest.raises(InputError, match="deseq2 gave no result"):
        fold_changes(pd.concat([steady] * 3, ignore_index=True), design_of())


def test_calls_in_threads_give_the_serial_result_and_leave_the_host_as_it_was():
    serial = fold_changes(COUNTS, design_of())
    with threadpool_limits(2, "blas"), ThreadPoolExecutor(3) as pool:
        before = list(warnings.filters), threadpool_info()
        for table in list(pool.map(lambda _: fold_changes(COUNTS, design_of()), range(3))):
            pd.testing.assert_frame_equal(table, serial)
        assert (warnings.filters, threadpool_info()) == before


def test_network_inputs_are_normalised_as_edger_does():
    import edgepython

    sizes = COUNTS.sum() * edgepython.calc_norm_factors(COUNTS.to_numpy())
    # Only genes that tie at the edge of the trim can be treated differently.
    np.testing.assert_allclose(tmm_log_cpm(COUNTS), np.log2(1e6 * COUNTS / sizes + 1), atol=0.01)


def test_size_factors_fall_back_when_every_gene_has_a_zero(caplog):
    holes = np.arange(len(COUNTS))[:, None] % 16 == np.arange(16)
    changes = fold_changes(COUNTS.mask(holes, 0), design_of())
    assert "fall back on 'poscounts'" in caplog.text
    assert (
        changes["deseq2"] - FROM_R.query("design == '~ condition'")["deseq2"]
    ).abs().median() < 0.3


def test_the_missing_extra_is_named(monkeypatch):
    monkeypatch.setattr(module, "LIBRARIES", ("not_installed",))
    with pytest.raises(InputError, match=r"pip install '\.\[de\]'"):
        module.require_libraries()


def test_consensus_and_lists():
    rows = [[2, 2, 2, 0.01], [-2, -3, 9, 0.01], [0, 1, -2, 0.5], [0.5, 0.5, 3, 0], [2, 2, 2, None]]
    table = with_consensus(pd.DataFrame(rows, columns=["deseq2", "edger", "voom", "padj"]))
    assert table["consensus"].tolist() == [1, -1, -1, 1, 1]
    assert table["unanimous"].tolist() == [True, False, False, True, True]
    assert regulated(table, Cutoffs()).dropna().to_dict() == {0: "up", 1: "down"}
    assert regulated(table.assign(call=-1), Cutoffs()).dropna().to_dict() == {1: "down"}
