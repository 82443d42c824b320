"""The options of rankings."""

from typing import Any, Literal

from genesift.options.base import Options, Seeded, option

MOST_STATES = 256
RANKERS = "mrmr, relevance, forward, lasso, forest or lightgbm"


class BinningOptions(Options):
    """How columns are cut into states."""

    binning: Literal["sd", "quantile", "states"] = option(
        "sd", "Cut columns around the mean or at quantiles, or take values as states."
    )
    width: float = option(
        0.5, "Binning 'sd' cuts at the mean ± this many SD.", least=0, metavar="SD"
    )
    bins: int = option(3, "Bins for binning 'quantile'.", least=2, most=MOST_STATES)


class MrmrOptions(BinningOptions):
    """The binning and the criterion of mRMR."""

    criterion: Literal["mid", "miq"] = option(
        "mid", "Relevance minus mean redundancy (mid), or divided by it (miq)."
    )


class Always(Options):
    """Known covariates."""

    always: tuple[str | int, ...] = option(
        (),
        "Keep this column in every subset, and rank given it; may be repeated.",
        metavar="COLUMN",
    )


class Top(Options):
    """Where a ranking stops."""

    top: int | None = option(None, "Stop after K features.  [default: all]", least=1, metavar="K")


class RankPlan(Seeded, Always, Top):
    """A ranking as the command line gives it, with the ranker by name."""

    ranker: str = option("mrmr", f"{RANKERS}.", metavar="NAME")
    settings: dict[str, Any] = option(
        {}, "A setting of the ranker; may be repeated.", flag="--set", metavar="RANKER.KEY=VALUE"
    )
    mrmr: MrmrOptions = MrmrOptions()
