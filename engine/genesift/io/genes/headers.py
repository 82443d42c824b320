"""Whether the first row of a list of genes, or of edges, is a header."""

import re
from collections.abc import Container, Sequence

import pandas as pd

from genesift.errors import InputError, listing
from genesift.io.names import ID_NAME, MISSING
from genesift.io.tables.head import NUMBER, Head

_HEADING = re.compile(
    r"(?i)#.*|x|v\d|(?:source|target|from|to|bait|prey|regulator|protein|gene|node|id|item|name|"
    r"symbol|interactor|entrez|feature|col(?:umn)?)s?(?:[ _.]?(?:id|name|symbol|list)s?)?"
    r"(?:[ _.]?[12ab])?"
)
_NUMBERED_ENDS = re.compile(r"(?i)([a-z]?|.*[_.]|(?-i:.*[a-z]))(1\t\1[2]|a\t\1b)|0\t1")
_LONGEST_SYMBOL = 7


def is_header(head: Head, names: Sequence[str], ids: pd.Index, known: Container[str]) -> bool:
    """Weigh the evidence, the strongest first. With none, it is an error.

    Parameters
    ----------
    head : Head
        The start of the file.
    names : sequence of str
        The cells of the first row that stand above ids.
    ids : Index
        The distinct ids below them.
    known : container of str
        Ids from elsewhere.
    """
    if "" in names:
        return True
    if (by_numbers := numbers_say(head)) is True:
        return not all(name in known for name in names)
    # "gene1" is a heading, unless the ids below go on with "gene7".
    numbered = ids.str.replace(r"\d+$", "#", regex=True)
    strangers = [n for n in names if re.sub(r"\d+$", "#", n) not in numbered and n not in known]
    # One heading is enough, since TF in "TF,target" is a gene too.
    if any(_HEADING.fullmatch(name) or ID_NAME.fullmatch(name) for name in strangers):
        return True
    if len(strangers) < len(names) or not (ids.str.len() > 1).any():
        return False
    if _NUMBERED_ENDS.fullmatch("\t".join(names)):
        return True
    words = pd.Index([name for name in names if " " in name or not re.search(r"\d", name)])
    if by_numbers is False or words.empty:
        return False
    are_symbols = all(word.isupper() and len(word) <= _LONGEST_SYMBOL for word in words)
    may_be_symbols = are_symbols and not ids.str.contains(r"\d{4}").all()
    if not (may_be_symbols or _shapes(words).isin(_shapes(ids).unique()).all()):
        return True
    # Two new symbols would be an edge that touches no other, which is rare.
    if may_be_symbols and len(words) == 1:
        return False
    raise InputError(
        f"its first line ({listing(names)}) may be a header or genes; above genes put a line "
        f"{'gene' if len(names) == 1 else 'source, target'}, or name the columns so"
    )


def numbers_say(head: Head) -> bool | None:
    """True if a word stands above a column of numbers, and False if a number does."""
    rows = [row for row in head.rows[1:] if row]
    if rows and all(len(row) == len(head.top) + 1 and row[-1].strip() for row in rows):
        return True  # R leaves out the first name.
    verdicts = set()
    for column, name in enumerate(head.top):
        cells = {row[column].strip() for row in rows if column < len(row)}.difference(MISSING)
        if cells and all(map(NUMBER.fullmatch, cells)) and name not in MISSING:
            verdicts.add(not (NUMBER.fullmatch(name) or name.lower().endswith("inf")))
    return any(verdicts) if verdicts else None


def _shapes(ids: pd.Index) -> pd.Index:
    """TP53 and ACTB have one shape, Actb and Kinase another, and C1orf112 a third."""
    for run, mark in ((r"\d{4,}", "#"), (r"\d+$", ""), ("[A-Z]+", "A"), ("[a-z]+", "a")):
        ids = ids.astype(str).str.replace(run, mark, regex=True)
    return ids
