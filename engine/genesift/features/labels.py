"""Classes of genes: widely or rarely expressed, and matched to the genes of a network."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from genesift.errors import InputError, listing
from genesift.features.memberships import in_brackets
from genesift.io.genes.identifiers import Identifiers, count_losses
from genesift.notices import Notices

log = Notices(__name__)

WIDELY, RARELY = 1, 0
_ATLAS_CLASSES = {
    "expressed in all": WIDELY,
    "detected in all": WIDELY,
    "not detected": RARELY,
}


def breadth_labels(expression: pd.DataFrame, *, threshold: float = 1) -> pd.Series:
    """1 for genes above `threshold` in every sample, 0 for genes below it in every sample.

    `expression` is indexed by gene, and a gene may have many rows, many columns or both.
    Missing cells are ignored, and the genes in between are left out.
    """
    is_widely = expression.min(axis=1).groupby(level=0, sort=False).min() > threshold
    is_rarely = expression.max(axis=1).groupby(level=0, sort=False).max() < threshold
    return is_widely[is_widely | is_rarely].astype(np.int64).rename("label")


def atlas_labels(categories: pd.Series) -> pd.Series:
    """The same two classes from the Human Protein Atlas's categories, old or new."""
    labels = categories.astype(str).str.lower().map(_ATLAS_CLASSES)
    return labels.dropna().astype(np.int64).rename("label")


def match_labels(
    ids: pd.DataFrame, labels: pd.Series, identifiers: Identifiers, path: Path
) -> tuple[pd.Series, dict[str, Any]]:
    """Each gene's label (missing for most), and for each class how many ids were lost and why."""
    joined_by, positions = identifiers.join(ids, path)
    rows = pd.DataFrame({"gene": positions, "label": labels.to_numpy()})
    is_found = positions >= 0
    is_conflicting = is_found & (rows.groupby("gene")["label"].transform("nunique") > 1)
    is_repeated = is_found & ~is_conflicting & rows.duplicated("gene")
    is_kept = is_found & ~is_conflicting & ~is_repeated

    classes = {}
    for name, members in rows.groupby("label").indices.items():
        lost = count_losses(positions[members]) | {
            "conflicting labels": int(is_conflicting[members].sum()),
            "same gene again": int(is_repeated[members].sum()),
        }
        kept = int(is_kept[members].sum())
        classes[str(name)] = {"listed": len(members), "kept": kept, "lost": lost}
        log.info(f"class {name}: kept {kept:,} of {len(members):,} genes{in_brackets(lost)}")
    if len(left := rows["label"][is_kept].unique()) < 2:
        raise InputError(
            f"{path}: the genes that match the network hold only one class, [{listing(left)}]; "
            "two are needed"
        )
    matched = rows[is_kept].set_index("gene")["label"].convert_dtypes()
    matched = matched.reindex(range(len(identifiers.genes))).set_axis(identifiers.genes)
    return matched, {"file": path.name, "joined_by": joined_by, "classes": classes}


def match_positives(
    ids: pd.DataFrame, identifiers: Identifiers, path: Path
) -> tuple[np.ndarray, dict[str, Any]]:
    """1 for each gene that `ids` names and 0 for the rest; and how many ids were lost, and why."""
    joined_by, positions = identifiers.join(ids, path)
    labels = np.isin(np.arange(len(identifiers.genes)), positions).astype(np.int64)
    kept = int(labels.sum())
    lost = count_losses(positions) | {"same gene again": int((positions >= 0).sum()) - kept}
    log.info(f"{path.name}: kept {kept:,} of {len(ids):,} positive genes{in_brackets(lost)}")
    if kept < 2 or kept == len(labels):
        raise InputError(
            f"{path}: names {kept:,} of the network's {len(labels):,} genes, but finding "
            "candidates needs at least two that are listed, and some that are not"
        )
    counts = {"listed": len(ids), "kept": kept, "lost": lost}
    return labels, {"file": path.name, "joined_by": joined_by, **counts}
