"""mRMR against praznik and fast-select, and the `rank` command against Python's start-up."""

from collections.abc import Iterator
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pandas as pd
from numba import get_num_threads

from bench.harness import Measurement, Options, first_and_warm, has_r, python_process, run_r, timed
from bench.inputs import dense_table, gene_table
from genesift.arrays import Matrix, dense
from genesift.ranking.mrmr import Ranking, mrmr

PRAZNIK = """
a <- commandArgs(TRUE)
n <- as.integer(a[2]); p <- as.integer(a[3]); k <- as.integer(a[4]); threads <- as.integer(a[5])
source <- file(a[1], "rb")
column <- function(j) {
  codes <- as.integer(readBin(source, "raw", n)) + 1L
  seen <- tabulate(codes) > 0
  structure(cumsum(seen)[codes], levels = as.character(which(seen)), class = "factor")
}
y <- column(0)
X <- structure(lapply(1:p, column), names = 1:p, row.names = 1:n, class = "data.frame")
seconds <- function(job) system.time(job)[["elapsed"]]
first <- min(replicate(2, seconds(praznik::MRMR(X, y, 1, threads = threads))))
total <- seconds(found <- praznik::MRMR(X, y, k, threads = threads))
cat(first, total, found$selection - 1, sprintf("%.17g", found$score / log(2)))
"""
PRAZNIK_CELLS = 4e9
"""Pairs × rows that praznik is timed on: a few seconds."""
FAST_SELECT_CELLS = 2e9


def run(options: Options) -> Iterator[Measurement]:
    rows, columns = (300, 200) if options.quick else (7_000, 3_000)
    X, y = gene_table(options)
    yield _ranked("sparse gene table", X, y, options)
    if not options.quick:
        yield _ranked("sparse gene table", X, y, options, top=500, peers=False)
        yield _ranked("gene table as a dense array", X.toarray(), y, options, peers=False)
        # Narrow enough for praznik to rank in full.
        yield _ranked("every 32nd column of the gene table", X[:, ::32], y, options)
    X, y = dense_table(rows, columns, 2, seed=0)
    yield _ranked("dense three-state table", _states(X).T.astype("f4", "C"), y, options)
    X, y = dense_table(rows, columns, 33, seed=0)
    yield _ranked("dense continuous table, 33 classes", X, y, options)
    small = _small_table(options)
    frame = pd.read_csv(small).set_index("class")
    yield _ranked(
        "small table", frame.select_dtypes("number").to_numpy(float), frame.index, options
    )
    yield _whole_process(small, options)


def _ranked(
    name: str,
    X: Matrix,
    y: np.ndarray,
    options: Options,
    top: int | None = None,
    peers: bool = True,
) -> Measurement:
    first, warm, ranking = first_and_warm(lambda: mrmr(X, y, top, device=options.device))
    case = f"mRMR, {f'top {top}' if top else 'all'} of {name}, {X.shape[0]:,} × {X.shape[1]:,}"
    times, figures, notes = {}, {}, []
    if peers:
        states, codes = _states(X), np.unique(y, return_inverse=True)[1]
        # Peers would rank a constant column, at a score of 0, above those with negative scores.
        varying = np.flatnonzero(np.ptp(states, axis=1))
        states = states[varying]
        share = 0.02 if options.quick else 1
        if has_r("praznik"):
            k = int(np.clip(share * PRAZNIK_CELLS / states.size, 3, len(states)))
            times["praznik"], order, scores = _praznik(states, codes, k, options.scratch)
            figures["ranks checked against praznik"] = _agreement(
                ranking, varying, order, scores, states
            )
            notes += [f"praznik timed on the top {k:,}, scaled by pairs"] * (k < len(states))
        if find_spec("fast_select"):
            k = min(len(states), int((2 * share * FAST_SELECT_CELLS / len(codes)) ** 0.5))
            times["fast-select"] = _fast_select(states, codes, k, options)
            notes += [f"fast-select timed on {k:,} columns, scaled by pairs"] * (k < len(states))
    return Measurement(case, warm, first, times, figures, "; ".join(notes))


def _states(X: Matrix) -> np.ndarray:
    """The default bins as columns × rows, worked out apart from the library."""
    by_column = X.T.tocsr() if hasattr(X, "tocsr") else X.T
    states = np.empty(by_column.shape, np.uint8)
    for start in range(0, len(states), 500):
        block = dense(by_column[start : start + 500]).astype(np.float64, order="C")
        low, high = block.min(axis=1, keepdims=True), block.max(axis=1, keepdims=True)
        inner = (block > low) & (block < high)
        few = block.min(1, where=inner, initial=np.inf) >= block.max(
            1, where=inner, initial=-np.inf
        )
        mean, sd = block.mean(axis=1, keepdims=True), block.std(axis=1, ddof=1, keepdims=True)
        cut = 1 + (block > mean + sd / 2).astype(np.int8) - (block < mean - sd / 2)
        plain = (block > low).astype(np.int8) + (block == high)
        states[start : start + 500] = np.where(few[:, None], plain, cut)
    return states


def _praznik(
    states: np.ndarray, codes: np.ndarray, k: int, scratch: Path
) -> tuple[float, np.ndarray, np.ndarray]:
    """Seconds for all columns, from the pairs that the top `k` take; and those picks and scores."""
    p, n = states.shape
    path = scratch / "states.bin"
    np.vstack([codes.astype(np.uint8), states]).tofile(path)
    first, total, *picks = map(float, run_r(PRAZNIK, path, n, p, k, get_num_threads()).split())
    path.unlink()
    order, scores = np.reshape(picks, (2, -1))
    pairs = (k - 1) * (p - k / 2)
    return first + (total - first) * p * (p - 1) / 2 / pairs, order.astype(int), scores


def _agreement(
    ranking: Ranking, varying: np.ndarray, order: np.ndarray, scores: np.ndarray, states: np.ndarray
) -> int:
    """How many ranks have equal scores before a tie, broken two ways, lets the orders part."""
    for rank, theirs in enumerate(order):
        ours = np.searchsorted(varying, ranking.order[rank])
        if abs(ranking.score[rank] - scores[rank]) > 1e-10:
            raise AssertionError(f"rank {rank + 1} differs from praznik's, and is no tie")
        pairs = len(np.unique(3 * states[ours] + states[theirs]))
        if not pairs == len(np.unique(states[ours])) == len(np.unique(states[theirs])):
            return rank + 1
    return len(order)


def _fast_select(states: np.ndarray, codes: np.ndarray, k: int, options: Options) -> float:
    """It fills the whole matrix of pairs first, so it is timed on `k` evenly spread columns."""
    from fast_select import mRMR

    sample = np.ascontiguousarray(states[np.arange(k) * len(states) // k].T)
    mRMR(2, backend=options.device).fit(sample[:, :4].copy(), codes)
    seconds, _ = timed(lambda: mRMR(k, backend=options.device).fit(sample, codes))
    return seconds * (len(states) / k) ** 2


def _small_table(options: Options) -> Path:
    if options.data is not None:
        return options.data / "tables" / "colon.csv.gz"
    X, y = dense_table(62, 2_000, 2, seed=0)
    path = options.scratch / "small.csv.gz"
    pd.DataFrame(X).add_prefix("f").assign(**{"class": y}).to_csv(path, index=False)
    return path


def _whole_process(table: Path, options: Options) -> Measurement:
    out = options.scratch / "ranking.tsv"
    command = "-m", "genesift", "rank", table, "--device", options.device, "--out", out
    runs = [
        (*python_process(*command), python_process("-c", "import pandas, numba")[0])
        for _ in range(1 if options.quick else 4)
    ]
    seconds, peak, imports = np.min(runs, axis=0)
    figures = {"times the import of pandas and Numba": seconds / imports, "peak GB": peak}
    return Measurement("`genesift rank`, small table", seconds, runs[0][0], figures=figures)
