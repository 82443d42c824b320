"""Labelling genes as widely or rarely expressed."""

from os import PathLike
from pathlib import Path
from typing import Any

import pandas as pd

from genesift.arrays import from_device
from genesift.data.dataset import Dataset
from genesift.errors import InputError
from genesift.features.labels import RARELY, WIDELY, atlas_labels, breadth_labels
from genesift.host import entry_point
from genesift.io.expression.tissues import atlas_column, by_gene, expression_values
from genesift.io.streams import blaming
from genesift.io.tables.frames import read_frame
from genesift.notices import Notices
from genesift.options.genes import Breadth
from genesift.options.reading import with_layout
from genesift.progress import Progress

log = Notices(__name__)


@entry_point
def label(
    expression: Any, *, threads: int | None = None, progress: Progress | None = None, **options: Any
) -> pd.Series:
    """Label genes as widely (1) or rarely (0) expressed.

    Parameters
    ----------
    expression : data frame, Dataset or path
        Genes × samples, long or wide, with the genes in the index or in a column. Or the Human
        Protein Atlas's summary, whose own categories are taken.
    threads : int, optional
        The most cores to use.
    progress : callable, optional
        As for `ifs`.
    **options
        The command's options, with underscores: `threshold`, `categories`, `value`, and those of
        the layout, such as `id_column`.

    Returns
    -------
    Series
        By gene: 1 above the threshold in every sample, 0 below it in every one. Genes in between
        are left out.
    """
    breadth = with_layout(Breadth, options)
    is_file = isinstance(expression, str | PathLike)
    source = Path(expression).expanduser() if is_file else Path("expression")
    with blaming(source):
        frame = read_frame(source, breadth.layout) if is_file else _as_table(expression)
        frame = by_gene(frame, source, breadth.layout.id_column)
        labels = _labels(frame, source, breadth)
        if labels.empty:
            raise InputError("no gene is widely or rarely expressed; check --threshold")
    log.info(
        f"{source}: {(labels == WIDELY).sum():,} widely and {(labels == RARELY).sum():,} rarely "
        f"expressed genes, of {frame.index.nunique():,}"
    )
    if labels.nunique() == 1:
        log.warning("the labels hold one class, but `encode` needs two; check --threshold")
    return labels


def _as_table(expression: Any) -> pd.DataFrame:
    frame = expression.frame() if isinstance(expression, Dataset) else from_device(expression)
    if not isinstance(frame, pd.DataFrame):
        raise InputError(f"expected a data frame or a path, not {type(expression).__name__}")
    frame = frame.rename(columns=str)
    if frame.index.name is None and frame.index.dtype.kind == "i":  # mere row numbers
        return frame.reset_index(drop=True)
    return frame.reset_index(names="gene_id", allow_duplicates=True)


def _labels(frame: pd.DataFrame, source: Path, breadth: Breadth) -> pd.Series:
    threshold = breadth.threshold
    if (column := atlas_column(frame, breadth.categories)) is not None and breadth.value is None:
        if threshold is not None:
            raise InputError("holds the atlas's own categories, so --threshold does not apply")
        return atlas_labels(frame[column])
    if breadth.categories == "cancer":
        raise InputError("has no column 'RNA cancer distribution' or 'RNA cancer category'")
    values = expression_values(frame, source, breadth.value)
    return breadth_labels(values, threshold=1 if threshold is None else threshold)
