"""From a network and annotation files to the gene × term matrix of enrichment scores."""

from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from genesift import __version__
from genesift.device import Device, DeviceChoice, resolve_device
from genesift.errors import InputError, listing
from genesift.features.clusters import neighbourhood_clusters
from genesift.features.enrichment import enrichment_scores
from genesift.features.labels import match_labels, match_positives
from genesift.features.memberships import memberships, read_annotations
from genesift.io.files import provenance, require_writable
from genesift.io.genes.annotations import GeneSets
from genesift.io.genes.identifiers import Identifiers, read_aliases, read_names
from genesift.io.genes.labels import gene_columns, read_labels
from genesift.io.genes.lists import read_gene_list
from genesift.io.genes.networks import Network, read_network
from genesift.io.h5ad import read_record, write_h5ad
from genesift.io.streams import require_file
from genesift.notices import Notices
from genesift.options.genes import Sources
from genesift.options.reading import AUTOMATIC, Layout
from genesift.progress import Progress, silent
from genesift_kernels.threads import thread_pool

log = Notices(__name__)


def encode(
    sources: Sources,
    out: Path,
    *,
    layout: Layout = AUTOMATIC,
    device: DeviceChoice = "auto",
    progress: Progress = silent,
) -> dict[str, Any]:
    """Score every gene of the network against every term, and write an `.h5ad` file.

    `layout` describes the file of labels. Returns the record that is stored with the scores.
    """
    resolved = resolve_device(device)
    if out.suffix.lower() != ".h5ad":
        raise InputError(f"{out}: the name must end in .h5ad")
    require_writable(out)
    for path in sources.files().values():
        require_file(path)

    progress("reading", 0, 1)
    labels = sources.labels and read_labels(sources.labels, sources.label_column, layout)
    network, identifiers, sets = _read(sources, resolved)
    terms = memberships(sets, identifiers)
    genes = pd.DataFrame(index=network.genes.rename("gene"))
    record: dict[str, Any] = {}
    if sources.labels and labels:
        genes["label"], record["labels"] = match_labels(*labels, identifiers, sources.labels)
    genes["symbol"] = identifiers.symbols().fillna(genes.index.to_series())
    if sources.positives:
        known = {*genes.index, *genes["symbol"]}
        listed = read_gene_list(sources.positives, known=known, layout=layout)
        ids = listed[[layout.id_column] if layout.id_column in listed else gene_columns(listed)]
        genes["label"], record["positives"] = match_positives(ids, identifiers, sources.positives)
    genes["degree"] = np.diff(network.adjacency.indptr).astype(np.int64)
    del identifiers, sets
    progress("reading", 1, 1)

    genes["cluster"] = neighbourhood_clusters(network.adjacency)
    scores = enrichment_scores(network.adjacency, terms.members, device=resolved, progress=progress)
    record |= {
        "version": __version__,
        "device": resolved,
        "settings": asdict(sources),
        "inputs": provenance(sources.files()),
        "network": {
            "genes": len(genes),
            "edges": network.adjacency.nnz // 2,
            "min_score": network.min_score,
        },
        "annotations": terms.report,
    }
    edges = network.adjacency.astype(np.float32) if sources.positives else None
    write_h5ad(out, scores, genes, terms.terms, record, edges)
    log.info(f"wrote {len(genes):,} genes × {len(terms.terms):,} terms to {out}")
    return read_record(out)


def _read(sources: Sources, device: Device) -> tuple[Network, Identifiers, list[GeneSets]]:
    # Decompression is serial, so the files are read side by side.
    with thread_pool() as pool:
        edges = pool.submit(
            read_network,
            sources.network,
            min_score=sources.min_score,
            taxon=sources.taxon,
            device=device,
        )
        other_names = pool.submit(read_aliases, sources.aliases) if sources.aliases else None
        names = read_names(sources.info) if sources.info else None
        if sources.gene2go and sources.taxon is None:
            sources = replace(sources, taxon=edges.result().taxon)
        sets = read_annotations(sources)
        network, aliases = edges.result(), other_names.result() if other_names else None

    if names is not None and sources.info:
        _require_same_genes(names.index, network, sources.info)
    if aliases is not None and sources.aliases:
        _require_same_genes(
            pd.Index(aliases["gene"].unique().to_pylist()), network, sources.aliases
        )
    names = network.symbols if names is None else names
    cut_off = "" if network.min_score is None else f" that score at least {network.min_score:g}"
    log.info(
        f"{sources.network.name}: N = {len(network.genes):,} genes, "
        f"{network.adjacency.nnz // 2:,} edges{cut_off}"
    )
    return network, Identifiers(network.genes, network.isolated, aliases, names), sets


def _require_same_genes(genes: pd.Index, network: Network, path: Path) -> None:
    if not network.genes.isin(genes).any():
        raise InputError(
            f"{path}: none of its genes ({listing(genes[:3])}) is in the network "
            f"({listing(network.genes[:3])}); take both from one species and release"
        )
