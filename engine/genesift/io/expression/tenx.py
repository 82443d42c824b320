"""Cell Ranger's folder of three files: a sparse matrix, its features and its barcodes."""

import re
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import sparse

from genesift.errors import InputError, listing
from genesift.imports import importing
from genesift.io.content import Describe, Source
from genesift.io.expression.counts import find_files
from genesift.io.names import is_among, trimmed
from genesift.io.streams import parsing, unpacked
from genesift.io.tables.frames import read_frame
from genesift.notices import Notices
from genesift.options.reading import Layout

log = Notices(__name__)


def find_matrix(folder: Path) -> Path | None:
    """A folder's Matrix Market file. Of Cell Ranger's two, that of the cells is taken."""
    found = find_files(folder, r".*\.mtx")
    found = [path for path in found if "filtered" in str(path.relative_to(folder))] or found
    if len(found) > 1:
        raise InputError(f"holds {listing(found)}; pass one, or join them in an .h5ad file")
    return found[0] if found else None


def read_tenx(path: Path, describe: Describe, encoding: str) -> Source:
    """Read the matrix at `path`, with the two lists beside it, as cells × genes."""
    with importing():
        from scipy.io import mmread

    kinds = {"features": "(features|genes)", "barcodes": "barcodes"}
    files = {role: _companion(path, kind) for role, kind in kinds.items()}
    layout = Layout(encoding=encoding, skip_rows=0)
    genes, cells = (read_frame(file, layout, header=False, is_text=True) for file in files.values())
    with parsing(path, ValueError, OverflowError), unpacked(path) as stream:
        counts = mmread(stream, spmatrix=False)
    if counts.shape != (len(genes), len(cells)):
        raise InputError(
            f"has {counts.shape[0]:,} rows and {counts.shape[1]:,} columns, but "
            f"{len(genes):,} features and {len(cells):,} barcodes are listed beside it"
        )
    features = genes.iloc[:, 1:3].rename(columns={"1": "symbol", "2": "category"})
    features.index = trimmed(genes["0"]).rename("feature")
    values = sparse.csr_array(counts.T, dtype=np.float32)
    is_gene = np.asarray(features.get("category", "") == "Gene Expression")
    if is_gene.any() and not is_gene.all():
        log.info(f"{path}: left out {listing(features['category'][~is_gene].unique())}")
        features, values = features[is_gene], values[:, np.flatnonzero(is_gene)]
    names = pd.Index(trimmed(cells["0"]), name="sample")
    rows = describe(names)
    if len(rows) < len(names):
        values = values[np.flatnonzero(is_among(names, rows.index))]
    scale = "counts" if counts.dtype.kind in "iu" else None
    return Source(values, features, rows, {"data": path, **files}, "10x", scale=scale)


def _companion(matrix: Path, kind: str) -> Path:
    """GEO puts the sample's name before that of each file."""
    prefix = re.sub(r"(?i)(matrix)?\.mtx.*", "", matrix.name)
    pattern = re.compile(rf"(?i){re.escape(prefix)}[._]?{kind}\.(tsv|txt)(\.gz)?")
    found = sorted(path for path in matrix.parent.iterdir() if pattern.fullmatch(path.name))
    if not found:
        raise InputError(f"needs {prefix}features.tsv and {prefix}barcodes.tsv beside it")
    return found[0]
