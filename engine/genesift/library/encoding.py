"""From a network and sets of genes to the gene × term matrix of enrichment scores."""

from collections.abc import Mapping
from contextlib import nullcontext
from dataclasses import replace
from functools import partial
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from genesift import __version__
from genesift.arrays import from_device
from genesift.data.dataset import Dataset
from genesift.data.reading import dataset_of
from genesift.device import Device, DeviceChoice, resolve_device
from genesift.errors import InputError, listing
from genesift.features.clusters import neighbourhood_clusters
from genesift.features.enrichment import enrichment_scores
from genesift.features.labels import match_labels, match_positives
from genesift.features.memberships import as_gene_sets, memberships
from genesift.host import entry_point
from genesift.io.content import Source
from genesift.io.files import provenance
from genesift.io.genes.annotations import GeneSets, known_ids
from genesift.io.genes.identifiers import Identifiers, read_aliases, read_names
from genesift.io.genes.labels import gene_columns, read_labels
from genesift.io.genes.lists import read_gene_list
from genesift.io.genes.networks import Network, as_network, read_network
from genesift.io.h5ad import write_h5ad
from genesift.io.names import is_among, trimmed
from genesift.io.streams import require_file
from genesift.io.tables.columns import as_classes
from genesift.notices import Notices
from genesift.options.base import as_plain
from genesift.options.data import Columns
from genesift.options.genes import Annotations, Joining, require_one_labelling
from genesift.options.reading import with_layout
from genesift.progress import Progress, silent, tracking
from genesift.results.single import single_output
from genesift_kernels.threads import thread_pool

log = Notices(__name__)

WEIGHTS = {"reading": 3, "scoring": 1}
"""Each stage's rough share of the time."""


class Given(NamedTuple):
    """What `encode` was given: files as `Path` or `Annotations`, or values in memory."""

    network: Any
    sets: Any
    labels: Any
    positives: Any

    def files(self) -> dict[str, Path]:
        found = {role: path for role, path in self._asdict().items() if isinstance(path, Path)}
        return found | (self.sets.files() if isinstance(self.sets, Annotations) else {})


@entry_point
def encode(
    network: Any,
    sets: Any = None,
    *,
    labels: Any = None,
    positives: Any = None,
    out: str | Path | None = None,
    device: DeviceChoice = "auto",
    threads: int | None = None,
    progress: Progress | None = silent,
    **options: Any,
) -> Dataset:
    """Score each gene's network neighbours for enrichment in each term.

    Parameters
    ----------
    network : path, or data frame of shape (n_edges, 2 or 3)
        Two columns of genes, and maybe one of scores.
    sets : mapping of str to ids, Annotations, or path
        The terms by name, the annotation files, or a GMT file.
    labels : Series, mapping or path, optional
        The class of each gene that has one, such as `label` gives.
    positives : sequence of ids or path, optional
        In place of `labels`: these genes are 1, and the rest 0 as unknown.
    out : path, optional
        Also write the command's `.h5ad` file.
    device : {"auto", "cpu", "gpu"}
    threads : int, optional
        The most cores to use.
    progress : callable, optional
    **options
        The command's options, with underscores: `aliases`, `info`, `min_score`, `label_column`,
        those of the labels' layout, and in place of `sets` the fields of `Annotations`.

    Returns
    -------
    Dataset
        Genes × terms: the labelled genes, or all if there are no labels.
    """
    files = {
        name: options.pop(name) for name in Annotations.__dataclass_fields__ if name in options
    }
    if sets is not None and files:
        raise InputError(f"sets cannot be combined with {listing(files)}")
    if not isinstance(sets, Mapping | Annotations):
        sets = Annotations(**files) if sets is None else Annotations(gmt=sets)
    require_one_labelling(labels, positives)
    given = Given(*map(_as_path, (network, sets, labels, positives)))
    joining, target = with_layout(Joining, options), _as_path(out)
    inputs = [*given.files().values(), *joining.files().values()]
    with (
        nullcontext() if target is None else single_output(target, inputs),
        tracking(progress, WEIGHTS) as report,
    ):
        source = scored_genes(given, joining, target, device, report)
    return dataset_of(source, Columns(), Path("encoded genes"), labelled=None)


def _as_path(value: Any) -> Any:
    return Path(value).expanduser() if isinstance(value, str | PathLike) else from_device(value)


def scored_genes(
    given: Given, joining: Joining, out: Path | None, device: DeviceChoice, progress: Progress
) -> Source:
    """Every gene of the network against every term, as `out` holds them if it is given."""
    resolved, files = resolve_device(device), given.files() | joining.files()
    if out is not None and out.suffix.lower() != ".h5ad":
        raise InputError(f"{out}: the name must end in .h5ad")
    for path in files.values():
        require_file(path)

    progress("reading", 0, 1)
    labels = None if given.labels is None else _labels(given.labels, joining)
    network, identifiers, sets = _read(given, joining, resolved)
    terms = memberships(sets, identifiers)
    genes = pd.DataFrame(index=network.genes.rename("gene"))
    record: dict[str, Any] = {}
    if labels is not None:
        place = files.get("labels", Path("labels"))
        genes["label"], record["labels"] = match_labels(*labels, identifiers, place)
    genes["symbol"] = identifiers.symbols().fillna(genes.index.to_series())
    if given.positives is not None:
        ids, place = _listed(given.positives, genes, joining), files.get("positives", Path("list"))
        genes["label"], record["positives"] = match_positives(ids, identifiers, place)
    genes["degree"] = np.diff(network.adjacency.indptr).astype(np.int64)
    del identifiers, sets
    progress("reading", 1, 1)

    genes["cluster"] = neighbourhood_clusters(network.adjacency)
    scores = enrichment_scores(network.adjacency, terms.members, device=resolved, progress=progress)
    annotations = as_plain(given.sets) if isinstance(given.sets, Annotations) else {}
    record |= {
        "version": __version__,
        "device": resolved,
        "settings": annotations | as_plain(joining),
        "inputs": provenance(files),
        "network": {
            "genes": len(genes),
            "edges": network.adjacency.nnz // 2,
            "min_score": network.min_score,
        },
        "annotations": terms.report,
    }
    edges = None if given.positives is None else network.adjacency.astype(np.float32)
    if out is not None:
        write_h5ad(out, scores, genes, terms.terms, record, edges)
    log.info(f"scored {len(genes):,} genes × {len(terms.terms):,} terms")
    return Source(scores, terms.terms, genes, {}, "encoded genes", record, network=edges)


def _labels(labels: Any, joining: Joining) -> tuple[pd.DataFrame, pd.Series]:
    if isinstance(labels, Path):
        return read_labels(labels, joining.label_column, joining.layout)
    if not isinstance(labels, pd.Series | Mapping):
        raise InputError("labels must be a Series or a mapping by gene, or a file")
    classes = as_classes(as_classes(pd.Series(labels, name="labels")).dropna())
    return pd.DataFrame({"gene": trimmed(classes.index)}), classes.reset_index(drop=True)


def _listed(positives: Any, genes: pd.DataFrame, joining: Joining) -> pd.DataFrame:
    if not isinstance(positives, Path):
        return pd.DataFrame({"gene": trimmed(list(positives))})
    layout = joining.layout
    listed = read_gene_list(positives, known={*genes.index, *genes["symbol"]}, layout=layout)
    return listed[[layout.id_column] if layout.id_column in listed else gene_columns(listed)]


def _read(
    given: Given, joining: Joining, device: Device
) -> tuple[Network, Identifiers, list[GeneSets]]:
    sets, taxon = given.sets, getattr(given.sets, "taxon", None)
    is_file = isinstance(given.network, Path)
    awaits_taxon = isinstance(sets, Annotations) and sets.gene2go and taxon is None
    # Decompression is serial, so the files are read side by side.
    with thread_pool() as pool:
        terms = None if awaits_taxon else pool.submit(as_gene_sets, sets)
        other_names = pool.submit(read_aliases, joining.aliases) if joining.aliases else None
        names = read_names(joining.info) if joining.info else None
        reader = partial(
            read_network,
            taxon=taxon,
            device=device,
            known=lambda: known_ids(terms.result() if terms else []),
        )
        network = (reader if is_file else as_network)(given.network, min_score=joining.min_score)
        sets = terms.result() if terms else as_gene_sets(replace(sets, taxon=network.taxon))
        aliases = other_names.result() if other_names else None

    if names is not None and joining.info:
        _require_same_genes(names.index, network, joining.info)
    if aliases is not None and joining.aliases:
        owners = pd.Index(aliases["gene"].unique().to_pylist())
        _require_same_genes(owners, network, joining.aliases)
    names = network.symbols if names is None else names
    cut_off = "" if network.min_score is None else f" that score at least {network.min_score:g}"
    log.info(
        f"{given.network.name if is_file else 'network'}: N = {len(network.genes):,} genes, "
        f"{network.adjacency.nnz // 2:,} edges{cut_off}"
    )
    return network, Identifiers(network.genes, network.isolated, aliases, names), sets


def _require_same_genes(genes: pd.Index, network: Network, path: Path) -> None:
    if not is_among(network.genes, genes).any():
        raise InputError(
            f"{path}: none of its genes ({listing(genes[:3])}) is in the network "
            f"({listing(network.genes[:3])}); take both from one species and release"
        )
