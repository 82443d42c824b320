"""The commands from files of genes to files of genes: `label`, `encode` and `enrich`."""

from collections.abc import Iterator
from functools import partial

import anndata
import numpy as np
import pandas as pd
from scipy import stats

from bench.harness import Case, Measurement, Options, Verdict, Work, measure_command, require
from bench.inputs.networks import encode_arguments, gene_sets, is_real, network_names
from bench.inputs.string_files import string_files
from bench.stages.scores import describe
from genesift import enrichment_scores

CHECKED_ROWS = 200


def cases(options: Options) -> list[Case]:
    return [_label, *(partial(_encode, name) for name in network_names(options)), _enrich]


def _label(options: Options) -> Iterator[Measurement]:
    chance, n_genes = np.random.default_rng(0), 500 if options.quick else 20_000
    levels = np.exp(chance.normal(chance.normal(0, 3, (n_genes, 1)), 1, (n_genes, 50))).round(2)
    table = pd.DataFrame(levels).add_prefix("tissue ").add_prefix("G", axis=0).rename_axis("gene")
    path, out = options.scratch / "tissues.tsv", options.scratch / "labels.tsv"
    table.stack().rename_axis(["gene", "tissue"]).rename("nTPM").to_csv(path, sep="\t")

    def check() -> Verdict:
        widely, rarely = table.index[(levels > 1).all(1)], table.index[(levels < 1).all(1)]
        expected = dict.fromkeys(widely, 1) | dict.fromkeys(rarely, 0)
        found = pd.read_csv(out, sep="\t", index_col="gene")["label"].to_dict()
        claim = require(found == expected, "the labels are NumPy's")
        return Verdict(claim, [Work(path.stat().st_size)])

    yield measure_command(f"label, {levels.size:,} rows", ["label", path], out, check)


def _encode(name: str, options: Options) -> Iterator[Measurement]:
    adjacency, members = gene_sets(options, name)
    if is_real(options, name):
        files = encode_arguments(options.data)
    else:
        links, aliases, sets = string_files(options, name)
        files = ["--network", links, "--aliases", aliases, "--gmt", sets, "--min-score", 150]
    out = options.scratch / "encoded.h5ad"

    def check() -> Verdict:
        stored = anndata.read_h5ad(out, backed="r")
        found, shape = stored.X[:CHECKED_ROWS], stored.shape
        stored.file.close()
        expected = enrichment_scores(adjacency[:CHECKED_ROWS], members, device="cpu")
        holds = shape == members.shape and abs(expected - found).max() < 1e-3
        claim = require(holds, "the first rows are those of enrichment_scores")
        return Verdict(claim, [Work(2 * out.stat().st_size)])

    arguments = ["encode", *files, "--device", options.device]
    yield measure_command(f"encode, {describe(options, name, members)}", arguments, out, check)
    out.unlink()


def _enrich(options: Options) -> Iterator[Measurement]:
    members = gene_sets(options, "study")[1].tocsc()
    genes = np.array([f"G{gene}" for gene in range(members.shape[0])])
    listed, tested, sets, out = (
        options.scratch / name for name in ("listed.txt", "tested.txt", "terms.gmt", "terms.tsv")
    )
    listed.write_text("\n".join(genes[:300]))
    tested.write_text("\n".join(genes))
    by_term = enumerate(np.split(genes[members.indices], members.indptr[1:-1]))
    sets.write_text("".join(f"T{n}\tna\t" + "\t".join(own) + "\n" for n, own in by_term))

    def check() -> Verdict:
        found = pd.read_csv(out, sep="\t", nrows=CHECKED_ROWS)
        terms = members[:, found["term"].str[1:].astype(int)].astype(int)
        expected = stats.hypergeom.sf(terms[:300].sum(0) - 1, len(genes), terms.sum(0), 300)
        claim = require(np.allclose(found["p"], expected, 1e-6, 1e-300), "p is SciPy's")
        return Verdict(claim, [Work(sets.stat().st_size)])

    arguments = ["enrich", listed, "--tested", tested, "--gmt", sets]
    yield measure_command(f"enrich, {members.shape[1]:,} terms", arguments, out, check)
