"""Reading a network of STRING 12's size, encoding all of it, and reading tables."""

import gzip
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow import compute as pc
from pyarrow import csv

from bench.harness import Measurement, Options, first_and_warm, python_process, timed
from bench.inputs import LOWEST_CUTOFF, QUICK, Scale, dense_table, generated_sets
from genesift.io.identifiers import read_aliases
from genesift.io.networks import read_network
from genesift.io.tables import read_table

ALIASES_PER_GENE = 199


def run(options: Options) -> Iterator[Measurement]:
    scale = QUICK if options.quick else LOWEST_CUTOFF
    links, aliases, sets = _string_files(scale, options.scratch)

    def bare() -> int:
        tables = [
            csv.read_csv(path, parse_options=csv.ParseOptions(delimiter=separator))
            for path, separator in ((links, " "), (aliases, "\t"))
        ]
        return len(tables[0])

    def read() -> None:
        read_network(links, min_score=150, device=options.device)
        read_aliases(aliases)

    _, peer, n_rows = first_and_warm(bare, repeats=4)
    first, warm, _ = first_and_warm(read, repeats=4)
    yield Measurement(
        f"read {n_rows:,} links and {scale.genes * ALIASES_PER_GENE:,} aliases",
        warm,
        first,
        peers={"bare pyarrow.csv.read_csv": peer},
        note="generated, gzipped; our time includes building the adjacency matrix",
    )

    out = options.scratch / "lowest-cutoff.h5ad"
    files = ["--network", links, "--aliases", aliases, "--gmt", sets, "--out", out]
    seconds, peak = python_process(
        "-m", "genesift", "encode", *files, "--min-score", 150, "--device", options.device
    )
    figures = {"peak GB": peak, "file GB": out.stat().st_size / 1e9}
    out.unlink()
    yield Measurement(
        f"encode {scale.genes:,} genes × {scale.terms:,} terms at cut-off 150",
        seconds,
        figures=figures,
        note="generated; the whole command",
    )

    for rows, columns in [(60, 2_000)] if options.quick else [(300, 60_000), (200_000, 50)]:
        path = _table_file(rows, columns, options.scratch)
        first, warm, _ = first_and_warm(partial(read_table, path), repeats=1)
        peers = {"pandas.read_csv": timed(partial(pd.read_csv, path, low_memory=False))[0]}
        yield Measurement(
            f"read a {rows:,} × {columns:,} CSV", warm, first, peers, note="generated"
        )


def _table_file(rows: int, columns: int, folder: Path) -> Path:
    path = folder / f"table-{rows}x{columns}.csv"
    if not path.exists():
        X, y = dense_table(rows, columns, classes=2, seed=0)
        header = ",".join(["label", *(f"f{column}" for column in range(columns))])
        formats = ["%d", *["%.3f"] * columns]
        np.savetxt(path, np.column_stack([y, X]), formats, ",", header=header, comments="")
    return path


def _string_files(scale: Scale, folder: Path) -> tuple[Path, Path, Path]:
    """Links and aliases in STRING's layouts, and gene sets that need the aliases."""
    names = ("links.txt.gz", "aliases.txt.gz", "sets.gmt")
    links, aliases, sets = (folder / f"string-{scale.genes}.{name}" for name in names)
    if sets.exists():
        return links, aliases, sets
    adjacency, members = generated_sets(scale)
    proteins = pa.array([f"9606.ENSP{17 * gene:011d}" for gene in range(scale.genes)])
    named = partial(pa.DictionaryArray.from_arrays, dictionary=proteins)

    first, second = adjacency.tocoo().coords
    scores = 150 + first.astype(np.int64) * second % 850
    columns = {"protein1": named(first), "protein2": named(second), "combined_score": scores}
    _write_gzipped(columns, " ", links)

    numbers = np.arange(scale.genes * ALIASES_PER_GENE)
    sources = pa.array(["Ensembl_HGNC_symbol", "Ensembl_UniProt", "UniProt_DR_RefSeq"])
    columns = {
        "#string_protein_id": named(numbers // ALIASES_PER_GENE),
        "alias": pc.binary_join_element_wise("NAME", pa.array(numbers).cast(pa.string()), "_"),
        "source": pa.DictionaryArray.from_arrays(
            np.minimum(numbers % ALIASES_PER_GENE, 2), sources
        ),
    }
    _write_gzipped(columns, "\t", aliases)

    symbols = np.array([f"NAME_{gene * ALIASES_PER_GENE}" for gene in range(scale.genes)])
    by_term = members.tocsc()
    genes = np.split(symbols[by_term.indices], by_term.indptr[1:-1])
    sets.write_text("".join(f"T{n}\tna\t" + "\t".join(own) + "\n" for n, own in enumerate(genes)))
    return links, aliases, sets


def _write_gzipped(columns: dict[str, object], separator: str, path: Path) -> None:
    style = csv.WriteOptions(include_header=False, delimiter=separator, quoting_style="none")
    with gzip.open(path, "wb", compresslevel=2) as stream:
        stream.write(separator.join(columns).encode() + b"\n")
        csv.write_csv(pa.table(columns), stream, style)
