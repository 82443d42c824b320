"""The short table and the main figure of each study, from its summary alone."""

import pandas as pd

from genesift.results.schema import Summary

MAIN_FIGURES = {"panel": "panel", "validation": "roc", "degnet": "volcano"}
"""For the other studies it is the report's first."""


def overview(summary: Summary) -> pd.DataFrame:
    """A panel's features by rank; for any other study, each model's headline figures."""
    if summary["study"] == "panel":
        return pd.DataFrame(summary["panel"]["table"]).set_index("rank")
    entries = summary["models"]
    models = pd.DataFrame(entries.values(), pd.Index(entries, name="model"))
    if "interval" in models:
        models[["low", "high"]] = models["interval"].tolist()
    if summary["study"] == "validation":
        models["training"] = [entry["training"]["estimate"] for entry in entries.values()]
        return models[["correct", summary["metric"], "low", "high", "training"]]
    chosen = "best_size", "compact_size", "estimate", "low", "high"
    metrics = summary["settings"].get("metric", "acc"), "acc", "youden", "auc"
    return models.filter([*chosen, *dict.fromkeys(metrics)])
