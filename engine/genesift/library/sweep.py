"""Incremental feature selection: the sweep, and its result."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from genesift.device import DeviceChoice
from genesift.errors import InputError, listing
from genesift.host import entry_point
from genesift.library.described import describe, table_files
from genesift.library.predicting import Predicting
from genesift.library.result import Origin
from genesift.models.fitted import Fitted
from genesift.notices import collecting
from genesift.options.sweep import Compute
from genesift.progress import Progress, silent, tracking
from genesift.results.scores import write_scores
from genesift.sweep.candidate_genes import CandidateGenes, candidate_genes
from genesift.sweep.candidates import candidates_of
from genesift.sweep.conclusion import conclude
from genesift.sweep.outcome import Sweep
from genesift.sweep.stages import stage_weights
from genesift.sweep.study import Study, prepare


@dataclass(frozen=True, eq=False, repr=False)
class SweepResult(Sweep, Predicting):
    """What `ifs` returns. Sizes and rankings leave out the features of `always`.

    Attributes
    ----------
    winner : str
        The best model's name.
    features : Index
        Its features: those of `always`, then the `best_size` best.
    estimate : float
    interval : (float, float)
        Its metric and 95% interval, corrected for choosing the ranker, the model and the size.
    models : dict of str to ModelSweep
        Each model's sizes, estimate and out-of-fold `scores`, (n_sizes, n_predictions, n_classes).
    curve : DataFrame
        Every metric, for each model, ranker and size.
    ranking : DataFrame
        The winner's ranking, from all rows; `rankings` has each ranker's.
    rows : ndarray of shape (n_predictions,)
        The row behind each out-of-fold prediction; `folds` has the folds.
    covariates : Covariates or None
        The features of `always` by themselves, and the gain over them.
    baselines : dict
        The metrics of guessing, and of any other baseline.
    """

    study = "sweep"

    origin: Origin
    terms: pd.DataFrame
    """By feature, any `name` and `category`."""
    row_ids: pd.Index
    candidates: CandidateGenes | None = None
    """For genes that were encoded with a list of positives."""

    @property
    def tested(self) -> pd.Index:
        """All features that the sweep could choose from."""
        return self.terms.index

    @property
    def fitted(self) -> dict[str, Fitted]:
        return {name: self.models[name].fitted for name in (self.winner, *self.models)}

    def _saved_models(self) -> Iterable[str]:
        return self.models

    def _findings(self) -> dict[str, Any]:
        chosen = ("ranker", "best_size", "compact_size", "standard_error", "estimate", "interval")
        return {
            "winner": {
                "model": self.winner,
                "ranker": self.best.ranker,
                "best_size": self.best_size,
                "estimate": self.estimate,
                "interval": self.interval,
            },
            "models": {
                name: {
                    **model.metrics,
                    **{key: getattr(model, key) for key in chosen},
                    "saved": model.fitted.is_storable,
                }
                for name, model in self.models.items()
            },
            "covariates": self.covariates and self.covariates.summary(),
            "baselines": self.baselines,
            "families": self.families,
            **({"candidates": self.candidates.summary} if self.candidates else {}),
            "stability_top": self.stability_top,
            "device": self.devices,
            "seconds": self.seconds,
        }

    def _write(self, folder: Path) -> None:
        from genesift.io.tables.writing import write_table

        if odd := [name for name in self.models if not name or set(name) & set("/\\\0")]:
            raise InputError(f"model {listing(odd)} cannot name a file; give it a plain name")
        write_table(self.curve, folder / "curve.tsv")
        write_table(self.ranking.join(self.terms, on="feature"), folder / "ranking.tsv")
        if len(self.rankings) > 1:
            every = pd.concat(self.rankings, names=["ranker"]).reset_index("ranker")
            write_table(every.join(self.terms, on="feature"), folder / "rankings.tsv")
        if self.candidates:
            write_table(self.candidates.table, folder / "candidates.tsv")
        if "tree" in self.models and self.models["tree"].fitted.is_storable:
            write_table(self.rules(), folder / "rules.tsv")

        arrays: dict[str, np.ndarray] = {}
        for name, model in self.models.items():
            if model.fitted.is_storable:
                model.fitted.save(folder / "models" / f"{name}.h5")
            sizes, best = model.curve["size"].to_numpy(), model.best_scores
            arrays |= {f"{name}/sizes": sizes, f"{name}/scores": model.scores, f"{name}/best": best}
        write_scores(folder, arrays, self.folds, self.labels, self.row_ids)


@entry_point
def ifs(
    X: Any,
    y: Any = None,
    models: Any = "forest",
    *,
    device: DeviceChoice = "auto",
    workers: int | None = None,
    client: Any = None,
    checkpoints: str | Path | None = None,
    threads: int | None = None,
    progress: Progress | None = silent,
    **options: Any,
) -> SweepResult:
    """Rank features, and cross-validate models on ever longer prefixes of the ranking.

    Parameters
    ----------
    X : Dataset, AnnData, data frame, array or sparse matrix of shape (n_rows, n_features)
        On the host or the GPU. NaN is a gap.
    y : array-like of shape (n_rows,) or str, optional
        Each row's class.
    models : str, Model or scikit-learn classifier, or a list or dictionary of them
    device : {"auto", "cpu", "gpu"}
    threads : int, optional
        The most cores to use.
    workers : int, optional
        Starts a local dask cluster.
    client : dask client or address, optional
        Uses your cluster.
    checkpoints : path, optional
        A folder where finished work is kept, so that it is never done twice.
    progress : callable, optional
        Called with a stage's name, the work done and the total work. The stage "overall" gives
        the whole job's fraction. Whatever it raises cancels the job.
    **options
        The fields of `Search` (`protocol`, `metric`, `folds`, `step`, `sizes`, `always`, `seed` and
        others), where `folds` may also be a scikit-learn splitter or pairs of training and test
        rows, and these:

        - `rankers`: a name, a `Ranker` or an estimator with importances, or a list or dictionary
          of them. Each ranks again in every fold. The default is mRMR.
        - `ranking`: one such ranker; or features in order, which needs `protocol="paper"` or
          `independent_ranking=True`.
        - `names`: the features' names, for a matrix that has none.
        - `groups`: per row, or a column's name; rows of one group stay on one side of every
          fold. By default they are found in the data, and "none" turns that off.
        - `scale`, `keep`: what the values are, and which further columns are features.
        - `degree`, `clusters`: per gene, for the degree-only baseline and the check on families.

    Returns
    -------
    SweepResult
    """
    compute = Compute(device=device, threads=threads, workers=workers, client=client)
    with collecting() as notices:
        study = prepare(X, y, models, **options)
        folder = None if checkpoints is None else Path(checkpoints).expanduser()
        return run_sweep(study, compute, folder, progress).noting(notices)


def run_sweep(
    study: Study, compute: Compute, checkpoints: Path | None, progress: Progress | None
) -> SweepResult:
    """Try every ranker, model and size of a checked study, and fit each model at its best."""
    data = study.data
    with tracking(progress, stage_weights(study)) as report:
        origin = Origin.of(table_files(data), [], **describe(study))
        with candidates_of(study, compute, checkpoints, report) as candidates:
            found = conclude(candidates, candidates.curves())
        genes = candidate_genes(data, found)
    terms = data.features.filter(["name", "category"])
    return SweepResult(
        **vars(found), origin=origin, terms=terms, row_ids=data.samples.index, candidates=genes
    )
