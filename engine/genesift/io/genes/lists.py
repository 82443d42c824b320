"""Lists of genes: plain ones, `.rnk` files, rankings and tables of results."""

from collections.abc import Container
from pathlib import Path

import pandas as pd

from genesift.io.genes.headers import is_header
from genesift.io.genes.labels import counts_rows
from genesift.io.names import trimmed
from genesift.io.tables.cells import tidy_column
from genesift.io.tables.frames import read_frame
from genesift.io.tables.head import Head
from genesift.options.reading import AUTOMATIC, Layout


def read_gene_list(
    path: Path, *, known: Container[str] = (), layout: Layout = AUTOMATIC
) -> pd.DataFrame:
    """Read a table with a row for each gene, with or without a header.

    Parameters
    ----------
    path : Path
        One gene to a line or all on one, a `.rnk` file, or any table.
    known : container of str
        Ids that show a first row to be a gene.
    layout : Layout
        How the file is laid out.

    Returns
    -------
    DataFrame
        Every column. A lone one, or the first of a file without a header, is the text `gene`.
    """
    has_header = True

    def header(head: Head) -> bool:
        nonlocal has_header
        ids = trimmed(row[0] for row in head.rows[1:] if row).unique()
        has_header = is_header(head, head.top[:1], ids, known)
        return has_header

    frame = read_frame(path, layout, header=header)
    if not has_header:
        if len(frame) == 1 and frame.select_dtypes("number").columns.empty:
            frame = pd.DataFrame({"gene": frame.iloc[0].tolist()})
    elif frame.columns[0] == "id" and frame.shape[1] > 1 and frame.dtypes.iloc[1] == "str":
        frame = frame.iloc[:, 1:] if counts_rows(frame["id"]) else frame
    if frame.shape[1] == 1 or not has_header:
        frame = frame.rename(columns={frame.columns[0]: "gene"})
        frame["gene"] = tidy_column(frame["gene"], is_id=True)
    return frame
