"""Genes × samples matrices: plain tables, featureCounts, HTSeq and STAR output, and GEO's."""

import re
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from genesift.errors import InputError, listing
from genesift.io.expression.geo import is_series_matrix, read_series_table
from genesift.io.genes.labels import likeliest_gene_column, may_be_values
from genesift.io.streams import blaming, unpacked
from genesift.io.tables.columns import holds_numbers
from genesift.io.tables.frames import ID_NAME, read_frame, report_dates, require_column
from genesift.options.reading import AUTOMATIC, Layout
from genesift_kernels.threads import thread_pool

SUMMARY_ROW = re.compile(
    r"_{0,2}(?:no_feature|ambiguous|too_low_aQual|not_aligned|alignment_not_unique)"
    r"|N_(?:unmapped|multimapping|noFeature|ambiguous)"
)
"""Rows in which HTSeq and STAR count the reads that belong to no gene."""

_GENE_DETAILS = re.compile(r"(?i)chr|chrom|chromosome|start|end|strand|(?:gene[ _.]?)?length")
_TOOL_COMMENTS = (b"# Program:featureCounts", b"# gene-model:")
_FILE_ENDINGS = re.compile(
    r"(?i)(?:[._-]?Aligned|[._](?:gz|bz2|txt|tsv|csv|tab|bam|sam|cram|out|sorted(?:ByCoord)?"
    r"|(?:htseq[-_]?|feature)?counts?|htseq))+$"
)


def short_name(file: str) -> str:
    """A sample's name from the path of its alignments or counts."""
    return _FILE_ENDINGS.sub("", re.split(r"[/\\]", file)[-1])


def read_counts(path: Path, layout: Layout = AUTOMATIC) -> pd.DataFrame:
    """Genes × samples, with every row of the file. A lone unnamed sample takes the file's name."""
    frame = read_series_table(path) if is_series_matrix(path) else _read_table(path, layout)
    with blaming(path):
        ids = frame.pop(_gene_column(frame, path, layout))
        genes = ids.astype(str).mask(ids.isna(), "")
        report_dates(genes, path)
        frame.index = pd.Index(genes, name="gene")
        if "unstranded" in frame:
            frame = frame[["unstranded"]].set_axis([short_name(path.name)], axis=1)
        samples = [name for name in frame if _is_sample(frame[name])]
        if not samples:
            raise InputError(f"has no column of numbers among [{listing(frame.columns)}]")
    return frame[samples].astype(np.float64)


def _read_table(path: Path, layout: Layout) -> pd.DataFrame:
    # Genes are always in the rows, so saying that they are must not turn the table.
    layout = replace(layout, features_in_rows=False)
    with unpacked(path) as stream:
        first_line = stream.read(2**16).partition(b"\n")[0].rstrip()
    if first_line.startswith(_TOOL_COMMENTS):
        return read_frame(path, replace(layout, separator="\t", skip_rows=1))
    first, *others = first_line.decode("utf-8-sig", errors="replace").split("\t")
    if first and others and others[-1].isdigit() and not ID_NAME.fullmatch(first):
        frame = read_frame(path, replace(layout, separator="\t", skip_rows=0), header=False)
        if frame.select_dtypes("number").shape[1] == 1 and frame.dtypes.iloc[-1].kind in "if":
            return frame.iloc[:, [0, -1]].set_axis(["gene", short_name(path.name)], axis=1)
        if SUMMARY_ROW.fullmatch(str(frame.iat[-1, 0])):
            raise InputError(
                f"{path}: its columns have no names, and samples are never matched by position; "
                "add a header line, or run htseq-count with --with-header"
            )
    return read_frame(path, layout)


def _gene_column(frame: pd.DataFrame, path: Path, layout: Layout) -> str:
    if layout.id_column is not None:
        return require_column(frame, layout.id_column, path=path)
    first = frame.iloc[:, 0]
    # R and pandas write row numbers before the genes unless they are told not to.
    numbers = pd.to_numeric(first[:20], errors="coerce")
    has_second = frame.shape[1] > 1 and frame.dtypes.iloc[1].kind == "O"
    if has_second and (np.diff(numbers) == 1).all() and numbers.iloc[0] in (0, 1):
        return frame.columns[1]
    return likeliest_gene_column(frame) if may_be_values(first) else frame.columns[0]


def _is_sample(column: pd.Series) -> bool:
    name = str(column.name)
    if _GENE_DETAILS.fullmatch(name) or ID_NAME.fullmatch(name):
        return False
    return column.dtype.kind in "iuf" or holds_numbers(column)


def read_count_files(files: Mapping[str, Path], layout: Layout = AUTOMATIC) -> pd.DataFrame:
    """One column, under its key, from each of several files that list the same genes."""
    first = next(iter(files.values()))
    genes = read_counts(first, layout).index

    def column(path: Path) -> np.ndarray:
        counts = read_counts(path, layout)
        if counts.shape[1] > 1:
            raise InputError(f"{path}: holds {counts.shape[1]} samples, but one is expected")
        if not counts.index.equals(genes):
            differing = counts.index.symmetric_difference(genes)
            if len(differing) or genes.has_duplicates or counts.index.has_duplicates:
                raise InputError(
                    f"{path}: lists other genes than {first.name} ({listing(differing)}); "
                    "all files must be whole, and counted against one annotation"
                )
            counts = counts.reindex(genes)
        return counts.to_numpy(np.float64)[:, 0]

    with thread_pool() as pool:
        values = np.array(list(pool.map(column, files.values())))
    return pd.DataFrame(values.T, genes, list(files), copy=False)
