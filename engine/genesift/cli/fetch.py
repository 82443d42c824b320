"""The `fetch` command."""

from typing import Annotated

import typer

from genesift.cli.app import OutFolder, app
from genesift.cli.console import working


@app.command(epilog="Example: genesift fetch --taxon 9606 --string 12.0 --out data")
def fetch(
    *,
    out: OutFolder,
    taxon: Annotated[int, typer.Option(metavar="ID", help="Species, by STRING's id.")] = 9606,
    string: Annotated[str, typer.Option(metavar="VERSION", help="STRING's release.")] = "12.0",
    go: Annotated[str, typer.Option(metavar="DATE", help="GO's release.")] = "current",
    atlas: Annotated[
        str, typer.Option(metavar="VERSION", help="The Human Protein Atlas's release.")
    ] = "current",
    kegg: Annotated[
        bool,
        typer.Option("--kegg", help="Also KEGG: for academic use only, unless you hold a licence."),
    ] = False,
    address: Annotated[
        list[str] | None,
        typer.Option(metavar="ROLE=URL", help="Another address for one file; may be repeated."),
    ] = None,
    timeout: Annotated[
        float, typer.Option(metavar="SECONDS", help="How long a server may stay silent.")
    ] = 60,
    retries: Annotated[int, typer.Option(metavar="N", help="Further attempts per file.")] = 3,
) -> None:
    """Download STRING, GO and Human Protein Atlas files that a folder lacks."""
    with working() as progress:
        from genesift.io.addresses import Release
        from genesift.studies import fetching

        release = Release(
            taxon=taxon,
            string=string,
            go=go,
            atlas=atlas,
            kegg=kegg,
            addresses=dict(pair.partition("=")[::2] for pair in address or ()),
            timeout=timeout,
            retries=retries,
        )
        paths = fetching.fetch(release, out, progress=progress)
    for role, path in paths.items():
        typer.echo(f"{role}\t{path}")
