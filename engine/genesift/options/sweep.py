"""The options of a sweep."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, Literal

from genesift.device import DeviceChoice
from genesift.errors import InputError
from genesift.options.base import Seeded, Threads, option
from genesift.options.ranking import RANKERS, Always, MrmrOptions

Protocol = Literal["honest", "paper"]
Balance = Literal["auto", "model", "smote", "none"]
Metric = Literal[
    "youden", "acc", "mcc", "f1", "macro_f1", "weighted_f1", "auc", "average_precision"
]
"""The metrics that can choose the best size."""


class ScoringRules(Always):
    """How subsets are scored."""

    metric: Metric | Callable[..., Any] = option("youden", "What chooses the best size.")
    balance: Balance = option(
        "auto", "Correction for unequal classes; auto is model for youden and auc, else none."
    )
    positive: str | bool | int | float | None = option(
        None, "Positive class.  [default: 1 or true, else the rarer]", metavar="CLASS"
    )
    folds: int = option(10, "Cross-validation folds.", least=2)


class SearchRules(ScoringRules):
    """Which subsets a sweep tries, and how it scores them."""

    protocol: Protocol = option("honest", "Rank inside each training fold, or once on all rows.")
    independent_ranking: bool = option(False, "The given ranking came from other data.")
    repeats: int = option(1, "Repeats, each with new folds.", least=1, most=1000)
    step: int | None = option(None, "Try every Nth size, then refine.", least=1)
    sizes: tuple[int, ...] | None = option(
        None, "Try exactly these sizes.", least=1, metavar="10,20"
    )
    max_size: int | None = option(
        None,
        "Rank and try the top K features.  [default: 100 a row, and at least 10,000]",
        least=1,
        metavar="K",
    )


class Search(Seeded, SearchRules):
    """The rules of a sweep, and its seed."""

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.sizes is not None:
            if self.step is not None or self.max_size is not None:
                raise InputError("sizes cannot be combined with step or max_size")
            if not self.sizes:
                raise InputError("sizes must hold at least one size")
            self.sizes = tuple(sorted(set(self.sizes)))

    @property
    def correction(self) -> Balance:
        """The one correction for unequal classes, with `auto` resolved."""
        if self.balance != "auto":
            return self.balance
        return "model" if self.metric in ("youden", "auc") else "none"

    def allow_given_ranking(self) -> None:
        """Refuse a ranking that may have seen the test rows, unless the options allow for it."""
        if self.protocol == "honest" and not self.independent_ranking:
            raise InputError(
                "a given ranking may have seen the test rows, a leak that inflates the score. "
                "Either use --protocol paper, which is labelled so, or, if the ranking came from "
                "other data, say so with --independent-ranking "
                "(in Python: protocol='paper' or independent_ranking=True)"
            )


def settings_option() -> Any:
    """The declaration of `--set`."""
    help = "A model's or ranker's setting; may be repeated."
    return option({}, help, flag="--set", metavar="NAME.KEY=VALUE")


class SweepPlan(Search):
    """A sweep as the command line and configs give it, with models and rankers by name."""

    models: tuple[str, ...] = option(
        ("forest",),
        "lstm, mlp, forest, tree, knn, svm, logistic, bayes, cuml-forest or cuml-svm; "
        "may be repeated.  [default: forest]",
        flag="--model",
        metavar="NAME",
    )
    rankers: tuple[str, ...] = option(
        (), f"{RANKERS}; may be repeated.  [default: mrmr]", flag="--ranker", metavar="NAME"
    )
    settings: dict[str, Any] = settings_option()
    ranking: Path | None = option(None, "Use this order of features, not a ranker's.")
    mrmr: MrmrOptions = MrmrOptions()

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.ranking is not None:
            if unused := [*self.mrmr.changed(), *["ranker"] * bool(self.rankers)]:
                raise InputError(f"{', '.join(unused)} has no effect, since a ranking is given")
            self.allow_given_ranking()


class OnDevice(Threads):
    """Where a job computes."""

    device: DeviceChoice = option("auto", "Where to compute.")


class Compute(OnDevice):
    """Where a sweep runs, which never changes what it computes."""

    workers: int | None = option(
        None, "Start N local dask workers.  [default: one per GPU]", least=1, most=1024
    )
    client: Any = option(
        None, "Join a running dask scheduler.", flag="--scheduler", metavar="ADDRESS"
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.workers is not None and self.client is not None:
            raise InputError("either start workers or join a scheduler, not both")
        if self.workers and self.threads and self.workers > self.threads:
            raise InputError(f"{self.workers} workers need at least as many threads")
