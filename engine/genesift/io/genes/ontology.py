"""The Gene Ontology, from an OBO file."""

import re
from dataclasses import dataclass
from io import BytesIO
from pathlib import Path

import fastobo
import numpy as np
import pandas as pd
from scipy import sparse

from genesift.errors import InputError, listing
from genesift.io.streams import blaming, read_utf8

_CATEGORIES = {"biological_process": "BP", "cellular_component": "CC", "molecular_function": "MF"}
# Definitions, synonyms and cross-references would treble the parser's time.
_NEEDED_LINE = re.compile(
    rb"\n[ \t]*((?:\[|(?:id|name|namespace|is_a|relationship|alt_id|is_obsolete|replaced_by|"
    rb"data-version):)[^\n]*)"
)


@dataclass(frozen=True)
class Ontology:
    """The Gene Ontology's terms, and which lie above which."""

    terms: pd.DataFrame
    """The current terms by id, with `name` and `category`."""
    ancestors: sparse.csr_array
    """Terms × terms: true for the term itself and for every term above it."""
    alternates: dict[str, str]
    """The current id for each id that was merged into it."""
    obsolete: dict[str, str | None]
    """Obsolete ids, each with its replacement if it has exactly one."""
    release: str | None


def read_ontology(path: Path, *, regulates: bool = False) -> Ontology:
    """Read terms and their `is_a` and `part_of` links; with `regulates`, those links too."""
    followed = {"part_of"}
    if regulates:
        followed |= {"regulates", "positively_regulates", "negatively_regulates"}
    with blaming(path):
        lines = _NEEDED_LINE.findall(b"\n" + read_utf8(path))
        text = b"\n".join([*map(bytes.rstrip, lines), b""])
        try:
            # One stanza at a time: `loads` takes every core, and stops other threads for seconds.
            document = fastobo.iter(BytesIO(text), threads=1)
            frames = [frame for frame in document if isinstance(frame, fastobo.term.TermFrame)]
        except SyntaxError as error:
            raise InputError(f"is not valid OBO at {(error.text or '').strip()!r}") from None
        terms, links, alternates, obsolete = {}, [], {}, {}
        for frame in frames:
            term = str(frame.id)
            tags: dict[str, list[str]] = {}
            for clause in frame:
                tags.setdefault(clause.raw_tag(), []).append(clause.raw_value())
            alternates.update(dict.fromkeys(tags.get("alt_id", ()), term))
            if tags.get("is_obsolete") == ["true"]:
                replacements = tags.get("replaced_by", [])
                obsolete[term] = replacements[0] if len(replacements) == 1 else None
                continue
            namespace = tags.get("namespace", ["GO"])[0]
            terms[term] = (
                tags.get("name", [term])[0].strip(),
                _CATEGORIES.get(namespace, namespace),
            )
            links += [(term, parent) for parent in tags.get("is_a", ())]
            for relation, parent in map(str.split, tags.get("relationship", ())):
                if relation in followed:
                    links.append((term, parent))
        if not terms:
            raise InputError("holds no [Term] entries; an OBO file is needed")
        table = pd.DataFrame(list(terms.values()), list(terms), ["name", "category"]).sort_index()
        ancestors = _ancestors(table.index, links, obsolete)
    header = document.header()
    release = next((c.raw_value() for c in header if c.raw_tag() == "data-version"), None)
    return Ontology(table, ancestors, alternates, obsolete, release)


def _ancestors(
    terms: pd.Index, links: list[tuple[str, str]], obsolete: dict[str, str | None]
) -> sparse.csr_array:
    children, parents = (terms.get_indexer([link[end] for link in links]) for end in (0, 1))
    # Links into other ontologies are normal; one to a missing term of this ontology is not.
    missing = [
        parent
        for child, parent in (links[n] for n in np.flatnonzero(parents < 0))
        if parent not in obsolete and parent.split(":")[0] == child.split(":")[0]
    ]
    if missing:
        raise InputError(
            f"lacks the parent terms {listing(sorted(set(missing)))}; is it cut short?"
        )
    inside = parents >= 0
    step = sparse.csr_array(
        (np.ones(inside.sum(), bool), (children[inside], parents[inside])), shape=(len(terms),) * 2
    )
    reached = frontier = sparse.eye_array(len(terms), dtype=bool, format="csr")
    while frontier.nnz:
        frontier = (frontier @ step) > reached
        reached = reached + frontier
    return reached
