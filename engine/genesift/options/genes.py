"""The options that lead from public files to labelled, encoded genes."""

import re
from dataclasses import MISSING
from pathlib import Path
from typing import Literal

from genesift.errors import InputError
from genesift.options.base import Options, option
from genesift.options.reading import AUTOMATIC, Layout

HUMAN = 9606

_RELEASE_FORMS = {
    "string": (r"\d+(\.\d+)?", "a version such as 12.0"),
    "go": (r"current|\d{4}-\d\d-\d\d", "'current' or a date such as 2026-07-01"),
    "atlas": (r"current|\d+", "'current' or a version such as 24"),
}


class Release(Options):
    """Which species and releases to download."""

    taxon: int = option(HUMAN, "Species, by STRING's id.", least=1, metavar="ID")
    string: str = option("12.0", "STRING's release.", metavar="VERSION")
    go: str = option("current", "GO's release.", metavar="DATE")
    atlas: str = option("current", "The Human Protein Atlas's release.", metavar="VERSION")
    kegg: bool = option(False, "Also KEGG: for academic use only, unless you hold a licence.")
    addresses: dict[str, str] = option(
        {}, "Another address for one file; may be repeated.", flag="--address", metavar="ROLE=URL"
    )
    timeout: float = option(
        60, "How long a server may stay silent.", least=0.001, most=86_400, metavar="SECONDS"
    )
    retries: int = option(3, "Further attempts per file.", least=0, most=100)

    def __post_init__(self) -> None:
        super().__post_init__()
        for name, (pattern, form) in _RELEASE_FORMS.items():
            if not re.fullmatch(pattern, getattr(self, name)):
                raise InputError(f"{name} must be {form}, not {getattr(self, name)!r}")


class Breadth(Options):
    """What makes a gene widely or rarely expressed."""

    threshold: float | None = option(None, "Level of detection.  [default: 1]", metavar="LEVEL")
    categories: Literal["tissue", "cancer"] = option(
        "tissue", "Which of the atlas's categories to take."
    )
    value: str | None = option(None, "Column of values in a long table.", metavar="COLUMN")
    layout: Layout = AUTOMATIC


class BreadthFile(Breadth):
    """That, and the file to label the genes of."""

    expression: Path = option(
        MISSING,
        "Genes × samples, long or wide, or the Human Protein Atlas's summary.",
        positional=True,
    )


class Annotations(Options):
    """Annotation files, and how to read them."""

    gaf: Path | None = option(None, "GO annotations in GAF.")
    gene2go: Path | None = option(None, "GO annotations from NCBI.")
    obo: Path | None = option(None, "The Gene Ontology.")
    kegg: Path | None = option(None, "KEGG's links of genes to pathways.")
    kegg_names: Path | None = option(None, "KEGG's list of pathways.")
    gmt: tuple[Path, ...] = option((), "Gene sets in GMT; may be repeated.")
    taxon: int | None = option(None, "Species to take from gene2go.", least=1, metavar="ID")
    regulates: bool = option(False, "Also propagate GO over 'regulates' links.")

    def __post_init__(self) -> None:
        super().__post_init__()
        has_go = bool(self.gaf or self.gene2go)
        if self.gaf and self.gene2go:
            raise InputError("give GO annotations as --gaf or as --gene2go, not both")
        if has_go != bool(self.obo):
            raise InputError("GO needs both its annotations (--gaf or --gene2go) and --obo")
        if self.kegg_names and not self.kegg:
            raise InputError("--kegg-names needs --kegg")
        if not (has_go or self.kegg or self.gmt):
            raise InputError("no annotations were given; pass --gaf and --obo, --kegg or --gmt")


class Joining(Options):
    """Which edges count, and how other files' ids are matched to the network's genes."""

    aliases: Path | None = option(None, "STRING's aliases.")
    info: Path | None = option(None, "STRING's preferred names.")
    label_column: str | None = option(
        None, "Class column.  [default: label or class]", flag="--label", metavar="COLUMN"
    )
    min_score: float = option(
        400, "Lowest score of an edge that is kept.", least=0, metavar="SCORE"
    )
    layout: Layout = AUTOMATIC


class Sources(Joining, Annotations):
    """The files that enrichment scores are made from. `layout` is that of the labels."""

    network: Path = option(MISSING, "STRING's links, or any edge list.")
    labels: Path | None = option(None, "Table of genes and their classes.")
    positives: Path | None = option(None, "Genes to label 1; the rest are 0, as unknown.")

    def __post_init__(self) -> None:
        super().__post_init__()
        require_one_labelling(self.labels or self.label_column, self.positives)


def require_one_labelling(labels: object, positives: object) -> None:
    """Refuse labels beside a list of positives."""
    if labels is not None and positives is not None:
        raise InputError("--positives makes the labels, so leave out --labels and --label")
