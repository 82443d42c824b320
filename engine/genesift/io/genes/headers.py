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
    if (by_numbers := numbers_say(head)) is True or "" in names:
        return True
    if any(name in ids or name in known for name in names):
        return False
    # "gene1" is a heading, unless the ids below go on with "gene7".
    numbered = ids.str.replace(r"\d+$", "#", regex=True)
    if any(re.sub(r"\d+$", "#", name) in numbered for name in names):
        return False
    if any(_HEADING.fullmatch(name) or ID_NAME.fullmatch(name) for name in names):
        return True
    words = pd.Index([name for name in names if " " in name or not re.search(r"\d", name)])
    if by_numbers is False or words.empty or ids.empty:
        return False
    are_symbols = all(word.isupper() and len(word) <= _LONGEST_SYMBOL for word in words)
    if are_symbols and not ids.str.contains(r"\d{4}").all():
        return False
    if not _shapes(words).isin(_shapes(ids)).all():
        return True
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
    """TP53 and ACTB have one shape, and Actb and Kinase another."""
    for run, mark in ((r"\d{4,}", "#"), (r"\d+", ""), ("[A-Z]+", "A"), ("[a-z]+", "a")):
        ids = ids.astype(str).str.replace(run, mark, regex=True)
    return ids
