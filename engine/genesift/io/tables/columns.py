"""What a column holds: numbers, a mix that is a mistake, or classes."""

import re
import unicodedata

import numpy as np
import pandas as pd

from genesift.errors import InputError
from genesift.io.names import MISSING

LABEL_NAMES = ("label", "class")
_NUMBER_LIKE = r"[\s(<>~$€£−+-]*\d[\d\s\xa0\u202f.,']*(?:[eE][-+]?\d+)?[%)−-]?"


def number_like(column: pd.Series) -> pd.Series:
    """For each cell, whether its text looks like a number."""
    return column.astype(str).astype(object).str.fullmatch(_NUMBER_LIKE, na=False)


def is_plain(column: pd.Series) -> bool:
    """Cells from Parquet may also be lists or records."""
    return column.dtype != object or all(map(pd.api.types.is_scalar, column))


def holds_numbers(column: pd.Series) -> bool:
    """Whether a column that did not parse as numbers is a feature. A mix is an error."""
    kind = pd.api.types.infer_dtype(column)
    if kind in ("boolean", "decimal", "integer", "floating", "categorical"):
        return pd.to_numeric(column.dropna().astype(object), errors="coerce").notna().all()
    if not number_like(column).any():
        return False
    text = column.astype(str).astype(object).mask(column.isna(), "").str
    is_word = pd.to_numeric(text.replace(",", "."), errors="coerce").isna()
    # If every cell could be a number, the rarer of the two decimal marks is the fault.
    marks = sorted((text.contains(mark, regex=False) for mark in ",."), key=sum)
    suspects = [is_word & ~text.strip().isin(MISSING), *marks, is_word, ~is_word]
    row = next(bad for bad in suspects if bad.any()).argmax()
    name = row + 1 if column.index[row] == "" else column.index[row]
    raise InputError(
        f"row {name}, column {column.name!r} holds the text "
        f"{text.strip().iloc[row]!r}, but a plain number is needed; "
        "correct it, check --decimal, or drop the column with --ignore"
    )


def as_classes(column: pd.Series) -> pd.Series:
    """Labels as plain values: whole numbers as integers, and NA and its kin as missing."""
    if column.dtype.kind not in "biuf":
        column = column.astype(object)
        if not is_plain(column):
            raise InputError(
                f"column {column.name!r} holds lists or records, not one class per row"
            )
        codes, names = pd.factorize(column)
        trimmed = [name.strip() if isinstance(name, str) else name for name in names]
        column = pd.Series(
            np.array([*trimmed, None], object)[codes], column.index, object, column.name
        )
        column = column.where(column.notna() & ~column.isin(MISSING)).infer_objects()
        if all(re.fullmatch(r"0|-?[1-9]\d{0,8}", str(name)) for name in column.dropna().unique()):
            column = column.astype(np.float64)
    if column.dtype.kind in "iuf" and (column.dropna() % 1 == 0).all():
        return column.astype("Int64" if column.hasnans else np.int64)
    return column.astype(bool) if column.dtype.kind == "b" and not column.hasnans else column


def require_one_spelling(labels: pd.Series) -> None:
    """A slip of the keyboard must not become a class of its own."""
    seen: dict[str, str] = {}
    for name in map(str, labels.unique()):
        key = unicodedata.normalize("NFKC", name).casefold().rstrip(".").removesuffix(".0")
        if seen.setdefault(key, name) != name:
            raise InputError(
                f"column {labels.name!r} holds both {seen[key]!r} and {name!r}; "
                "spell each class in one way, and different classes differently"
            )
