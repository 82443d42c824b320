"""From an expression table to a file of widely and rarely expressed genes."""

from pathlib import Path

import pandas as pd

from genesift.errors import InputError
from genesift.features.labels import RARELY, WIDELY, atlas_labels, breadth_labels
from genesift.io.expression.tissues import atlas_column, by_gene, expression_values
from genesift.io.files import require_distinct
from genesift.io.streams import blaming
from genesift.io.tables.frames import read_frame
from genesift.io.tables.writing import require_table_name, write_table
from genesift.notices import Notices
from genesift.options.genes import Breadth

log = Notices(__name__)


def label_genes(breadth: Breadth, out: Path) -> pd.Series:
    """Write `gene` and `label`: 1 above the threshold everywhere, 0 below it everywhere."""
    path, layout, threshold = breadth.expression, breadth.layout, breadth.threshold
    categories, value = breadth.categories, breadth.value
    require_table_name(out)
    require_distinct(out, [path])
    with blaming(path):
        frame = by_gene(read_frame(path, layout), path, layout.id_column)
        if (column := atlas_column(frame, categories)) is not None and value is None:
            if threshold is not None:
                raise InputError("holds the atlas's own categories, so --threshold does not apply")
            labels = atlas_labels(frame[column])
        elif categories == "cancer":
            raise InputError("has no column 'RNA cancer distribution' or 'RNA cancer category'")
        else:
            values = expression_values(frame, path, value)
            labels = breadth_labels(values, threshold=1 if threshold is None else threshold)
        if labels.empty:
            raise InputError("no gene is widely or rarely expressed; check --threshold")
    write_table(labels.reset_index(), out)
    log.info(
        f"{out}: {(labels == WIDELY).sum():,} widely and {(labels == RARELY).sum():,} rarely "
        f"expressed genes, of {frame.index.nunique():,}"
    )
    if labels.nunique() == 1:
        log.warning("%s: holds one class, but `encode` needs two; check --threshold", out)
    return labels
