"""How well each ranker's top features classify, beside other libraries', and how fast they come."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np

from bench.harness import Case, Measurement, Options, Verdict, measure, require, timed
from bench.inputs.networks import encode_arguments
from bench.inputs.tables import dense_table, load_table, zeisel_cells
from bench.peers import selectors
from bench.processes import Failure, isolated, python_process
from genesift import forward
from genesift.arrays import Matrix, is_sparse
from genesift.data.scaling import Scaling
from genesift.evaluation.folds import tested_rows
from genesift.execution.problem import Problem
from genesift.models.logistic import Logistic
from genesift.ranking.registry import make_ranker
from genesift.ranking.result import Ranking
from genesift.sweep.study import prepare

FOLDS = 5
PEER_SECONDS = 300
"""For all folds of one table."""
TERMS, FEATURES = (20, 200), (10, 20)
_SMALL_ROWS, _SMALL_REPEATS = 500, 2


def cases(options: Options) -> list[Case]:
    studies = ["normal", "cancer"] if options.data else ["normal"]
    return [_speed, *(partial(_genes, name) for name in studies), _tables]


def _speed(options: Options) -> Iterator[Measurement]:
    table = load_table(options, "genes")
    size = min(TERMS[-1], table.X.shape[1])

    def check(ranking: Ranking) -> Verdict:
        peers, late = {}, []
        for name in selectors.installed() if not options.quick else ["L1"]:
            try:
                arguments = name, table.X, table.y, size
                peers[name] = isolated(_peer_seconds, *arguments, timeout=PEER_SECONDS)
            except Failure as failure:
                late.append(f"{name}: {str(failure).splitlines()[-1]}")
        claim = require(len(set(ranking.order)) == size, f"it gives {size} distinct features")
        return Verdict(claim, peers=peers, note="; ".join(late))

    job = partial(forward, table.X, table.y, size, scale="none", device=options.device)
    yield measure(f"forward, top {size}, {table}", job, check)


def _peer_seconds(name: str, X: Matrix, y: np.ndarray, size: int) -> float:
    """After a call on a few rows, which imports and compiles. Scaling is not counted."""
    peer, scaled = selectors.installed()[name], Scaling.fit(X).apply(X)
    peer(scaled[::10, :50], y[::10], [2])
    return timed(lambda: peer(scaled, y, [size]))[0]


def _genes(name: str, options: Options) -> Iterator[Measurement]:
    if options.data is None:
        table = load_table(options, "genes")
        problem = prepare(table.X, table.y, "logistic", folds=FOLDS, scale="none").problem
    else:
        from genesift import read

        path = options.scratch / f"{name}-genes.h5ad"
        labels = options.data / "genes" / f"labels_{name}.hpa_v18.tsv.gz"
        arguments = *encode_arguments(options.data), "--labels", labels, "--out", path
        python_process("-m", "genesift", "encode", *arguments)
        problem = prepare(read(path), None, "logistic", folds=FOLDS).problem
    for method, found in _compare(problem, TERMS, options).items():
        figures = {f"J at {size}": 2 * value - 1 for size, value in found.items()}
        yield _row(f"{method}, {name} genes", figures)


def _tables(options: Options) -> Iterator[Measurement]:
    found = defaultdict(list)
    for name, (X, y) in _labelled_tables(options):
        study = prepare(X, y, "logistic", folds=FOLDS)
        if len(study.problem.y) < _SMALL_ROWS and not options.quick:
            study = prepare(study.data, None, "logistic", folds=FOLDS, repeats=_SMALL_REPEATS)
        for method, scores in _compare(study.problem, FEATURES, options).items():
            found[method].append([scores.get(size, np.nan) for size in FEATURES])
            yield _row(f"{method}, {name}", _accuracies(scores))
    for method, rows in found.items():
        means = dict(zip(FEATURES, np.mean(rows, axis=0), strict=True))
        yield _row(f"{method}, mean of {len(rows)} tables", _accuracies(means))


def _labelled_tables(options: Options) -> Iterator[tuple[str, tuple[object, object]]]:
    if options.data is None:
        yield "generated", dense_table(120, 60 if options.quick else 2_000, 3, seed=0)
        return
    from genesift import read

    for folder in ("tables", "cohorts"):
        for path in sorted((options.data / folder).glob("*.csv.gz")):
            yield path.name.removesuffix(".csv.gz"), (read(path), None)
    if cells := zeisel_cells(options, 7):
        yield "zeisel", cells


def _compare(problem: Problem, sizes: Sequence[int], options: Options) -> dict[str, dict]:
    """Each method's balanced accuracy by size. A peer that fails or overruns has none."""
    found = {}
    for name in ("mrmr", "forward"):
        rank = partial(make_ranker(name).rank, top=sizes[-1], device=options.device)
        folds = enumerate(problem.folds)
        orders = [rank(problem.matrix(i), problem.y, rows=fold.train).order for i, fold in folds]
        found[name] = _accuracy(problem, [[order[:k] for k in sizes] for order in orders], sizes)
    for name in selectors.installed() if not options.quick else ():
        try:
            subsets = isolated(_peer_subsets, name, problem, sizes, timeout=PEER_SECONDS)
        except Failure:
            found[name] = {}
        else:
            found[name] = _accuracy(problem, subsets, sizes)
    return found


def _peer_subsets(name: str, problem: Problem, sizes: Sequence[int]) -> list[list[np.ndarray]]:
    subsets = []
    for number, fold in enumerate(problem.folds):
        block = problem.matrix(number)[fold.train]
        scaled = Scaling.fit(block).apply(block)
        scaled = scaled.tocsr() if is_sparse(scaled) else scaled
        subsets.append(selectors.installed()[name](scaled, problem.y[fold.train], sizes))
    return subsets


def _accuracy(
    problem: Problem, subsets: list[list[np.ndarray]], sizes: Sequence[int]
) -> dict[int, float]:
    """The model `logistic` on each fold's columns, pooled: the mean recall of the classes."""
    truth, found = problem.y[tested_rows(problem.folds)], {}
    for size, by_fold in zip(sizes, zip(*subsets, strict=True), strict=True):
        splits = [problem.split(fold, columns, "cpu") for fold, columns in enumerate(by_fold)]
        scores = [Logistic().scores(split, np.array([len(split.order)]))[0] for split in splits]
        is_right = np.vstack(scores).argmax(axis=1) == truth
        found[size] = float(np.mean(np.bincount(truth, is_right) / np.bincount(truth)))
    return found


def _accuracies(by_size: dict[int, float]) -> dict[str, float]:
    return {f"balanced accuracy at {k}": value for k, value in by_size.items() if value >= 0}


def _row(case: str, figures: dict[str, float]) -> Measurement:
    note = "" if figures else f"failed, or ran over {PEER_SECONDS} s"
    return Measurement(
        case, Verdict("chosen inside each training fold", figures=figures, note=note)
    )
