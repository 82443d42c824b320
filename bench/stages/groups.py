"""Finding groups, as a share of the forest sweep that it precedes."""

from collections.abc import Iterator
from functools import partial

import numpy as np
import pandas as pd

from bench.harness import Case, Measurement, Options, Verdict, measure, require, timed
from genesift import ifs
from genesift.data.groups import Groups, find_groups


def cases(options: Options) -> list[Case]:
    long, wide = ((5000, 20), (60, 5000)) if options.quick else ((200_000, 50), (100, 450_000))
    return [partial(_find, *long, 1), partial(_find, *long, 2), partial(_find, *wide, 2)]


def _find(n_rows: int, n_columns: int, each: int, options: Options) -> Iterator[Measurement]:
    rng, subjects = np.random.default_rng(0), np.arange(n_rows) // each
    X = rng.standard_normal((n_rows // each, n_columns), np.float32)[subjects]
    X += 0.05 * rng.standard_normal(X.shape, np.float32)
    y = (X[::each, :5].sum(axis=1) > 0).astype(int)[subjects]
    ids = pd.Index([f"s{row}" for row in range(n_rows)])

    def check(found: Groups | None) -> Verdict:
        count = n_rows if found is None else found.count
        claim = require(1 <= count * each / n_rows < 1.01, "the groups are the subjects, within 1%")
        finding = timed(lambda: find_groups(X, y, ids))[0]
        # This sweep tries one small size, so a whole one takes longer still.
        sweep = partial(ifs, X, y, "forest", groups=subjects, sizes=[10])
        seconds = timed(sweep)[0]
        return Verdict(claim, figures={"sweep, s": seconds, "share of it": finding / seconds})

    kind = "distinct rows" if each == 1 else "every row with a near copy"
    yield measure(f"{n_rows:,} × {n_columns:,}, {kind}", lambda: find_groups(X, y, ids), check)
