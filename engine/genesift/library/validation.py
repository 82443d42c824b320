"""`genesift.validate`: saved models on a labelled cohort that they have never seen."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from genesift.arrays import Labels, Matrix
from genesift.device import DeviceChoice, resolve_device
from genesift.errors import InputError
from genesift.evaluation.bootstrap import Bootstrap
from genesift.evaluation.chance import chance_score
from genesift.evaluation.folds import Fold
from genesift.evaluation.scoring import Scorer
from genesift.host import entry_point
from genesift.library.cohort import Cohort, as_cohort, as_rows
from genesift.library.described import table_files
from genesift.library.predicting import call_columns
from genesift.library.result import Origin, Result
from genesift.library.trained import TrainedStudy
from genesift.notices import collecting
from genesift.options.data import Scaled
from genesift.options.panel import ValidationRules
from genesift.options.sweep import OnDevice
from genesift.progress import Progress, tracking

_STAGE = "Models"


@dataclass(frozen=True, eq=False, repr=False)
class Validation(Result):
    """What `validate` returns.

    Attributes
    ----------
    models : dict
        For each model, with the best in training first: its metrics, each class's `recall`, their
        95% `intervals`, the number of `correct` calls, and under `training` its estimate there.
    calls : DataFrame
        Each row's `id`, `true_class`, and the first model's `class` and probabilities; then the
        other models' classes, and whether the row was `scored`.
    probabilities : dict of str to ndarray of shape (n_rows, n_classes)
    metric : str
        The metric of the training estimate, where the cohort allows it.
    rows : ndarray of int
        The rows that were scored.
    """

    study = "validation"

    models: dict[str, dict[str, Any]]
    calls: pd.DataFrame
    probabilities: dict[str, np.ndarray]
    metric: str
    rows: np.ndarray
    labels: Labels
    origin: Origin

    def _findings(self) -> dict[str, Any]:
        return {"models": self.models}

    def _write(self, folder: Path) -> None:
        from genesift.io.tables.writing import write_table
        from genesift.results.scores import write_scores

        write_table(self.calls, folder / "calls.tsv")
        scores = {f"{name}/best": own[self.rows] for name, own in self.probabilities.items()}
        folds = [Fold(self.rows[:0], self.rows)]
        write_scores(folder, scores, folds, self.labels, pd.Index(self.calls["id"]))

    def __repr__(self) -> str:
        name, model = next(iter(self.models.items()))
        low, high = model["interval"]
        return (
            f"Validation({name}, {model['correct']} of {len(self.rows)} right, "
            f"{self.metric} {model[self.metric]:.3f} [{low:.3f}, {high:.3f}])"
        )


@entry_point
def validate(
    trained: Any,
    X: Any,
    y: Any = None,
    *,
    rescale: bool = False,
    skip_trained: bool = False,
    groups: Any = None,
    scale: str = "auto",
    seed: int = 0,
    device: DeviceChoice = "auto",
    threads: int | None = None,
    progress: Progress | None = None,
) -> Validation:
    """Score trained models on a labelled cohort.

    Parameters
    ----------
    trained : result, loaded folder, or path of a results folder
        From `panel`, `ifs` or `cnn`.
    X : Dataset, AnnData, data frame, array or sparse matrix of shape (n_samples, n_features)
        Columns are matched by name, and those of an array by position.
    y : array-like of shape (n_samples,) or str, optional
        The classes, or the name of their column; by default the name that it had in training.
    rescale : bool
        Map each feature onto its training values by rank, for a cohort from another platform.
        This uses no label.
    skip_trained : bool
        Leave out rows that the models were trained on. By default they are an error.
    groups : array-like of shape (n_samples,) or str, optional
        Rows that the intervals draw together, or "none". By default they are found.
    scale : {"auto", "counts", "linear", "log", "none"}
        What the values are. Unless it is "auto", their range is not checked.
    seed : int
        For the intervals.
    device : {"auto", "cpu", "gpu"}
    threads : int, optional
        The most cores to use.
    progress : callable, optional
        Called with a stage's name, the work done and the total work.

    Returns
    -------
    Validation
    """
    rules = ValidationRules(rescale=rescale, skip_trained=skip_trained, seed=seed)
    scale, device = Scaled.of({"scale": scale}).scale, OnDevice(device=device).device
    with collecting() as notices, tracking(progress, {_STAGE: 1}) as progress:
        source = TrainedStudy.of(trained)
        X = as_rows(X)
        models, skipped = source.usable_on(X)
        first = next(iter(models.values()))
        cohort = as_cohort(X, y, groups, first.classes, source.label)
        origin = Origin.of(table_files(cohort.data), notices, **source.account())
        cohort = cohort.without(
            source.known_rows(first, X, origin.known["inputs"]), rules.skip_trained
        )
        scorer = _scorer(source, cohort)
        codes = cohort.groups.codes if cohort.groups else None
        bootstrap = Bootstrap(scorer, cohort.scored, codes, rules.seed, cross_validated=False)
        probabilities, entries, chance = {}, {}, _chance(scorer)
        for done, (name, model) in enumerate(models.items()):
            progress(_STAGE, done, len(models))
            probabilities[name] = model.probabilities(_inputs(model, X, scale, rules), device)
            entries[name] = _entry(bootstrap, probabilities[name][cohort.scored], chance)
            entries[name] |= {"size": len(model.features), "training": source.estimate(name)}
    known = {
        "metric": scorer.name,
        "chance": chance,
        "positive": None if scorer.positive is None else str(scorer.classes[scorer.positive]),
        "data": cohort.account() | {"skipped_models": skipped},
        "settings": {**vars(rules), "scale": scale, "label": str(cohort.given.name)},
        "device": resolve_device(device),
    }
    calls, labels = _calls(cohort, probabilities), Labels(cohort.truth, cohort.classes)
    result = Validation(entries, calls, probabilities, scorer.name, cohort.scored, labels, origin)
    return result.noting(notices, **known)


def _inputs(model: Any, X: Any, scale: str, rules: ValidationRules) -> Matrix:
    if rules.rescale:
        return model.intake.take_rescaled(X)
    try:
        return model.intake.take(X, scale=scale)
    except InputError as error:
        raise InputError(f"{error}. For a cohort from another platform, use --rescale") from None


def _scorer(source: TrainedStudy, cohort: Cohort) -> Scorer:
    truth = cohort.truth[cohort.scored]
    metric = source.cohort_metric if np.ptp(truth) else "acc"
    return Scorer(truth, cohort.classes, source.positive(cohort.classes), metric)


def _chance(scorer: Scorer) -> float | None:
    """What guessing scores, unless there is only one class to guess."""
    counts = np.bincount(scorer.truth, minlength=len(scorer.classes))
    commonest = np.eye(len(counts), dtype=np.float32)[np.full(counts.sum(), counts.argmax())]
    majority = float(scorer.measured(commonest[None])[0])
    chance = chance_score(scorer.name, counts, scorer.positive, majority)
    return chance if np.ptp(scorer.truth) else None


def _entry(bootstrap: Bootstrap, scores: np.ndarray, chance: float | None) -> dict[str, Any]:
    scorer = bootstrap.scorer
    entry, intervals = scorer.evaluate(scores), bootstrap.intervals(scores)
    entry["recall"] = {k: intervals["recall"][k] and v for k, v in entry["recall"].items()}
    if chance is None:
        undefined = dict.fromkeys(entry.keys() - {"acc", "recall"})
        entry, intervals = entry | undefined, intervals | undefined
    return {
        **entry,
        "correct": int(np.sum(scores.argmax(1) == scorer.truth)),
        "interval": intervals[scorer.name],
        "intervals": intervals,
        "above_chance": None if chance is None else intervals[scorer.name][0] > chance + 1e-9,
    }


def _calls(cohort: Cohort, probabilities: Mapping[str, np.ndarray]) -> pd.DataFrame:
    (_, first), *others = probabilities.items()
    columns = {
        "id": cohort.data.samples.index.to_flat_index(),
        "true_class": cohort.given.array,
        **call_columns(cohort.classes, first),
        **{f"class_{name}": cohort.classes[scores.argmax(1)] for name, scores in others},
    }
    return pd.DataFrame(columns).assign(scored=np.isin(np.arange(len(first)), cohort.scored))
