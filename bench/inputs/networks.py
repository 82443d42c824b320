"""Networks and their genes' terms."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from scipy import sparse

from bench.harness import Options
from bench.processes import isolated

Sets = tuple[sparse.csr_array, sparse.csr_array]
"""An adjacency matrix, and genes × terms."""


@dataclass(frozen=True)
class Scale:
    genes: int
    edges: int
    terms: int
    parts: int = 1
    """The number of such networks, side by side, that share the terms."""


SCALES = {
    "small": Scale(genes=1_400, edges=12_000, terms=1_500),
    "study": Scale(genes=16_973, edges=410_824, terms=22_642),
    # Human STRING 12 with every edge kept.
    "lowest cut-off": Scale(genes=19_622, edges=6_857_702, terms=22_642),
    "tenfold": Scale(genes=16_973, edges=410_824, terms=22_642, parts=10),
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


def network_names(options: Options) -> list[str]:
    return ["study"] if options.quick else list(SCALES)


def scale_of(options: Options, name: str) -> Scale:
    return SCALES["small" if options.quick else name]


def is_real(options: Options, name: str) -> bool:
    return name == "study" and options.data is not None


def gene_sets(options: Options, name: str) -> Sets:
    """What the scores are made from. They are built apart, so as not to count as a case's peak."""
    paths = [options.scratch / f"{name}-{part}.npz" for part in ("adjacency", "members")]
    if not paths[-1].exists():
        isolated(_save_sets, options, name, paths)
    adjacency, members = map(sparse.load_npz, paths)
    return adjacency, members


def _save_sets(options: Options, name: str, paths: list[Path]) -> None:
    is_given = is_real(options, name)
    sets = _real_sets(options.data) if is_given else generated_sets(scale_of(options, name))
    for path, matrix in zip(paths, sets, strict=True):
        sparse.save_npz(path, matrix, compressed=False)


def generated_sets(scale: Scale) -> Sets:
    """Both have heavy tails and cluster in modules. Every gene has a neighbour."""
    parts = [_generated_part(scale, seed) for seed in range(scale.parts)]
    adjacency = sparse.block_diag([links for links, _ in parts], format="csr")
    linked = np.diff(adjacency.indptr) > 0
    members = sparse.vstack([terms for _, terms in parts], format="csr")[linked]
    members = members[:, members.sum(axis=0) > 0]
    return adjacency[linked][:, linked].sorted_indices(), members.sorted_indices()


def _generated_part(scale: Scale, seed: int) -> Sets:
    rng = np.random.default_rng(seed)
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

    sizes = np.minimum(1 + 1.9 * _tails(scale.terms), scale.genes).astype(int)
    terms = np.repeat(np.arange(scale.terms), sizes)
    homes = rng.integers(scale.genes, size=scale.terms)
    members = pattern(
        draw_genes(homes[terms], locality=np.minimum(0.85, 200 / sizes)[terms]), terms, scale.terms
    )
    return (links + links.T).astype(np.float32), members.astype(np.float32)


def _tails(count: int) -> np.ndarray:
    """The same in every part, so that a term is large or small in all of them."""
    return np.random.default_rng(1).pareto(0.62, count)


def encode_arguments(data: Path) -> list[object]:
    """The options of `genesift encode` for the real files, but for `--out`."""
    files = _real_files(data) | {"labels": data / "genes" / "labels_normal.hpa_v18.tsv.gz"}
    return [part for role, path in files.items() for part in (f"--{role.replace('_', '-')}", path)]


def _real_files(data: Path) -> dict[str, Path]:
    return {role: data / "genes" / name for role, name in REAL_FILES.items()}


def _real_sets(data: Path) -> Sets:
    # Imported here, so that generated inputs need no file readers.
    from genesift.features.memberships import memberships, read_annotations
    from genesift.io.genes.identifiers import Identifiers, read_aliases
    from genesift.io.genes.networks import read_network
    from genesift.options.genes import Annotations

    files = _real_files(data)
    network = read_network(files.pop("network"))
    identifiers = Identifiers(network.genes, network.isolated, read_aliases(files.pop("aliases")))
    terms = memberships(read_annotations(Annotations(**files)), identifiers)
    return network.adjacency.astype(np.float32), terms.members.astype(np.float32)
