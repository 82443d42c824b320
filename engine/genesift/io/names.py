"""How the field spells the names of columns, genes and samples. This needs only pandas."""

import re
from collections.abc import Iterable
from pathlib import Path

import numpy as np
import pandas as pd

from genesift.errors import listing
from genesift.notices import Notices

log = Notices(__name__)

MISSING = ["", "NA", "NaN", "nan", "N/A", "n/a", "#N/A", "null", "Null", "NULL"]
"""Spellings of a missing number. In a column of text they are text: a gene can be called NA."""

ID_NAME = re.compile(
    r"""\#?(?:
        (?:.*[ _.-])?id | (?-i:.*[a-z]I[Dd]) | (?:uu?|[eps]|case|cell)id | \# | no\.
        | idx | index | __index_level_\d+__ | unnamed:[ ]0(?:\.\d+)? | \.\.\.1
        | name | feature | term | symbol | barcode | accession | identifier
        | ensembl | entrez(?:[ _.-]?gene)?(?:id)?
        | (?:row|sample|gene|patient|subject|participant|donor|specimen|probe|record)
          (?:[ _.-]?(?:id|names?|no\.?|nr|number|symbol))?
    )""",
    re.IGNORECASE | re.VERBOSE,
)
"""Column names that announce identifiers. Such a column is text, even if it holds numbers."""

SUMMARY_ROW = re.compile(
    r"_{0,2}(?:no_feature|ambiguous|too_low_aQual|not_aligned|alignment_not_unique)"
    r"|N_(?:unmapped|multimapping|noFeature|ambiguous)"
)
"""Rows in which HTSeq and STAR count the reads that belong to no gene."""

FILE_ENDINGS = re.compile(
    r"(?i)(?:[._-]?(?:Aligned|ReadsPerGene)|[._](?:gz|bz2|xz|zst|txt|tsv|csv|tab|bam|sam|cram|out"
    r"|sorted(?:ByCoord)?|(?:htseq[-_]?|feature)?counts?|htseq|quant|(?:genes|isoforms)\.results))+$"
)
"""What programs add to a sample's name in the names of its files."""

_MONTH = "(?:feb|m[aä]r|mrz|apr|sept?|o[ck]t|nov|de[cz])"
_DATE = re.compile(
    rf"(?im)^(?:\d\d?[-. ]+{_MONTH}(?:-\d+)?|{_MONTH}[- ]\d\d|"
    r"\d{4}-\d\d-\d\d(?: 00:00:00)?|\d\d?[/.]\d\d?[/.]\d{4})$"
)
_DATE_SERIAL = re.compile(r"(?m)^(?:3[6-9]|4\d)\d{3}$")
"""Excel's numbers for the days of 1998 to 2036."""


def trimmed(ids: Iterable[object]) -> pd.Index:
    """Ids as text without spaces around it; a missing one is empty."""
    return pd.Index(ids, dtype=object).fillna("").astype(str).str.strip()


def is_among(ids: pd.Index, others: pd.Index) -> np.ndarray:
    """As `isin`, which for text makes an Arrow scalar of each of `others`, one by one."""
    return others.unique().get_indexer(ids) >= 0


def plain_ids(ids: Iterable[object]) -> pd.Index:
    """Trimmed ids, without an Ensembl or RefSeq version or the `.0` of a float."""
    versioned = r"^(ENS[A-Z]*\d+|[NX][MRP]_\d+)\.\d+$|^(\d+)\.0$"
    return trimmed(ids).str.replace(versioned, r"\1\2", regex=True)


def short_name(file: str) -> str:
    """A sample's name from the path of its alignments or counts."""
    return FILE_ENDINGS.sub("", re.split(r"[/\\]", file)[-1])


def snake_case(name: object) -> str:
    """A column's name in lower case, with underscores for spaces and punctuation."""
    return re.sub(r"[\W_]+", "_", str(name).strip().casefold())


def report_dates(names: Iterable[str], path: Path) -> None:
    """Warn of gene symbols, such as SEPT2 and MARCH1, that a spreadsheet turned into dates."""
    text = "\n".join(names.tolist() if isinstance(names, pd.Index | pd.Series) else names)
    half = (text.count("\n") + 1) / 2
    dates = _DATE.findall(text)
    # Among Entrez ids, such a number is one more of them.
    if (serials := _DATE_SERIAL.findall(text)) and len(re.findall(r"(?m)^\d+$", text)) < half:
        dates += serials
    if 0 < len(dates) <= half:
        log.warning(
            "%s: %s may be gene symbols that a spreadsheet turned into dates", path, listing(dates)
        )
