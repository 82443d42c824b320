"""`genesift rank` on a sparse .h5ad table that would take 16 GB as a dense array."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

import anndata
import h5py
import numpy as np
import pandas as pd
from scipy import sparse

from bench.harness import Case, Measurement, Options, Verdict, Work, measure_command, require

DENSITY = 0.05
PLANTED = 50
BLOCK_ROWS = 5_000


def cases(options: Options) -> list[Case]:
    heights = (2_000,) if options.quick else (20_000, 200_000)
    return [partial(_rank, rows) for rows in heights]


def _rank(rows: int, options: Options) -> Iterator[Measurement]:
    columns, top = (1_000, 50) if options.quick else (20_000, 500)
    table, out = options.scratch / "large.h5ad", options.scratch / "large.tsv"
    _write_table(table, rows, columns)

    def check() -> Verdict:
        first = pd.read_csv(out, sep="\t")["feature"][:PLANTED]
        claim = require((first < PLANTED).mean() > 0.9, "the planted columns rank first")
        return Verdict(claim, [Work(2 * table.stat().st_size)])

    case = f"rank, top {top} of {rows:,} × {columns:,}, {DENSITY:.0%} non-zero"
    arguments = ["rank", table, "--top", top, "--device", options.device]
    yield measure_command(case, arguments, out, check)
    table.unlink()


def _write_table(path: Path, rows: int, columns: int) -> None:
    """Written a block at a time. The first columns hold larger values in one of the classes."""
    rng = np.random.default_rng(0)
    y = rng.integers(2, size=rows)
    anndata.AnnData(
        obs=pd.DataFrame({"label": y}, index=_names(rows)), var=pd.DataFrame(index=_names(columns))
    ).write_h5ad(path)
    run_length = round(1 / DENSITY)
    starts = np.arange(0, columns, run_length, dtype=np.int32)
    with h5py.File(path, "r+") as file:
        for first in range(0, rows, BLOCK_ROWS):
            labels = y[first : first + BLOCK_ROWS, None]
            # One non-zero in each run of columns.
            indices = starts + rng.integers(run_length, size=(len(labels), len(starts)), dtype="i4")
            values = rng.standard_exponential(indices.shape, np.float32)
            values[(indices < PLANTED) & (labels == 0)] /= 20
            indptr = np.arange(len(labels) + 1, dtype=np.int32) * len(starts)
            block = sparse.csr_array(
                (values.ravel(), indices.ravel(), indptr), (len(labels), columns)
            )
            if first == 0:
                anndata.io.write_elem(file, "X", block)
            else:
                anndata.io.sparse_dataset(file["X"]).append(block)


def _names(count: int) -> pd.Index:
    return pd.Index(map(str, range(count)), dtype=object)
