"""A generated network as the files that STRING publishes."""

import gzip
from functools import partial
from pathlib import Path

import numpy as np
import pyarrow as pa
from pyarrow import compute as pc
from pyarrow import csv

from bench.harness import Options
from bench.inputs.networks import gene_sets
from bench.processes import isolated

_ALIASES = 3_900_000
_MOST_PER_GENE = 199


def string_files(options: Options, name: str) -> list[Path]:
    """Links and aliases in STRING's layouts, and gene sets that need the aliases."""
    paths = [options.scratch / f"{name}.{end}" for end in ("links.txt.gz", "aliases.txt.gz", "gmt")]
    if not paths[-1].exists():
        isolated(_write, options, name, *paths)
    return paths


def _write(options: Options, name: str, links: Path, aliases: Path, sets: Path) -> None:
    adjacency, members = gene_sets(options, name)
    n_genes = members.shape[0]
    per_gene = min(_MOST_PER_GENE, -(-_ALIASES // n_genes))
    proteins = pa.array([f"9606.ENSP{17 * gene:011d}" for gene in range(n_genes)])
    named = partial(pa.DictionaryArray.from_arrays, dictionary=proteins)

    first, second = adjacency.tocoo().coords
    scores = 150 + first.astype(np.int64) * second % 850
    columns = {"protein1": named(first), "protein2": named(second), "combined_score": scores}
    _write_gzipped(columns, " ", links)

    numbers = np.arange(n_genes * per_gene)
    sources = pa.array(["Ensembl_HGNC_symbol", "Ensembl_UniProt", "UniProt_DR_RefSeq"])
    columns = {
        "#string_protein_id": named(numbers // per_gene),
        "alias": pc.binary_join_element_wise("NAME", pa.array(numbers).cast(pa.string()), "_"),
        "source": pa.DictionaryArray.from_arrays(np.minimum(numbers % per_gene, 2), sources),
    }
    _write_gzipped(columns, "\t", aliases)

    symbols = np.array([f"NAME_{gene * per_gene}" for gene in range(n_genes)])
    by_term = members.tocsc()
    genes = np.split(symbols[by_term.indices], by_term.indptr[1:-1])
    sets.write_text("".join(f"T{n}\tna\t" + "\t".join(own) + "\n" for n, own in enumerate(genes)))


def _write_gzipped(columns: dict[str, object], separator: str, path: Path) -> None:
    style = csv.WriteOptions(include_header=False, delimiter=separator, quoting_style="none")
    with gzip.open(path, "wb", compresslevel=2) as stream:
        stream.write(separator.join(columns).encode() + b"\n")
        csv.write_csv(pa.table(columns), stream, style)
