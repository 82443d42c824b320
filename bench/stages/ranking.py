"""mRMR against praznik and fast-select, all pairs' information, and the `rank` command."""

from collections.abc import Iterator
from functools import partial
from importlib.util import find_spec

import numpy as np
import pandas as pd
from sklearn.metrics import mutual_info_score

from bench import work
from bench.harness import (
    Case,
    Measurement,
    Options,
    Verdict,
    Work,
    measure,
    measure_command,
    require,
    timed,
)
from bench.inputs.tables import Table, load_table, table_file, table_names
from bench.peers import r
from bench.processes import python_process
from genesift import mrmr, mutual_information
from genesift.arrays import Matrix, dense, is_sparse
from genesift.ranking.result import Ranking

PEER_CELLS = 2e8
"""A larger table is thinned to this many cells for the peers."""
PRAZNIK_CELLS = 4e9
"""Pairs × rows that praznik is timed on: a few seconds."""
FAST_SELECT_CELLS = 2e9
CHECKED_RANKS = 12
PAIRWISE_COLUMNS = 5_000


def cases(options: Options) -> list[Case]:
    jobs = in_python, _command, _all_pairs
    return [partial(job, name) for job in jobs for name in table_names(options)]


def in_python(name: str, options: Options) -> Iterator[Measurement]:
    table = load_table(options, name)

    def check(ranking: Ranking) -> Verdict:
        top = _states(table.X[:, ranking.order[:CHECKED_RANKS]])
        expected = [
            _bits(own, table.y) - sum(_bits(own, other) for other in top[:rank]) / max(rank, 1)
            for rank, own in enumerate(top)
        ]
        is_close = np.allclose(ranking.score[:CHECKED_RANKS], expected, atol=1e-9)
        claim = require(is_close, "the top scores are scikit-learn's")
        if options.device == "gpu":
            is_same = np.array_equal(ranking.order, mrmr(table.X, table.y, device="cpu").order)
            claim += require(is_same, "; the whole order is the CPU's")
        needed = work.ranking(table.X, ranking.order, options.device)
        return Verdict(claim, needed, *_peers(table, options))

    yield measure(f"mRMR, {table}", lambda: mrmr(table.X, table.y, device=options.device), check)


def _command(name: str, options: Options) -> Iterator[Measurement]:
    table, out = load_table(options, name), options.scratch / "ranking.tsv"

    def check() -> Verdict:
        expected = mrmr(table.X, table.y, device="cpu")
        is_close = np.allclose(pd.read_csv(out, sep="\t")["score"], expected.score, atol=1e-9)
        peers = {}
        if name == "small":
            imports = min(python_process("-c", "import pandas, numba")[0] for _ in range(5))
            peers["importing pandas and Numba"] = imports
        claim = require(is_close, "the scores are those of mrmr")
        return Verdict(claim, work.ranking(table.X, expected.order, options.device), peers)

    arguments = ["rank", table_file(options, table), "--device", options.device]
    yield measure_command(f"rank, {table}", arguments, out, check)


def _all_pairs(name: str, options: Options) -> Iterator[Measurement]:
    X = load_table(options, name).X[:, :PAIRWISE_COLUMNS]
    n_columns = X.shape[1]

    def check(bits: np.ndarray) -> Verdict:
        some = np.linspace(0, n_columns - 1, CHECKED_RANKS).astype(int)
        states = _states(X[:, some])
        seconds, expected = timed(lambda: [[_bits(a, b) for a in states] for b in states])
        return Verdict(
            require(np.allclose(bits[some][:, some], expected), "a sample is scikit-learn's"),
            [*work.ranking(X, np.arange(n_columns), options.device), Work(bits.nbytes)],
            {"scikit-learn": seconds / len(some) ** 2 * n_columns**2 / 2},
            note=f"peer timed on {len(some) ** 2} pairs and scaled",
        )

    case = f"mutual information, {name} {X.shape[0]:,} × {n_columns:,}"
    yield measure(case, lambda: mutual_information(X, device=options.device), check)


def _bits(first: np.ndarray, second: np.ndarray) -> float:
    return mutual_info_score(first, second) / np.log(2)


def _peers(table: Table, options: Options) -> tuple[dict[str, float], dict[str, float], str]:
    """Their seconds, figures and note."""
    if not ((has_praznik := r.installed("praznik")) | bool(find_spec("fast_select"))):
        return {}, {}, ""
    stride = int(-(-np.prod(table.X.shape) // PEER_CELLS))
    X, share = table.X[:, ::stride], 0.02 if options.quick else 1
    states = _states(X)
    # Peers would rank a constant column, at a score of 0, above those with negative scores.
    varying = np.flatnonzero(np.ptp(states, axis=1))
    states, times, figures = states[varying], {}, {}
    if has_praznik:
        k = int(np.clip(share * PRAZNIK_CELLS / states.size, 3, len(states)))
        times["praznik"], order, scores = r.praznik(states, table.y, k)
        ours = mrmr(X, table.y, k, device="cpu")
        figures["ranks equal to praznik's"] = _agreement(ours, varying, order, scores, states)
    if find_spec("fast_select"):
        k = min(len(states), int((2 * share * FAST_SELECT_CELLS / len(table.y)) ** 0.5))
        # A sample would not fill a GPU, and so would flatter us.
        k = len(states) if options.device == "gpu" else k
        times["fast-select"] = _fast_select(states, table.y, k, options)
    scaled = {peer: seconds * stride**2 for peer, seconds in times.items()}
    return scaled, figures, "peers get the bins, and on large tables are scaled by pairs"


def _states(X: Matrix) -> np.ndarray:
    """The default bins as columns × rows, worked out apart from the library."""
    by_column = X.T.tocsr() if is_sparse(X) else X.T
    states = np.empty(by_column.shape, np.uint8)
    for start in range(0, len(states), 500):
        block = dense(by_column[start : start + 500]).astype(np.float64, order="C")
        low, high = block.min(axis=1, keepdims=True), block.max(axis=1, keepdims=True)
        inner = (block > low) & (block < high)
        least_inner = block.min(1, where=inner, initial=np.inf)
        few = least_inner >= block.max(1, where=inner, initial=-np.inf)
        mean, sd = block.mean(axis=1, keepdims=True), block.std(axis=1, ddof=1, keepdims=True)
        cut = 1 + (block > mean + sd / 2).astype(np.int8) - (block < mean - sd / 2)
        plain = (block > low).astype(np.int8) + (block == high)
        states[start : start + 500] = np.where(few[:, None], plain, cut)
    return states


def _agreement(
    ranking: Ranking, varying: np.ndarray, order: np.ndarray, scores: np.ndarray, states: np.ndarray
) -> int:
    """How many ranks have equal scores before a tie, broken two ways, lets the orders part."""
    for rank, theirs in enumerate(order):
        ours = np.searchsorted(varying, ranking.order[rank])
        require(abs(ranking.score[rank] - scores[rank]) < 1e-10, f"rank {rank + 1} is praznik's")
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
