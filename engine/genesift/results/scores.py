"""A results folder's `scores.h5`."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np
import pandas as pd

from genesift.arrays import Labels
from genesift.evaluation.folds import Fold, fold_numbers, tested_rows
from genesift.io.arrays import write_arrays


def write_scores(
    folder: Path, scores: Mapping[str, np.ndarray], folds: list[Fold], labels: Labels, ids: pd.Index
) -> None:
    """Held-out scores, beside the row, the fold and the true class of each prediction."""
    rows = tested_rows(folds)
    arrays = {"row": rows, "fold": fold_numbers(folds), "truth": labels.codes[rows], **scores}
    details = {"classes": list(map(str, labels.classes)), "row_ids": list(map(str, ids))}
    write_arrays(folder / "scores.h5", "scores", arrays, details)
