"""The part of a summary that is known before the work."""

from pathlib import Path
from typing import Any

import numpy as np

from genesift.data.dataset import Dataset
from genesift.options.base import as_plain
from genesift.sweep.study import Study


def describe(study: Study) -> dict[str, Any]:
    """A checked study's `identity`, `data`, `settings` and `encoding`, as plain values."""
    search, classes, account = study.search, study.labels.classes, study.data.account()
    rankers: dict[str, Any] = {
        name: {} if isinstance(ranker, np.ndarray) else as_plain(ranker)
        for name, ranker in study.rankers.items()
    }
    first = next(iter(rankers))
    return {
        "identity": study.identity,
        "data": account,
        "settings": {
            **as_plain(search),
            "metric": "custom" if callable(search.metric) else search.metric,
            "balance": search.correction,
            "positive": None if study.positive is None else str(classes[study.positive]),
            "folds": len(study.problem.folds) // search.repeats,
            "ranking": {"method": first, **rankers[first]},
            "rankers": rankers,
            "models": {name: as_plain(model) for name, model in study.models.items()},
            "label": account["label"],
            "groups": account["grouped_by"],
        },
        "encoding": study.data.record or None,
    }


def table_files(data: Dataset, role: str = "table") -> dict[str, Path]:
    """The files behind `data` by role, with this `role` for the one that holds the values."""
    return {role if own == "data" else own: path for own, path in data.files.items()}
