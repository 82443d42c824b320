"""From lists of genes and annotation files to the terms that are enriched in them."""

from collections.abc import Container
from pathlib import Path

import pandas as pd

from genesift.differential.lists import as_lists
from genesift.errors import InputError
from genesift.features.gene_lists import annotate, enrich_lists
from genesift.features.memberships import read_annotations
from genesift.io.files import require_distinct
from genesift.io.genes.annotations import known_ids
from genesift.io.genes.labels import gene_columns
from genesift.io.genes.lists import read_gene_list
from genesift.io.tables.frames import find_column, require_column
from genesift.io.tables.writing import write_table
from genesift.options.differential import EnrichFiles
from genesift.options.reading import Layout
from genesift.results.contents import SUMMARY
from genesift.results.summary import read_summary

_LISTS = {"degnet": "genes.tsv", "sweep": "ranking.tsv", "panel": "panel.tsv"}
"""Where each study keeps its genes."""


def run_enrich(files: EnrichFiles, out: Path) -> pd.DataFrame:
    """Write the table of `enrich` for `files`, and return it."""
    path = _list_in(files.genes) if files.genes.is_dir() else files.genes
    require_distinct(out, [path])
    sets = read_annotations(files)
    known = annotated = known_ids(sets)
    tested = None
    if files.tested is not None:
        layout = Layout(encoding=files.layout.encoding)
        tested = read_gene_list(files.tested, known=known, layout=layout)
        known = known.union(tested[gene_columns(tested)[0]])
    genes = read_gene_list(path, known=known, layout=files.layout)
    if files.layout.id_column:
        ids = genes[require_column(genes, files.layout.id_column, path=path)]
        others = genes.drop(columns=[ids.name, *gene_columns(genes)])
        genes = pd.concat([ids.rename("gene"), others], axis=1)
    if (rank := find_column(genes, "rank")) and (feature := find_column(genes, "feature")):
        ranked = genes.sort_values(rank, kind="stable")[feature]
        genes, tested = _chosen(ranked, path, files.top, tested, known)
    elif files.top is not None:
        genes, tested = genes[: files.top], genes if tested is None else tested
    lists = as_lists(genes, tested, files, annotated, path)
    table = enrich_lists(
        lists, annotate(lists.index, sets, files.aliases), all_tested=files.all_tested
    )
    write_table(table, out)
    return table


def _list_in(folder: Path) -> Path:
    if (study := read_summary(folder)["study"]) not in _LISTS:
        raise InputError(f"{folder}: holds the results of {study}, which has no list of genes")
    return folder / _LISTS[study]


def _chosen(
    ranked: pd.Series,
    path: Path,
    top: int | None,
    tested: pd.DataFrame | None,
    known: Container[str],
) -> tuple[pd.Series, pd.DataFrame | pd.Series | None]:
    """The features of a ranking that its study chose, and all that it chose from."""
    is_result = path.name in ("ranking.tsv", "panel.tsv") and (path.parent / SUMMARY).is_file()
    summary = read_summary(path.parent) if is_result else None
    if summary is None or path.name not in summary.get("files", ()):
        if top is None and tested is None:
            raise InputError(f"{path}: is a ranking; say how many features to test with --top")
        return ranked[:top], ranked if tested is None else tested
    size = summary["winner"]["best_size"] if "winner" in summary else summary["panel"]["size"]
    if path.name == "panel.tsv":
        ranked = ranked[-size:]  # Any covariates stand first.
    if tested is None:
        name = "features.tsv" if "features.tsv" in summary["files"] else "ranking.tsv"
        tested = read_gene_list(path.parent / name, known=known)
        tested = tested[[find_column(tested, "feature") or "gene"]]
        n_features = summary["data"]["features"] - len(summary["settings"].get("always", ()))
        if len(tested) < n_features:
            raise InputError(
                f"{path}: ranks only {len(tested):,} of {n_features:,} features; pass them all "
                "with --tested"
            )
    return ranked[: top or size], tested
