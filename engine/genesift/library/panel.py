"""`genesift.panel`: the smallest set of features that is as good as the best."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from genesift.data.memory import as_dataset
from genesift.device import DeviceChoice
from genesift.host import entry_point
from genesift.library.described import describe, table_files
from genesift.library.predicting import Predicting
from genesift.library.result import Origin
from genesift.models.fitted import Fitted
from genesift.notices import collecting
from genesift.options.panel import PanelRules
from genesift.options.sweep import Compute
from genesift.progress import Progress, tracking
from genesift.sweep.panel import PanelFindings, find_panel, pairs_of, prepare_panel
from genesift.sweep.stages import stage_weights
from genesift.sweep.study import Study


@dataclass(frozen=True, eq=False, repr=False)
class Panel(PanelFindings, Predicting):
    """What `panel` returns.

    Attributes
    ----------
    table : DataFrame
        For each feature: `rank` (0 for those of `always`), `feature`, the `class` that it marks,
        its `direction` there, its `stability` over the folds, and its own `auc` for that class.
    stand_ins : DataFrame
        For each `feature`, up to three others that could replace it, with their `correlation`.
    curve : DataFrame
        Every metric, for each ranker, model and size that was tried.
    metrics : dict
        The panel's cross-validated metrics, with no correction for having chosen it.
    chance : float
        What guessing scores.
    fitted : dict of str to Fitted
        The panel's model, trained on all rows, under its name.
    """

    study = "panel"
    origin: Origin

    @property
    def features(self) -> pd.Index:
        """The panel: the features of `always`, then the others in the order of their picking."""
        return self.final.features

    @property
    def size(self) -> int:
        """The number of features, without those of `always`."""
        return self.choice.panel.size

    @property
    def ranker(self) -> str:
        """The name of the ranker that picked the features."""
        return self.choice.panel.ranker

    @property
    def model(self) -> str:
        """The name of the model that classifies with them."""
        return self.choice.panel.model

    @property
    def estimate(self) -> float:
        """The metric to expect on new rows, corrected for choosing the ranker, model and size."""
        return self.choice.estimate.value

    @property
    def interval(self) -> tuple[float, float]:
        """The estimate's 95% interval."""
        return self.choice.estimate.interval

    @property
    def above_chance(self) -> bool:
        """Whether the whole interval lies above what guessing scores."""
        return self.interval[0] > self.chance + 1e-9

    @property
    def fitted(self) -> dict[str, Fitted]:
        return {self.model: self.final}

    def _saved_models(self) -> list[str]:
        return list(self.fitted)

    def _findings(self) -> dict[str, Any]:
        choice, estimated = self.choice, {"estimate": self.estimate, "interval": self.interval}
        gain = choice.gain and {"estimate": choice.gain.value, "interval": choice.gain.interval}
        table = self.table.astype({"feature": str, "class": str})
        stand_ins = self.stand_ins.astype({"feature": str, "stand_in": str})
        return {
            "panel": {
                **choice.panel._asdict(),
                "features": self.features.map(str).tolist(),
                "metric": self.metric,
                **estimated,
                "chance": self.chance,
                "above_chance": self.above_chance,
                "gain": gain,
                "table": table.astype(object).fillna("").to_dict("records"),
                "stand_ins": stand_ins.astype(object).fillna("").to_dict("records"),
            },
            "best": {**choice.best._asdict(), "peak": choice.peak, "margin": choice.margin},
            "models": {self.model: {**self.metrics, **estimated, "saved": self.final.is_storable}},
            "baselines": self.baselines,
            "families": self.families,
            "device": self.devices,
            "seconds": self.seconds,
        }

    def _write(self, folder: Path) -> None:
        from genesift.io.arrays import write_arrays
        from genesift.io.tables.writing import write_table
        from genesift.results.scores import write_scores

        tables = {
            "panel": self.table,
            "stand_ins": self.stand_ins,
            "curve": self.curve,
            "ranking": self.ranking,
            "features": pd.DataFrame({"feature": self.tested.to_flat_index()}),
        }
        for name, table in tables.items():
            write_table(table, folder / f"{name}.tsv")
        write_scores(folder, {f"{self.model}/best": self.scores}, self.folds, self.labels, self.ids)
        write_arrays(folder / "profiles.h5", "profiles", self.profiles)
        if self.final.is_storable:
            self.final.save(folder / "models" / f"{self.model}.h5")

    def __repr__(self) -> str:
        low, high = self.interval
        verdict = "" if self.above_chance else ", no better than chance"
        return (
            f"Panel({self.size} features by {self.ranker}, {self.model}, "
            f"{self.metric} {self.estimate:.3f} [{low:.3f}, {high:.3f}]{verdict})"
        )


@entry_point
def panel(
    X: Any,
    y: Any = None,
    size: int | None = None,
    *,
    models: Any = None,
    rankers: Any = None,
    names: Any = None,
    groups: Any = None,
    scale: str = "auto",
    keep: Any = (),
    device: DeviceChoice = "auto",
    threads: int | None = None,
    workers: int | None = None,
    client: Any = None,
    checkpoints: str | Path | None = None,
    progress: Progress | None = None,
    **options: Any,
) -> Panel:
    """Find the fewest features that separate the classes as well as any larger set does.

    Parameters
    ----------
    X : Dataset, AnnData, data frame, array or sparse matrix of shape (n_samples, n_features)
    y : array-like of shape (n_samples,) or str, optional
        The classes, or the name of their column. A `Dataset` brings its own.
    size : int, optional
        Take the best panel of exactly this many features.
    models, rankers : optional
        As for `ifs`. By default `logistic` follows `forward`, and `forest` follows `mrmr`.
    names, groups, scale, keep : optional
        As for `ifs`: what the columns, rows and values are.
    device, threads, workers, client, checkpoints, progress : optional
        As for `ifs`: where and how the work runs.
    **options
        `max_size`, `metric`, `positive`, `always`, `balance`, `folds`, `repeats` and `seed`.

    Returns
    -------
    Panel
        One that is no better than chance is returned too; see its `above_chance`.
    """
    rules = PanelRules.of({"size": size, **options})
    compute = Compute(device=device, threads=threads, workers=workers, client=client)
    with collecting() as notices:
        meaning = {"names": names, "groups": groups, "scale": scale, "keep": keep}
        data = as_dataset(X, y, **meaning, always=rules.always)
        study = prepare_panel(data, rules, models, rankers)
        folder = None if checkpoints is None else Path(checkpoints).expanduser()
        return run_panel(study, rules, compute, folder, progress).noting(notices)


def describe_panel(study: Study, rules: PanelRules) -> dict[str, Any]:
    """The part of a panel's summary that is known before the work."""
    described = describe(study)
    described["settings"] |= {"size": rules.size, "max_size": rules.max_size}
    return described


def run_panel(
    study: Study,
    rules: PanelRules,
    compute: Compute,
    checkpoints: Path | None,
    progress: Progress | None,
) -> Panel:
    """The work of `panel`, for a study that `prepare_panel` made from `rules`."""
    with tracking(progress, stage_weights(study, pairs_of(study))) as report:
        origin = Origin.of(table_files(study.data), [], **describe_panel(study, rules))
        return Panel(**vars(find_panel(study, compute, checkpoints, report)), origin=origin)
