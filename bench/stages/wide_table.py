"""A default forest sweep of a methylation array's shape, against one of a tenth of its width."""

from collections.abc import Iterator

from bench.harness import Case, Measurement, Options, Verdict, measure, require, timed
from bench.inputs.tables import dense_table
from genesift import ifs
from genesift.sweep.outcome import Sweep

ROWS = 60


def cases(options: Options) -> list[Case]:
    return [_tenfold_width]


def _tenfold_width(options: Options) -> Iterator[Measurement]:
    width = 1_000 if options.quick else 450_000
    wide, narrow = (dense_table(ROWS, columns, 2, seed=0) for columns in (width, width // 10))
    # Neither side should pay for loading the kernels.
    ifs(narrow[0][:, :5_000], narrow[1], sizes=[10], device=options.device)
    seconds = timed(lambda: ifs(*narrow, device=options.device))[0]

    def check(sweep: Sweep) -> Verdict:
        claim = require(sweep.estimate > 0.5, "the classes are told apart")
        figures = {"J": sweep.estimate, "largest size": sweep.curve["size"].max()}
        return Verdict(claim, figures=figures | {"a tenth of the width s": seconds})

    case = f"ifs, forest, {ROWS} × {width:,}"
    found = measure(case, lambda: ifs(*wide, device=options.device), check, once=True)
    found.verdict.figures["times as long"] = found.seconds / seconds
    yield found
