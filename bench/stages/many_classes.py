"""A whole `ifs` call with `logistic` on cells of 7 and 48 types, against warm-started L-BFGS."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from bench.harness import Case, Measurement, Options, Verdict, measure, require, timed
from bench.inputs.tables import ZEISEL_LABELS, zeisel_cells
from bench.peers.lbfgs import warm_logistic
from genesift import ifs, mrmr
from genesift.models.base import Split
from genesift.models.logistic import Logistic
from genesift.sweep.outcome import Sweep
from genesift.sweep.sizes import first_pass


def cases(options: Options) -> list[Case]:
    return [partial(_one_fold, n_classes) for n_classes in ZEISEL_LABELS]


def _one_fold(n_classes: int, options: Options) -> Iterator[Measurement]:
    name, X, y = _cells(n_classes, options)
    # A tenth of each class is tested, and at least one of its cells.
    test = np.sort(np.concatenate([np.flatnonzero(y == code)[::10] for code in range(n_classes)]))
    train = np.delete(np.arange(len(y)), test)
    order = mrmr(X[train], y[train], device="cpu").order
    sizes = first_pass(len(order), None)
    given = {"ranking": order, "independent_ranking": True, "folds": [(train, test)]}

    def check(sweep: Sweep) -> Verdict:
        split = Split(X, y, train, test, order, n_classes)
        alone = timed(lambda: Logistic().scores(split, sizes))[0]
        seconds, calls = warm_logistic(Logistic(), split, sizes)
        same = np.mean(calls == sweep.models["logistic"].scores.argmax(axis=2), axis=1)
        return Verdict(
            # On one or two columns many classes are all but tied.
            require(np.median(same) > 0.99, "the predictions are scikit-learn's"),
            peers={"scikit-learn": seconds},
            figures={"same predictions": same.mean(), "peer over our fits alone": seconds / alone},
            note="the peer's time is of its fits alone, on columns already scaled",
        )

    def job() -> Sweep:
        # A copy, since a matrix that was swept before has its scaling remembered.
        return ifs(X.copy(), y, "logistic", sizes=sizes.tolist(), device=options.device, **given)

    yield measure(f"ifs, {name} {len(y):,} × {X.shape[1]:,}, {n_classes} classes", job, check)


def _cells(n_classes: int, options: Options) -> tuple[str, np.ndarray, np.ndarray]:
    """Zeisel's log counts if they are at hand, or else generated ones of that shape."""
    if cells := zeisel_cells(options, n_classes):
        return "Zeisel", *cells
    rng = np.random.default_rng(0)
    n_cells, n_genes = (480, 200) if options.quick else (3005, 4000)
    y = rng.permutation(n_cells) % n_classes
    programs = rng.normal(size=(n_classes, 20))[y] + rng.normal(size=(n_cells, 20))
    rates = rng.normal(size=n_genes) + programs @ rng.normal(0, 0.12, (20, n_genes))
    return "generated", np.log1p(rng.poisson(np.exp(rates)), dtype=np.float32), y
