"""One module for each benchmark. Its `cases(options)` gives functions that yield measurements."""

NAMES = (
    "reading",
    "scores",
    "encoding",
    "ranking",
    "rankers",
    "panels",
    "large_table",
    "forest",
    "classifiers",
    "networks",
    "sweeps",
    "honesty",
    "estimate",
    "groups",
    "scale_out",
    "fold_changes",
    "expression_networks",
    "expression_studies",
    "candidates",
    "studies",
)
