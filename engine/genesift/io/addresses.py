"""Where the public databases keep their files, and what each is called once downloaded."""

from dataclasses import dataclass
from pathlib import PurePosixPath
from urllib.parse import urlsplit

from genesift.errors import InputError, require_choice
from genesift.options.genes import HUMAN, Release

COMPRESSED = (".gz", ".zip")

_STRING = "https://stringdb-downloads.org/download"
ADDRESSES = {
    "network": _STRING + "/protein.links.v{string}/{taxon}.protein.links.v{string}.txt.gz",
    "aliases": _STRING + "/protein.aliases.v{string}/{taxon}.protein.aliases.v{string}.txt.gz",
    "info": _STRING + "/protein.info.v{string}/{taxon}.protein.info.v{string}.txt.gz",
    "gaf": "{go_site}/annotations/gaf/{go_species}-uniprot.gaf.gz",
    "obo": "https://purl.obolibrary.org/obo/go/go-basic.obo",
    "kegg": "https://rest.kegg.jp/link/{kegg_species}/pathway",
    "kegg_names": "https://rest.kegg.jp/list/pathway/{kegg_species}",
    "atlas": "https://{atlas_site}.proteinatlas.org/download/proteinatlas.tsv.zip",
}
_PAST_OBO = "{go_site}/ontology/go-basic.obo"
_GAF_BEFORE_JUNE_2026 = "{go_site}/annotations/goa_human.gaf.gz"

# Each file's name, and the setting that holds its release.
_FILES = {
    "network": ("{taxon}.protein.links.v{string}.txt", "string"),
    "aliases": ("{taxon}.protein.aliases.v{string}.txt", "string"),
    "info": ("{taxon}.protein.info.v{string}.txt", "string"),
    "gaf": ("{taxon}.go.{go}.gaf", "go"),
    "obo": ("go-basic.{go}.obo", "go"),
    "kegg": ("{taxon}.kegg_links.txt", None),
    "kegg_names": ("{taxon}.kegg_names.txt", None),
    "atlas": ("proteinatlas.{atlas}.tsv", "atlas"),
}

# The codes of GO and of KEGG for each of STRING's taxon ids.
_SPECIES = {
    HUMAN: ("HUMAN", "hsa"),
    10090: ("MOUSE", "mmu"),
    10116: ("RAT", "rno"),
    7955: ("DANRE", "dre"),
    7227: ("DROME", "dme"),
    6239: ("CAEEL", "cel"),
    4932: ("YEAST", "sce"),
    3702: ("ARATH", "ath"),
}


@dataclass(frozen=True)
class Remote:
    """A public file: its address, the name that it is saved under, and its release."""

    url: str
    name: str
    release: str


def remotes(release: Release) -> dict[str, Remote]:
    """The files to download, by role. The atlas is for humans only."""
    for role in release.addresses:
        require_choice("address", role, ADDRESSES)
    templates = dict(ADDRESSES)
    if release.go != "current":
        templates["obo"] = _PAST_OBO
        if release.go < "2026-06" and release.taxon == HUMAN:
            templates["gaf"] = _GAF_BEFORE_JUNE_2026
    templates |= release.addresses
    if not release.kegg:
        del templates["kegg"], templates["kegg_names"]
    if release.taxon != HUMAN:
        del templates["atlas"]
    return {role: _remote(release, role, template) for role, template in templates.items()}


def _remote(release: Release, role: str, template: str) -> Remote:
    parts = {name: getattr(release, name) for name in ("taxon", "string", "go", "atlas")}
    parts["atlas_site"] = "www" if release.atlas == "current" else f"v{release.atlas}"
    parts["go_site"] = (
        "https://current.geneontology.org"
        if release.go == "current"
        else f"https://release.geneontology.org/{release.go}"
    )
    if release.taxon in _SPECIES:
        parts["go_species"], parts["kegg_species"] = _SPECIES[release.taxon]
    try:
        url = template.format_map(parts)
    except (KeyError, ValueError) as error:
        raise InputError(
            f"the address of {role!r} needs {error}, which is not known for taxon "
            f"{release.taxon}; give the whole address with --address {role}=URL"
        ) from None
    if urlsplit(url).scheme not in ("http", "https"):
        raise InputError(f"the address of {role!r} must start with https://, not be {url!r}")
    name, setting = _FILES[role]
    suffix = PurePosixPath(urlsplit(url).path).suffix
    name = name.format_map(parts) + (suffix if suffix in COMPRESSED else "")
    return Remote(url, name, parts[setting] if setting else "current")
