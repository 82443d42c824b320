"""Every network must compile for an H100 at its real shape, and fit. No card is needed."""

import shutil
from functools import partial
from importlib.util import find_spec

import numpy as np
import pytest
from scipy import sparse

from bench.processes import isolated
from bench.rehearsal import counts, networks
from bench.rehearsal.traffic import loop_bytes

pytestmark = pytest.mark.skipif(
    not (find_spec("jax_cuda13_plugin") and shutil.which("g++")),
    reason="needs g++, and JAX's CUDA plugin from the dev extra",
)


def test_traffic_counts_whole_operands_but_only_the_rows_of_a_gather():
    text = """
%pick (table: f32[1000,8], rows: s32[4]) -> bf16[4,8] {
  %table = f32[1000,8]{1,0} parameter(0)
  %rows = s32[4]{0} parameter(1)
  %taken = f32[4,8]{1,0} gather(%table, %rows), offset_dims={1}
  ROOT %narrow = bf16[4,8]{1,0} convert(%taken)
}

%step (state: (f32[1000,8], s32[4])) -> (f32[1000,8], s32[4]) {
  %state = (f32[1000,8]{1,0}, s32[4]{0}) parameter(0)
  %a = f32[1000,8]{1,0} get-tuple-element(%state), index=0
  %b = s32[4]{0} get-tuple-element(%state), index=1
  %batch = bf16[4,8]{1,0} fusion(%a, %b), kind=kLoop, calls=%pick
  %copy.1 = s32[4]{0} copy(%b)
  ROOT %next = (f32[1000,8]{1,0}, s32[4]{0}) tuple(%a, %copy.1)
}

ENTRY %main (x: (f32[1000,8], s32[4])) -> (f32[1000,8], s32[4]) {
  %x = (f32[1000,8]{1,0}, s32[4]{0}) parameter(0)
  ROOT %loop = (f32[1000,8]{1,0}, s32[4]{0}) while(%x), condition=%test, body=%step
}
"""
    assert loop_bytes(text) == (4 * 32 + 4 * 4 + 2 * 32) + 2 * 4 * 4


def test_the_lstm_meets_the_rehearsals_targets():
    """At the gene table's shape, with a given ranking. `--rehearse` also bins and ranks."""
    rng, n_genes, n_terms = np.random.default_rng(0), 7_570, 22_639
    X = sparse.random_array((n_genes, n_terms), density=1e-3, format="csr", dtype="f4", rng=rng)
    given = {"ranking": np.arange(n_terms), "protocol": "paper"}
    found = isolated(partial(counts.count, **given), X, np.arange(n_genes) % 2)
    assert not counts.misses(found), found
    assert found["bytes_per_weight"] > 28
    assert found["grid_padded_work"] < 1.4
    assert 1 < found["lstm_gb"] < 6


def test_the_other_networks_compile_and_fit():
    found = isolated(networks.gigabytes)
    assert found.keys() == {"mlp_gb", "recurrent_lstm_gb", "degnet_gb", "cnn_gb"}
    assert all(0 < needed < 8 for needed in found.values()), found
