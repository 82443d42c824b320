"""What the programs that count reads write: a table of one sample, or a folder of such tables."""

import re
from collections import Counter
from collections.abc import Collection, Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from genesift.errors import InputError, listing
from genesift.io.content import Describe, Source
from genesift.io.expression.matrices import read_matrix
from genesift.io.names import ID_NAME, SUMMARY_ROW, short_name
from genesift.io.streams import blaming
from genesift.io.tables.frames import RawTable, Reading, read_page, require_column, respelt
from genesift.io.tables.head import NUMBER, Head
from genesift.notices import Notices
from genesift.options.reading import AUTOMATIC, Layout
from genesift_kernels.threads import thread_pool

log = Notices(__name__)

_PROGRAMS = {
    "salmon": ("Name", "NumReads", "EffectiveLength"),
    "kallisto": ("target_id", "est_counts", "eff_length"),
    "RSEM's isoforms": ("transcript_id", "expected_count", "IsoPct"),
    "RSEM": ("gene_id", "expected_count", "effective_length"),
    "GDC's STAR": ("gene_id", "unstranded", "stranded_first"),
}
"""Each program's columns of ids and of counts, and one more that tells its table from others."""
_WIDEST = 20

_FILE_NAMES = (
    r"quant\.genes\.sf",
    r"quant\.sf|.+\.sf",
    r"abundance\.tsv",
    r".*\.genes\.results",
    r".*\.isoforms\.results",
    r".*ReadsPerGene\.out\.tab",
    r".*\.(txt|tsv|csv|tab|counts?|htseq)",
)
"""A folder's samples are the files of the first kind that it has, so genes before transcripts."""

_NAMED_BY_FOLDER = re.compile(r"|quant(\.genes)?\.sf|abundance|counts?")
_STRANDS = {"1": "unstranded", "2": "forward strand", "3": "reverse strand"}
_STRANDED_SHARE = 0.8


def has_header(head: Head, labels: Collection[str] = ()) -> bool:
    """HTSeq and STAR write none: a gene, maybe more of its names, and the counts of one sample."""
    first, others = "".join(head.top[:1]), list(filter(None, head.top[1:]))
    if SUMMARY_ROW.fullmatch(first):
        return False
    if ID_NAME.fullmatch(first) or " " in first or not (first and others and others[-1].isdigit()):
        return True
    if head.position(*map(str.lower, labels)) is not None:
        return True
    return any(NUMBER.fullmatch(cell) for row in head.rows for cell in row[1 : len(others)])


def read_counted(
    page: RawTable, path: Path, describe: Describe, id_column: str | None
) -> Source | None:
    """The counts in a program's table of one sample. None for any other table."""
    frame, ids = page.frame, "0"
    if page.has_header:
        programs = _PROGRAMS.items() if frame.shape[1] <= _WIDEST else ()
        found = ((name, respelt(frame, *columns)) for name, columns in programs)
        program, frame = next((pair for pair in found if pair[1] is not None), ("", frame))
        if not program:
            return None
        ids, counts, _ = _PROGRAMS[program]
    elif frame.shape[1] == 4 and frame.iat[0, 0] == "N_unmapped":
        counts = _star_column(frame)
        program = f"STAR, {_STRANDS[counts]}"
    else:
        program, counts = "HTSeq", frame.columns[-1]
    ids = require_column(frame, id_column, path=path) if id_column else ids
    notes = [n for n in frame.columns.drop(ids) if page.has_header and ID_NAME.fullmatch(n)]
    name = sample_name(path)
    kept = frame[[ids, *notes, counts]].set_axis(["", *notes, name], axis=1)
    source = read_matrix(replace(page, frame=kept), path, describe, id_column="", samples=[name])
    # Others write two columns without a header too, and not always counts.
    return replace(source, format=program, scale=None if program == "HTSeq" else "counts")


def _star_column(frame: pd.DataFrame) -> str:
    """STAR counts as if the library were unstranded, forward and reverse. The totals tell which."""
    in_genes = frame[~frame["0"].str.fullmatch(SUMMARY_ROW.pattern, na=True)]
    totals = in_genes[["2", "3"]].apply(pd.to_numeric, errors="coerce").sum()
    return totals.idxmax() if totals.max() > _STRANDED_SHARE * totals.sum() else "1"


def sample_name(path: Path) -> str:
    """The sample that a file holds: its own name, or its folder's if all samples share it."""
    name = short_name(path.name)
    return path.absolute().parent.name if _NAMED_BY_FOLDER.fullmatch(name) else name


def find_files(folder: Path, name: str | re.Pattern[str]) -> list[Path]:
    """The visible files at any depth whose names, compressed or not, are of this pattern."""
    pattern = re.compile(rf"(?i)(?:{getattr(name, 'pattern', name)})(\.(gz|bz2|xz|zst))?")
    found = (path for path in folder.rglob("[!.]*") if pattern.fullmatch(path.name))
    return sorted(path for path in found if path.is_file())


def read_folder(folder: Path, describe: Describe, layout: Layout, tables: set[Path]) -> Source:
    """A folder with a file for each sample. The files in `tables` are no samples."""
    kinds = (find_files(folder, name) for name in _FILE_NAMES)
    listed = ([path for path in kind if path.resolve() not in tables] for kind in kinds)
    if not (paths := next(filter(None, listed), None)):
        raise InputError(
            "holds no count files: those of salmon, kallisto, RSEM, STAR or 10x, "
            "or a .txt, .tsv, .csv, .tab or .counts file for each sample"
        )
    names = list(map(sample_name, paths))
    if repeated := [name for name, count in Counter(names).items() if count > 1]:
        raise InputError(f"holds several files for sample {listing(repeated)}")
    rows = describe(pd.Index(names, name="sample"))
    files = {name: path for name, path in zip(names, paths, strict=True) if name in rows.index}
    source = read_count_files(files, layout)
    log.info(f"{folder}: read {len(files):,} files ({source.format})")
    return replace(source, rows=rows)


def read_count_files(files: Mapping[str, Path], layout: Layout = AUTOMATIC) -> Source:
    """One sample, under its key, from each of several files that list the same genes."""
    first_path, *others = files.values()
    first = _read_sample(first_path, layout)
    genes, formats = first.features.index, {first.format}

    def counts(path: Path) -> np.ndarray:
        sample = _read_sample(path, layout)
        formats.add(sample.format)
        listed, values = sample.features.index, np.asarray(sample.values)[0]
        if listed.equals(genes):
            return values
        differing = listed.symmetric_difference(genes)
        if len(differing) or genes.has_duplicates or listed.has_duplicates:
            raise InputError(
                f"{path}: lists other genes than {first_path} ({listing(differing)}); "
                "all files must be whole, and counted against one annotation"
            )
        return values[listed.get_indexer(genes)]

    with thread_pool() as pool:
        values = np.vstack([np.asarray(first.values), *pool.map(counts, others)])
    rows = pd.DataFrame(index=pd.Index(files, name="sample"))
    return replace(
        first, values=values, rows=rows, files=dict(files), format="; ".join(sorted(formats))
    )


def _read_sample(path: Path, layout: Layout) -> Source:
    with blaming(path):
        page, describe = read_page(path, layout, Reading(has_header)), partial(pd.DataFrame, None)
        sample = read_counted(page, path, describe, layout.id_column)
        sample = sample or read_matrix(page, path, describe, id_column=layout.id_column)
        if len(sample.rows) > 1:
            raise InputError(f"holds {len(sample.rows)} samples, but one is expected")
    return sample
