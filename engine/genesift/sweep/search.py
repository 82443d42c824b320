"""Incremental feature selection: the two-pass search over nested subsets."""

from pathlib import Path
from typing import Any

from genesift.device import DeviceChoice
from genesift.host import entry_point
from genesift.options.sweep import Compute
from genesift.progress import Progress, silent
from genesift.sweep.candidates import candidates_of
from genesift.sweep.conclusion import conclude
from genesift.sweep.outcome import Sweep
from genesift.sweep.study import Study, prepare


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
    progress: Progress = silent,
    **options: Any,
) -> Sweep:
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
        Called with a stage's name, the work done and the total work.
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
    Sweep
    """
    compute = Compute(device=device, threads=threads, workers=workers, client=client)
    study = prepare(X, y, models, **options)
    return search(study, compute, None if checkpoints is None else Path(checkpoints), progress)


def search(study: Study, compute: Compute, checkpoints: Path | None, progress: Progress) -> Sweep:
    """Try every ranker, model and size of a checked study, and fit each model at its best."""
    with candidates_of(study, compute, checkpoints, progress) as candidates:
        return conclude(candidates, candidates.curves())
