"""The options of a panel, and of a validation."""

from typing import Any

from genesift.errors import InputError
from genesift.options.base import Seeded, option
from genesift.options.ranking import RANKERS
from genesift.options.sweep import ScoringRules, SweepPlan, settings_option

USUAL_RANKERS, USUAL_MODELS = ("forward", "mrmr"), ("logistic", "forest")
"""Taken in pairs: a linear search, and one that sees thresholds and U-shapes."""


class PanelRules(Seeded, ScoringRules):
    """Which panels are tried, and how they are scored."""

    size: int | None = option(
        None, "Exactly N features.  [default: the fewest that are as good as the best]", least=1
    )
    max_size: int | None = option(
        None, "Try at most N features.  [default: as many as rows, from 32 to 256]", least=1
    )
    folds: int = option(5, "Cross-validation folds.", least=2)
    repeats: int | None = option(
        None, "Repeats, each with new folds.  [default: up to 5, for few rows]", least=1, most=1000
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.size is not None and self.max_size is not None:
            raise InputError("size cannot be combined with max_size")


class PanelPlan(PanelRules):
    """A panel as the command line and configs give it, with models and rankers by name."""

    models: tuple[str, ...] = option(
        (),
        "Any model of sweep; may be repeated.  [default: logistic and forest]",
        flag="--model",
        metavar="NAME",
    )
    rankers: tuple[str, ...] = option(
        (),
        f"{RANKERS}; may be repeated.  [default: forward and mrmr]",
        flag="--ranker",
        metavar="NAME",
    )
    settings: dict[str, Any] = settings_option()

    def named(self) -> SweepPlan:
        """A sweep's plan with the same models, rankers and settings."""
        return SweepPlan(
            models=self.models or USUAL_MODELS,
            rankers=self.rankers or USUAL_RANKERS,
            settings=self.settings,
        )


class ValidationRules(Seeded):
    """How a cohort is put to saved models."""

    rescale: bool = option(
        False, "Map each feature onto its training values by rank, for another platform."
    )
    skip_trained: bool = option(
        False, "Leave out rows that the models were trained on, instead of stopping."
    )
