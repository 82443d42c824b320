"""Reading a network of STRING 12's size, and tables."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from pyarrow import csv

from bench.harness import Case, Measurement, Options, Verdict, Work, best_time, measure, require
from bench.inputs.networks import gene_sets
from bench.inputs.string_files import string_files
from bench.inputs.tables import dense_table, load_table, table_file, table_names
from bench.work import matrix_bytes
from genesift import Dataset
from genesift import read as read_data
from genesift.arrays import Matrix
from genesift.io.genes.identifiers import read_aliases
from genesift.io.genes.networks import read_network


def cases(options: Options) -> list[Case]:
    shapes = [] if options.quick else [(300, 60_000), (200_000, 50)]
    return [
        _network,
        *(partial(_table, name) for name in table_names(options)),
        *(partial(_csv, *shape) for shape in shapes),
    ]


def _network(options: Options) -> Iterator[Measurement]:
    links, aliases, _ = string_files(options, "lowest cut-off")

    def bare() -> list:
        return [
            csv.read_csv(path, parse_options=csv.ParseOptions(delimiter=separator))
            for path, separator in ((links, " "), (aliases, "\t"))
        ]

    def read() -> tuple:
        return read_network(links, min_score=150, device=options.device), read_aliases(aliases)

    def check(found: tuple) -> Verdict:
        written = gene_sets(options, "lowest cut-off")[0]
        return Verdict(
            require((found[0].adjacency != written).nnz == 0, "the edges are those written"),
            [Work(sum(table.nbytes for table in bare()))],
            {"bare pyarrow.csv.read_csv": best_time(bare, repeats=4)},
            {"links": written.nnz, "aliases": len(found[1])},
            "our time includes building the adjacency matrix",
        )

    yield measure("a generated network and its aliases, gzipped", read, check)


def _table(name: str, options: Options) -> Iterator[Measurement]:
    table = load_table(options, name)
    yield _reading(str(table), table_file(options, table), table.X)


def _csv(rows: int, columns: int, options: Options) -> Iterator[Measurement]:
    X, y = dense_table(rows, columns, classes=2, seed=0)
    path = options.scratch / "shaped.csv"
    header = ",".join(["label", *(f"f{column}" for column in range(columns))])
    formats = ["%d", *["%.3f"] * columns]
    np.savetxt(path, np.column_stack([y, X]), formats, ",", header=header, comments="")
    yield _reading(f"{rows:,} × {columns:,}", path, X)


def _reading(case: str, path: Path, X: Matrix) -> Measurement:
    def check(found: Dataset) -> Verdict:
        peers = {}
        if ".csv" in path.suffixes:
            peers["pandas"] = best_time(partial(pd.read_csv, path, low_memory=False), repeats=2)
        elif path.suffix == ".parquet":
            peers["pandas"] = best_time(partial(pd.read_parquet, path))
        return Verdict(
            require(abs(found.values - X).max() < 1e-3, "the values are those written"),
            [Work(path.stat().st_size + matrix_bytes(found.values))],
            peers,
        )

    return measure(f"{case}, {''.join(path.suffixes)}", partial(read_data, path), check)
