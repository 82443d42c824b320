"""From an expression table to a file of widely and rarely expressed genes."""

from pathlib import Path

from genesift.io.tables.writing import write_table
from genesift.library.labels import label
from genesift.options.genes import BreadthFile


def label_genes(breadth: BreadthFile, out: Path) -> None:
    """Write the `gene` and `label` columns of `genesift.label`."""
    write_table(label(**vars(breadth)).reset_index(), out)
