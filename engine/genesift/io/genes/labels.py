"""Tables with one row for each gene: which columns name the genes, and files of labels."""

import re
from pathlib import Path

import pandas as pd

from genesift.errors import InputError
from genesift.io.names import ID_NAME
from genesift.io.streams import blaming
from genesift.io.tables.columns import LABEL_NAMES, as_classes, require_one_spelling
from genesift.io.tables.frames import read_frame, require_column
from genesift.options.reading import Layout

_GENE_COLUMNS = (
    r"ensembl|ensg",
    r"entrez|uniprot|^protein$|(^|[ _.]|gene)id$",
    r"^#?genes?$|symbol|name$",
)


def gene_columns(frame: pd.DataFrame) -> list[str]:
    """The columns that may name genes, stable ids before symbols, and last the first column."""
    names = [name for kind in _GENE_COLUMNS for name in frame if re.search(kind, name.lower())]
    return list(dict.fromkeys([*names, *frame.columns[:1]]))


def counts_rows(column: pd.Series) -> bool:
    """R and pandas write row numbers before the genes unless they are told not to."""
    numbers = pd.to_numeric(column[:20], errors="coerce")
    return len(numbers) > 0 and numbers.iloc[0] in (0, 1) and bool((numbers.diff()[1:] == 1).all())


def may_be_values(column: pd.Series) -> bool:
    """Numbers could be Entrez ids or a sample's values, and only the column's name can tell."""
    name = str(column.name)
    is_named = ID_NAME.fullmatch(name) or re.search("(?i)gene|entrez|probe", name)
    return column.dtype.kind in "iuf" and not is_named


def likeliest_gene_column(frame: pd.DataFrame) -> str:
    """The first of `gene_columns` in a table of expression, unless that may be a sample."""
    name = gene_columns(frame)[0]
    if may_be_values(frame[name]):
        raise InputError(
            f"no column names the genes, unless the numbers in {name!r} do; "
            "choose one with --id-column"
        )
    return name


def read_labels(path: Path, column: str | None, layout: Layout) -> tuple[pd.DataFrame, pd.Series]:
    """The id columns and the labels of the genes that have a label."""
    names = LABEL_NAMES if column is None else [column]
    frame = read_frame(path, layout, labels=names)
    label = require_column(frame, *names, path=path)
    with blaming(path):
        labels = as_classes(as_classes(frame.pop(label)).dropna())
        if frame.columns.empty or labels.empty:
            raise InputError("needs a column of genes and a column of labels, both filled in")
        if (is_broken := labels.astype(str).str.fullmatch(r"(?i)[-+]?inf|#.*[!?]")).any():
            raise InputError(f"column {label!r} holds {labels[is_broken].iloc[0]}, not a class")
        require_one_spelling(labels)
    chosen = layout.id_column and require_column(frame, layout.id_column, path=path)
    return frame.loc[labels.index, [chosen] if chosen else gene_columns(frame)], labels
