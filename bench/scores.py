"""The whole gene × term score matrix, against SciPy and R."""

from collections.abc import Iterator
from tempfile import TemporaryDirectory

import numpy as np
from scipy import sparse, stats

from bench.harness import Measurement, Options, first_and_warm, has_r, run_r, timed
from bench.inputs import LOWEST_CUTOFF, gene_sets, generated_sets
from genesift.features.clusters import neighbourhood_clusters
from genesift.features.enrichment import enrichment_scores
from genesift_kernels.hypergeom import gpu
from genesift_kernels.hypergeom.tail import log_factorials
from genesift_kernels.sets import Sets

PHYPER_CELLS = 4_000_000
SCIPY_CELLS = 20_000
TOLERANCE = 1e-5

PHYPER = """
arguments <- commandArgs(TRUE); N <- as.numeric(arguments[2]); cells <- as.numeric(arguments[3])
input <- file(arguments[1], "rb")
M <- readBin(input, "double", cells); n <- readBin(input, "double", cells)
m <- readBin(input, "double", cells); close(input)
seconds <- system.time(
  scores <- phyper(m - 1, M, N - M, n, lower.tail = FALSE, log.p = TRUE) / -log(10)
)[["elapsed"]]
writeBin(scores, arguments[1]); cat(seconds)
"""


def run(options: Options) -> Iterator[Measurement]:
    origin = "generated" if options.quick or options.data is None else "real"
    yield from _measure(f"{origin} network", *gene_sets(options), options, stride=1)
    if not options.quick:
        name = "generated network of STRING 12's size, cut-off 150"
        yield from _measure(name, *generated_sets(LOWEST_CUTOFF), options, stride=20)


def _measure(
    name: str, adjacency: sparse.csr_array, members: sparse.csr_array, options: Options, stride: int
) -> Iterator[Measurement]:
    """Peers get every `stride`-th row."""
    case = f"{name}, {members.shape[0]:,} × {members.shape[1]:,}"
    first, warm, (n_cells, sample) = first_and_warm(
        lambda: _count_and_keep(
            enrichment_scores(adjacency, members, device=options.device), stride
        )
    )
    peers, error = _peers(adjacency[::stride], members, sample, options.quick)
    yield Measurement(
        f"scores, {case}",
        warm,
        first,
        {peer: seconds * n_cells / sample.nnz for peer, seconds in peers.items()},
        {"million cells": n_cells / 1e6, "largest error": error},
        "peers use one core; their tails are timed on a sample of the non-zero cells and scaled",
    )
    if options.device == "gpu":
        yield Measurement(f"score kernels, without transfers, {case}", _kernels(adjacency, members))
    first, warm, clusters = first_and_warm(lambda: neighbourhood_clusters(adjacency), repeats=1)
    yield Measurement(
        f"clusters, {case}", warm, first, figures={"largest": int((clusters == 0).sum())}
    )


def _count_and_keep(scores: sparse.csr_array, stride: int) -> tuple[int, sparse.csr_array]:
    """Keep only the rows that are checked, so that no two large results are held at once."""
    return scores.nnz, scores if stride == 1 else scores[::stride]


def _peers(
    neighbours: sparse.csr_array, members: sparse.csr_array, scores: sparse.csr_array, quick: bool
) -> tuple[dict[str, float], float]:
    """Each peer's seconds for these rows, and the scores' largest departure from the peers'."""
    product_seconds, overlaps = timed(lambda: neighbours @ members)
    overlaps.sort_indices()
    np.testing.assert_array_equal(overlaps.indices, scores.indices)
    N, sizes, degrees = members.shape[0], members.sum(0), neighbours.sum(1)

    def scipy_scores(M: np.ndarray, n: np.ndarray, m: np.ndarray) -> tuple[float, np.ndarray]:
        with np.errstate(divide="ignore"):
            return timed(lambda: -np.log10(stats.hypergeom.sf(m - 1, N, M, n)))

    def r_scores(M: np.ndarray, n: np.ndarray, m: np.ndarray) -> tuple[float, np.ndarray]:
        with TemporaryDirectory() as folder:
            np.stack([M, n, m]).astype(np.float64).tofile(path := f"{folder}/cells")
            return float(run_r(PHYPER, path, N, len(m))), np.fromfile(path)

    tails = {"sparse product + scipy.stats.hypergeom.sf": (scipy_scores, SCIPY_CELLS)}
    if has_r():
        tails["sparse product + R phyper"] = (r_scores, PHYPER_CELLS)
    seconds, error = {}, 0.0
    for peer, (tail, wanted) in tails.items():
        count = min(overlaps.nnz, wanted // 20 if quick else wanted)
        # In the matrix's own order, as a peer would meet them.
        cells = np.linspace(0, overlaps.nnz - 1, count).astype(np.int64)
        rows = np.searchsorted(overlaps.indptr, cells, "right") - 1
        counts = sizes[overlaps.indices[cells]], degrees[rows], overlaps.data[cells]
        tail_seconds, expected = tail(*(values.astype(np.int64) for values in counts))
        seconds[peer] = product_seconds + tail_seconds * overlaps.nnz / count
        # SciPy's p-values underflow in the far tail.
        usable = expected < (300 if tail is scipy_scores else np.inf)
        found, expected = scores.data[cells][usable], expected[usable]
        error = max(error, float(np.max(np.abs(found - expected) / np.maximum(expected, 1))))
    if not error <= TOLERANCE:
        raise AssertionError(f"the scores differ from the peers' by {error:.2g}")
    return seconds, error


def _kernels(adjacency: sparse.csr_array, members: sparse.csr_array) -> float:
    """Seconds for the matrix when its inputs and its cells stay on the GPU."""
    import cupy

    draws, marks = Sets.of_rows(adjacency, cupy), Sets.of_rows(members, cupy)
    log_factorial = cupy.asarray(log_factorials(draws.universe))
    sizes = cupy.asarray(members.sum(0), dtype=np.int32)

    def job() -> None:
        offsets = cupy.zeros(len(draws) + 1, np.int64)
        offsets[1:] = cupy.cumsum(gpu.count_cells(draws, marks), dtype=np.int64)
        cells = [cupy.empty(int(offsets[-1]), dtype) for dtype in (np.int32, np.float32)]
        gpu.score_cells(draws, marks, log_factorial, sizes, offsets, *cells)
        cupy.cuda.Device().synchronize()

    return first_and_warm(job)[1]
