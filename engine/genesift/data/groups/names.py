"""What the names of columns and rows say about subjects."""

import re
from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

_SUBJECT = (
    "patient|pat|pt|subject|subj|participant|donor|case|individual|indiv|person|volunteer|proband"
    "|animal|mouse|rat|pid|usubjid|mrn|paciente|paziente|pacjent|patiënt|sujet|sujeto|soggetto"
    "|spender|donneur|donante|maus|souris|пациент|患者|病人|被験者|환자"
)
_NUMBER = "id|identifier|no|nr|num|number|nummer|numero|code|name|barcode|submitterid|编号|番号"
_SUBJECT_COLUMN = re.compile(f"(?:{_NUMBER})?(?:{_SUBJECT})s?(?:{_NUMBER})?")
_CLUSTERING = re.compile("clust|leiden|louvain|kmeans|snnres|type|annotation")
_TCGA_PATIENT = r"^((?:TCGA|TARGET)[-._][0-9A-Z]{2}[-._][0-9A-Z]{4,6}|GTEX[-._][0-9A-Z]{4,5})"

_MARK, _FIELD = r"[-_.:/#|( ]+", r"[^-_.:/#|( ]*"
_STEMS = (
    (f"{_MARK}{_FIELD}$", ""),  # 309_1
    (f"(?:{_MARK}{_FIELD}){{2}}$", ""),  # P7_day3_a
    (f"{_MARK}.*", ""),  # P7_left_day3_a
    (f"^{_FIELD}{_MARK}", ""),  # day3_P7
    (f"^{_FIELD}{_MARK}({_FIELD}){_MARK}.*", r"\1"),  # s12_P7_a
    (r"(\d)\D+\d*$", r"\1"),  # P7b, P7rep2
    (r"^\D+", ""),  # T7 and N7
)
_SAMPLED_IDS = 1000


def names_subjects(column: object) -> bool:
    """Whether a column's name says that it holds subjects, as `PatientID` and `mouse no.` do."""
    return bool(_SUBJECT_COLUMN.fullmatch(_letters(column)))


def subject_positions(columns: Sequence[object]) -> list[int]:
    """The positions of the `columns` whose names say that they hold subjects."""
    if (names := pd.Index(columns)).dtype.kind in "iu":
        return []
    names = names.to_flat_index().astype(str)
    # Probes and genes are mostly numbered, which spares a wide table the slower test.
    unnumbered = np.flatnonzero(~names.str.contains(r"\d"))
    return [
        int(i)
        for i, name in zip(unnumbered, names[unnumbered], strict=True)
        if names_subjects(name)
    ]


def names_clusters(column: object) -> bool:
    """Whether a column's name says that it was made from the values, as `leiden` does."""
    return bool(_CLUSTERING.search(_letters(column)))


def _letters(name: object) -> str:
    return re.sub(r"[\W_]", "", str(name).casefold())


def barcode_patients(ids: pd.Series) -> pd.Series | None:
    """The patient in each TCGA, TARGET or GTEx barcode, if `ids` (text) hold any."""
    if not ids.str.contains(r"(?i)^(?:TCGA|TARGET|GTEX)", na=False).any():
        return None
    return ids.str.upper().str.extract(_TCGA_PATIENT, expand=False).str.replace(".", "-")


def stems(ids: pd.Series) -> Iterator[pd.Series]:
    """Each way to cut a replicate's mark off `ids` (text) that may leave a subject."""
    sample = ids.sample(min(len(ids), _SAMPLED_IDS), random_state=0)
    seen = [sample]
    for pattern, kept in _STEMS:
        cut = sample.str.replace(pattern, kept, regex=True)
        # Cutting a prefix that all ids share joins none of them.
        is_shared = pattern.startswith("^") and (sample.str.len() - cut.str.len()).nunique() == 1
        is_shared = is_shared and sample.str.extract(f"({pattern})")[0].nunique() == 1
        if cut.nunique() > 2 and not is_shared and not any(map(cut.equals, seen)):
            seen.append(cut)
            yield ids.str.replace(pattern, kept, regex=True)
    # P071 and P072 have no mark. Running numbers end in all ten digits, and replicates in few.
    for width in (1, 2):
        cut, n_endings = sample.str[:-width], sample.str[-width:].nunique()
        is_few = 1 < n_endings <= min(len(sample) / 6, 9 if width == 1 else 30)
        if is_few and not any(map(cut.equals, seen)):
            yield ids.str[:-width]
