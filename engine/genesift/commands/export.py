"""A finished sweep as the files of a results folder."""

from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from genesift.io.tables.frames import write_tsv
from genesift.results.scores import write_scores
from genesift.sweep.outcome import Sweep
from genesift.sweep.study import Study


def describe(study: Study) -> dict[str, Any]:
    """The part of a summary that is known before the work."""
    search, classes = study.search, study.labels.classes
    rankers = {
        name: {} if isinstance(ranker, np.ndarray) else vars(ranker)
        for name, ranker in study.rankers.items()
    }
    first = next(iter(rankers))
    return {
        "identity": study.identity,
        "data": study.data.account(),
        "settings": {
            **asdict(search),
            "balance": search.correction,
            "positive": None if study.positive is None else str(classes[study.positive]),
            "folds": len(study.problem.folds) // search.repeats,
            "ranking": {"method": first, **rankers[first]},
            "rankers": rankers,
            "models": {name: asdict(model) for name, model in study.models.items()},
        },
    }


def summarize(sweep: Sweep) -> dict[str, Any]:
    """The part of a summary that the sweep found."""
    chosen = ("ranker", "best_size", "compact_size", "standard_error", "estimate", "interval")
    return {
        "winner": {
            "model": sweep.winner,
            "ranker": sweep.best.ranker,
            "best_size": sweep.best_size,
            "estimate": sweep.estimate,
            "interval": sweep.interval,
        },
        "models": {
            name: {**model.metrics, **{key: getattr(model, key) for key in chosen}}
            for name, model in sweep.models.items()
        },
        "baselines": sweep.baselines,
        "families": sweep.families,
        "stability_top": sweep.stability_top,
        "device": sweep.devices,
        "seconds": sweep.seconds,
    }


def write_files(sweep: Sweep, features: pd.DataFrame, row_ids: pd.Index, folder: Path) -> None:
    """Everything but the summary. `features` adds the names and categories of terms."""
    write_tsv(sweep.curve, folder / "curve.tsv")
    about = features.filter(["name", "category"])
    write_tsv(sweep.ranking.join(about, on="feature"), folder / "ranking.tsv")
    if len(sweep.rankings) > 1:
        every = pd.concat(sweep.rankings, names=["ranker"]).reset_index("ranker")
        write_tsv(every.join(about, on="feature"), folder / "rankings.tsv")
    if "tree" in sweep.models:
        write_tsv(sweep.rules(), folder / "rules.tsv")

    arrays: dict[str, np.ndarray] = {}
    for name, model in sweep.models.items():
        model.fitted.save(folder / "models" / f"{name}.h5")
        sizes, best = model.curve["size"].to_numpy(), model.best_scores
        arrays |= {f"{name}/sizes": sizes, f"{name}/scores": model.scores, f"{name}/best": best}
    write_scores(folder, arrays, sweep.folds, sweep.labels, row_ids)
