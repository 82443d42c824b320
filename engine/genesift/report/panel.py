"""What the page of a panel shows."""

from pathlib import Path

import pandas as pd

from genesift.io.arrays import read_arrays
from genesift.io.streams import require_file
from genesift.report import charts, curves, panel_figures
from genesift.report.folder import class_names, read_predictions, read_tsv
from genesift.report.publish import Page
from genesift.results.schema import Summary


def panel_page(folder: Path, summary: Summary) -> Page:
    """The page of a folder that `panel` wrote."""
    model, names = summary["panel"]["model"], class_names(summary)
    table = pd.DataFrame(summary["panel"]["table"])
    curve = read_tsv(folder / "curve.tsv")
    require_file(folder / "profiles.h5")
    profiles, _ = read_arrays(folder / "profiles.h5", "profiles")
    predictions = read_predictions(folder, summary, summary["settings"]["positive"])
    confusion, marked = predictions.confusion(model), pd.Index(names).get_indexer(table["class"])
    figures = {
        "panel": panel_figures.by_class(profiles, table, marked, predictions.classes),
        "roc": curves.roc_curves(predictions, summary["models"]),
        "confusion": charts.confusion_matrix(confusion, predictions.classes, model),
    }
    if curve["size"].nunique() > 1:
        figures["ifs"] = panel_figures.sizes(curve, summary)
    content = {
        "summary": summary,
        "names": names,
        "table": table,
        "pairs": list(curve.groupby(["ranker", "model"], sort=False).groups),
        "dots": panel_figures.is_mostly_zero(profiles),
        "n_drawn": min(len(table), panel_figures.MOST_FEATURES),
        "confusions": {model: confusion},
    }
    return Page("panel.html", content, figures)
