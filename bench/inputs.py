"""The benchmarks' inputs: the real data where it is given, else generated data like it."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from scipy import sparse

from bench.harness import Options, python_process
from genesift.features.enrichment import enrichment_scores


@dataclass(frozen=True)
class Scale:
    genes: int
    edges: int
    terms: int


QUICK = Scale(genes=1_400, edges=12_000, terms=1_500)
STUDY = Scale(genes=16_973, edges=410_824, terms=22_642)
LOWEST_CUTOFF = Scale(genes=19_622, edges=6_857_702, terms=22_642)
"""Human STRING 12 with every edge kept."""

# The share of the study's genes that have a label, and the share of those in class 0.
LABEL_SHARES = {
    "normal": (7_570 / 16_973, 729 / 7_570),
    "cancer": (11_517 / 16_973, 1_540 / 11_517),
}
MODULE_GENES = 100
REAL_FILES = {
    "network": "9606.protein.links.v9.1.min400.txt.gz",
    "aliases": "9606.protein.aliases.v9.1.converted.txt.gz",
    "gaf": "goa_human.2019-01.gaf.gz",
    "obo": "go.2019-01.obo.gz",
    "kegg": "kegg_link_pathway_hsa.2017-11.txt.gz",
    "kegg_names": "kegg_list_pathway_hsa.2017-11.txt.gz",
}


def gene_table(options: Options, labels: str = "normal") -> tuple[sparse.csr_array, np.ndarray]:
    """Labelled genes × terms, and the labels of the "normal" or the "cancer" study."""
    if options.data is None or options.quick:
        return _generated_table(QUICK if options.quick else STUDY, labels)
    return _real_table(options.data, options.scratch, labels)


def gene_sets(options: Options) -> tuple[sparse.csr_array, sparse.csr_array]:
    """What the scores are made from: the adjacency matrix, and genes × terms."""
    if options.data is None or options.quick:
        return generated_sets(QUICK if options.quick else STUDY)
    return _real_sets(options.data)


def dense_table(rows: int, columns: int, classes: int, seed: int) -> tuple[np.ndarray, np.ndarray]:
    """Gaussian float32 columns, of which one in twenty shifts with the class, and the classes."""
    rng = np.random.default_rng(seed)
    y = rng.permutation(rows) % classes
    X = rng.standard_normal((rows, columns), np.float32)
    informative = rng.choice(columns, max(1, columns // 20), replace=False)
    # The classes lie about equally far apart at any width, so that they always overlap.
    X[:, informative] += rng.normal(0, 2 / len(informative) ** 0.5, (classes, len(informative)))[y]
    return X, y


def generated_sets(scale: Scale) -> tuple[sparse.csr_array, sparse.csr_array]:
    """An adjacency matrix and genes × terms, both with heavy tails and clustered in modules."""
    rng = np.random.default_rng(0)
    weights = rng.lognormal(0, 1.1 if scale.edges < 50 * scale.genes else 0.7, scale.genes)
    cumulative = np.concatenate([[0], np.cumsum(weights)])

    def draw_genes(near: np.ndarray, locality: float | np.ndarray) -> np.ndarray:
        """One gene for each of `near`, by weight: from its module, or else from anywhere."""
        first = near // MODULE_GENES * MODULE_GENES
        local = rng.random(len(near)) < locality
        low = np.where(local, cumulative[first], 0)
        high = np.where(
            local, cumulative[np.minimum(first + MODULE_GENES, scale.genes)], cumulative[-1]
        )
        return np.searchsorted(cumulative, rng.uniform(low, high), "right") - 1

    def pattern(rows: np.ndarray, columns: np.ndarray, width: int) -> sparse.csr_array:
        cells = np.ones(len(rows), bool), (rows.astype(np.int32), columns.astype(np.int32))
        return sparse.csr_array(cells, shape=(scale.genes, width))

    # Twice the draws, since many repeat; the surplus is dropped at random.
    sources = rng.choice(scale.genes, 2 * scale.edges, p=weights / weights.sum())
    links = pattern(
        sources,
        draw_genes(sources, locality=min(0.85, 18.5 * scale.genes / scale.edges)),
        scale.genes,
    )
    rows, columns = sparse.triu(links + links.T, 1).coords
    kept = rng.permutation(len(rows))[: scale.edges]
    links = pattern(rows[kept], columns[kept], scale.genes)

    sizes = np.minimum(1 + 1.9 * rng.pareto(0.62, scale.terms), scale.genes).astype(int)
    terms = np.repeat(np.arange(scale.terms), sizes)
    homes = rng.integers(scale.genes, size=scale.terms)
    members = pattern(
        draw_genes(homes[terms], locality=np.minimum(0.85, 200 / sizes)[terms]), terms, scale.terms
    )
    return (links + links.T).astype(np.float32), members.astype(np.float32)


def _generated_table(scale: Scale, labels: str) -> tuple[sparse.csr_array, np.ndarray]:
    rng = np.random.default_rng(1)
    adjacency, members = generated_sets(scale)
    labelled_share, rare_share = LABEL_SHARES[labels]
    genes = np.sort(rng.choice(scale.genes, round(scale.genes * labelled_share), replace=False))
    breadth = rng.normal(size=scale.genes)[genes // MODULE_GENES] + rng.normal(0, 0.5, len(genes))
    y = (breadth > np.quantile(breadth, rare_share)).astype(np.int64)
    return enrichment_scores(adjacency[genes], members, device="cpu"), y


def encode_arguments(data: Path, labels: str) -> list[object]:
    """The options of `genesift encode` for the real files, but for `--out`."""
    files = _real_files(data) | {"labels": data / "genes" / f"labels_{labels}.hpa_v18.tsv.gz"}
    return [part for role, path in files.items() for part in (f"--{role.replace('_', '-')}", path)]


def _real_files(data: Path) -> dict[str, Path]:
    return {role: data / "genes" / name for role, name in REAL_FILES.items()}


def _real_table(data: Path, scratch: Path, labels: str) -> tuple[sparse.csr_array, np.ndarray]:
    # Imported here, so that generated inputs need no file readers.
    from genesift.io.tables import read_table

    path = scratch / f"{labels}.h5ad"
    if not path.exists():
        python_process("-m", "genesift", "encode", *encode_arguments(data, labels), "--out", path)
    table = read_table(path)
    return table.values, table.rows[table.label].to_numpy(np.int64)


def _real_sets(data: Path) -> tuple[sparse.csr_array, sparse.csr_array]:
    from genesift.features.memberships import Annotations, memberships, read_annotations
    from genesift.io.identifiers import Identifiers, read_aliases
    from genesift.io.networks import read_network

    files = _real_files(data)
    network = read_network(files.pop("network"))
    identifiers = Identifiers(network.genes, network.isolated, read_aliases(files.pop("aliases")))
    terms = memberships(read_annotations(Annotations(**files)), identifiers)
    return network.adjacency.astype(np.float32), terms.members.astype(np.float32)
