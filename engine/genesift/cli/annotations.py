"""Options that name annotation files, shared by `encode` and `enrich`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from genesift.cli.groups import option_group

if TYPE_CHECKING:
    from genesift.features.memberships import Annotations


def file_option(description: str) -> Any:
    return typer.Option(metavar="FILE", help=description)


def _annotations(
    gaf: Annotated[Path | None, file_option("GO annotations in GAF.")] = None,
    gene2go: Annotated[Path | None, file_option("GO annotations from NCBI.")] = None,
    obo: Annotated[Path | None, file_option("The Gene Ontology.")] = None,
    kegg: Annotated[Path | None, file_option("KEGG's links of genes to pathways.")] = None,
    kegg_names: Annotated[Path | None, file_option("KEGG's list of pathways.")] = None,
    gmt: Annotated[list[Path] | None, file_option("Gene sets in GMT; may be repeated.")] = None,
    taxon: Annotated[
        int | None, typer.Option(metavar="ID", help="Species to take from gene2go.")
    ] = None,
    regulates: Annotated[
        bool, typer.Option("--regulates", help="Also propagate GO over 'regulates' links.")
    ] = False,
) -> "Annotations":
    from genesift.features.memberships import Annotations

    return Annotations(
        gaf=gaf,
        gene2go=gene2go,
        obo=obo,
        kegg=kegg,
        kegg_names=kegg_names,
        gmt=tuple(gmt or ()),
        taxon=taxon,
        regulates=regulates,
    )


with_annotations = option_group("annotations", _annotations)
