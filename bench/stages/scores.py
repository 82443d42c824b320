"""The whole gene × term score matrix, against SciPy and R."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np
from scipy import sparse, stats

from bench.harness import Case, Measurement, Options, Verdict, Work, measure, require, timed
from bench.inputs.networks import gene_sets, is_real, network_names
from bench.peers import r
from genesift import enrichment_scores
from genesift.device import namespace
from genesift_kernels.device import Array, to_host
from genesift_kernels.hypergeom import cpu, gpu
from genesift_kernels.hypergeom.tail import log_factorials
from genesift_kernels.sets import Sets

PEER_ROW_CELLS = 30_000_000
PHYPER_CELLS = 4_000_000
SCIPY_CELLS = 20_000


def cases(options: Options) -> list[Case]:
    return [*(partial(_whole, name) for name in network_names(options)), on_the_device]


def describe(options: Options, name: str, members: sparse.csr_array) -> str:
    return "{} {:,} × {:,}".format("real" if is_real(options, name) else name, *members.shape)


def _whole(name: str, options: Options) -> Iterator[Measurement]:
    adjacency, members = gene_sets(options, name)
    yield measure(
        describe(options, name, members),
        lambda: enrichment_scores(adjacency, members, device=options.device),
        lambda scores: _check(adjacency, members, scores, options),
    )


def on_the_device(options: Options) -> Iterator[Measurement]:
    """The kernels alone: their inputs and their cells stay where they run."""
    adjacency, members = gene_sets(options, "study")
    xp, kernels = namespace(options.device), gpu if options.device == "gpu" else cpu
    draws, marks = Sets.of_rows(adjacency, xp), Sets.of_rows(members, xp)
    log_factorial = xp.asarray(log_factorials(draws.universe))
    sizes = xp.asarray(members.sum(0), dtype=np.int32)

    def job() -> tuple[Array, Array, Array]:
        offsets = xp.zeros(len(draws) + 1, np.int64)
        offsets[1:] = xp.cumsum(kernels.count_cells(draws, marks), dtype=np.int64)
        columns, scores = (xp.empty(int(offsets[-1]), dtype) for dtype in (np.int32, np.float32))
        kernels.score_cells(draws, marks, log_factorial, sizes, offsets, columns, scores)
        to_host(scores[:1])  # waits for the kernel
        return scores, columns, offsets

    def check(cells: tuple[Array, Array, Array]) -> Verdict:
        scores = sparse.csr_array(tuple(map(to_host, cells)), (len(draws), marks.universe))
        verdict = _check(adjacency, members, scores, options)
        return replace(verdict, work=[replace(verdict.work[0], device=options.device)])

    yield measure(f"the kernels alone, {describe(options, 'study', members)}", job, check)


def _check(
    adjacency: sparse.csr_array,
    members: sparse.csr_array,
    scores: sparse.csr_array,
    options: Options,
) -> Verdict:
    stride = -(-scores.nnz // PEER_ROW_CELLS)
    neighbours, sample = adjacency[::stride], scores[::stride]
    product_seconds, overlaps = timed(lambda: neighbours @ members)
    overlaps.sort_indices()
    require(np.array_equal(overlaps.indices, sample.indices), "the cells are SciPy's")
    N, sizes, degrees = members.shape[0], members.sum(0), neighbours.sum(1)

    tails = {"SciPy": (_scipy, SCIPY_CELLS)}
    if r.installed():
        tails["R's phyper"] = (r.phyper, PHYPER_CELLS)
    peers, error = {}, 0.0
    for peer, (tail, wanted) in tails.items():
        count = min(overlaps.nnz, wanted // 20 if options.quick else wanted)
        # In the matrix's own order, as a peer would meet them.
        cells = np.linspace(0, overlaps.nnz - 1, count).astype(np.int64)
        rows = np.searchsorted(overlaps.indptr, cells, "right") - 1
        counts = sizes[overlaps.indices[cells]], degrees[rows], overlaps.data[cells]
        seconds, expected = tail(N, *(values.astype(np.int64) for values in counts))
        peers[peer] = scores.nnz * (product_seconds / overlaps.nnz + seconds / count)
        # SciPy's p-values underflow in the far tail.
        usable = expected < (300 if tail is _scipy else np.inf)
        found, expected = sample.data[cells][usable], expected[usable]
        error = np.max(np.abs(found - expected) / np.maximum(expected, 1), initial=error)
    return Verdict(
        require(error <= 1e-5, "the scores are within 1e-5 of the peers'"),
        [Work(8 * scores.nnz + 4 * (adjacency.nnz + members.nnz))],
        peers,
        {"million cells": scores.nnz / 1e6, "largest error": error},
        "peers: SciPy's sparse product, then tails of a sample of the cells, scaled; one core",
    )


def _scipy(N: int, M: np.ndarray, n: np.ndarray, m: np.ndarray) -> tuple[float, np.ndarray]:
    with np.errstate(divide="ignore"):
        return timed(lambda: -np.log10(stats.hypergeom.sf(m - 1, N, M, n)))
