"""Tables that a program or a provider lays out in its own way, known by their columns."""

import re
from collections.abc import Collection
from dataclasses import replace
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd

from genesift.errors import InputError, listing
from genesift.io.content import Describe, Source, beside
from genesift.io.expression.descriptions import SampleTable
from genesift.io.expression.matrices import read_matrix
from genesift.io.names import ID_NAME, is_among, trimmed
from genesift.io.tables.columns import number_like
from genesift.io.tables.frames import RawTable, find_column, respelt
from genesift.notices import Notices

log = Notices(__name__)

_PROTEINS = ("Protein IDs", "Majority protein IDs", "Gene names")
_INTENSITIES = ("lfq intensity ", "reporter intensity corrected ", "intensity ", "ibaq ")
_DECOYS = ("Reverse", "Potential contaminant", "Contaminant", "Only identified by site")
_PEDIGREE = ["FID", "IID", "PAT", "MAT", "SEX", "PHENOTYPE"]
_LARGEST_FAMILY = 20
_FEATURE_NAME = re.compile(
    r"(?i)(?:assay|olink|gene|protein|analyte|feature|variable|probe|metabolite|target|marker)"
    r"(?:[ _.]?(?:id|name|symbol))?"
)
_LONG_COLUMNS = 60


def read_gct(page: RawTable, path: Path, describe: Describe, labels: Collection[str]) -> Source:
    """GCT 1.2 or 1.3, whose second line counts the features, the samples and their descriptions."""
    assert page.head is not None
    sizes = [int(size) for size in re.findall(r"\d+", " ".join(page.head.titles[1]))]
    if len(sizes) not in (2, 4):
        raise InputError("line 2 of a GCT file must give the numbers of features and samples")
    n_rows, n_samples, n_descriptions, n_notes = [*sizes, 1, 0][:4]
    frame, header = page.frame, list(filter(None, page.head.top))
    if (len(frame), len(header)) != (n_notes + n_rows, 1 + n_descriptions + n_samples):
        raise InputError(
            f"line 2 announces {n_rows:,} features and {n_samples:,} samples, but it has "
            f"{len(frame) - n_notes:,} and {len(header) - 1 - n_descriptions:,}; is it cut short?"
        )
    samples = [name for name in header[-n_samples:] if name in frame]
    notes = [*labels, *trimmed(frame.iloc[:n_notes, 0])]
    source = read_matrix(
        page, path, describe, id_column=frame.columns[0], labels=notes, samples=samples
    )
    return replace(source, format="GCT")


def read_maxquant(
    page: RawTable, path: Path, describe: Describe, table: SampleTable | None, id_column: str | None
) -> Source | None:
    """MaxQuant's `proteinGroups.txt`, or None for any other table.

    One kind of intensity is read, without decoys and contaminants. Zero means not quantified.
    """
    columns = page.frame.columns
    # R writes dots for spaces.
    plain = columns.str.lower().str.replace(r"[._]", " ", regex=True)
    is_sample = ~plain.str.fullmatch("ibaq peptides|intensity [lmh]")
    kinds = {start: columns[plain.str.startswith(start) & is_sample] for start in _INTENSITIES}
    kinds = {start: names for start, names in kinds.items() if len(names)}
    frame = respelt(page.frame, optional=[*_PROTEINS, *_DECOYS]) if kinds else None
    if frame is None or not frame.columns.isin(_PROTEINS[:2]).any():
        return None
    is_decoy = frame.filter(_DECOYS).eq("+").any(axis=1)
    if is_decoy.any():
        log.info(f"{path}: left out {is_decoy.sum():,} decoys, contaminants and single sites")
    named = [start for start, names in kinds.items() if table and table.count_named(names)]
    start = (named or list(kinds))[0]
    log.info(f"{path}: reading the columns that start with {kinds[start][0][: len(start) - 1]!r}")
    samples = kinds[start] if named else kinds[start].str.slice(len(start))
    notes = frame.filter(list(dict.fromkeys([*_PROTEINS, find_column(frame, id_column or "")])))
    kept = beside(notes, frame[kinds[start]].set_axis(samples, axis=1))[~is_decoy]
    key = id_column or notes.columns[0]
    page = replace(page, frame=kept)
    source = read_matrix(page, path, describe, id_column=key, samples=samples.tolist())
    values = np.where(source.values == 0, np.nan, np.asarray(source.values))
    return replace(source, values=values, format="MaxQuant", scale="linear")


def read_plink(table: pd.DataFrame, path: Path, describe: Describe) -> Source | None:
    """The counts of alleles that PLINK's `--recode A` writes, or None for any other table.

    The phenotype is 1 for controls, 2 for cases, and −9 or 0 if it is unknown.
    """
    frame = respelt(table, "IID", "PHENOTYPE", optional=["FID", "PAT", "MAT", "SEX"])
    if frame is None:
        return None
    words = frame.select_dtypes(exclude="number").drop(columns=_PEDIGREE, errors="ignore")
    if mixed := [name for name, cells in words.items() if number_like(cells).any()]:
        raise InputError(f"column {listing(mixed)} holds text among the counts of an allele")
    people = frame.filter([*_PEDIGREE, *words]).astype({"IID": str})
    names = people["IID"]
    if not names.is_unique and "FID" in people:
        names = people["FID"].astype(str) + "_" + names
    people = people.set_axis(pd.Index(names, name="sample"))
    phenotype = pd.to_numeric(people["PHENOTYPE"], errors="coerce")
    if phenotype.notna().any():
        is_binary = phenotype.dropna().isin([-9, 0, 1, 2]).all() and (phenotype == 2).any()
        people["PHENOTYPE"] = phenotype.mask(phenotype.isin([-9, 0] if is_binary else [-9]))
    rows = describe(people.index)
    genotypes = frame.drop(columns=people.columns)[is_among(people.index, rows.index)]
    # Many files put everyone in one family, or use the column for populations.
    n_families = people["FID"].nunique() if "FID" in people else 0
    has_families = max(2, len(people) / _LARGEST_FAMILY) < n_families < len(people)
    return Source(
        np.array(genotypes.to_numpy(np.float32), order="C"),
        pd.DataFrame(index=genotypes.columns.rename("feature")),
        beside(rows, people.loc[rows.index]),
        {"data": path},
        "PLINK",
        label="PHENOTYPE",
        positive="2" if set(people["PHENOTYPE"].dropna()) == {1, 2} else None,
        groups="FID" if has_families else None,
        scale="none",
    )


def read_long(
    frame: pd.DataFrame, path: Path, describe: Describe, labels: Collection[str]
) -> Source | None:
    """A table with a row for each sample and feature, as Olink's. None for any other table."""
    if frame.shape[1] > _LONG_COLUMNS:
        return None
    olink = respelt(frame, "SampleID", "Assay", "NPX", optional=["OlinkID"])
    frame, is_olink = (frame, False) if olink is None else (olink, True)
    if not (keys := _olink_keys(frame) if is_olink else _crossed_columns(frame, labels)):
        return None
    sample, feature = keys
    of_sample, of_feature = (_constant_within(frame, key) for key in keys)
    varying = frame.drop(columns=[*of_sample, *of_feature]).select_dtypes("number").columns
    value = "NPX" if is_olink else varying[0] if len(varying) == 1 else None
    if value is None and not (len(varying) and _FEATURE_NAME.fullmatch(feature)):
        return None
    what = f"is a long table, with a row for each {sample!r} and {feature!r}"
    if value is None:
        raise InputError(f"{what}; of {listing(varying)}, drop all but one with --ignore")
    if (is_again := frame.duplicated(keys)).any():
        raise InputError(
            f"{what}, but has {listing(frame[sample][is_again].unique())} several times; "
            "remove the rows of control and bridging samples, or give them distinct names"
        )
    log.info(f"{path}: {what}; its values are {value!r}")
    frame = frame.dropna(subset=keys)
    notes = frame.drop_duplicates(sample).set_index(sample)[of_sample.drop(sample)]
    terms = frame.drop_duplicates(feature).set_index(feature)[of_feature.drop(feature)]
    wide = frame.pivot(index=feature, columns=sample, values=value).loc[terms.index, notes.index]
    page = RawTable(wide.rename_axis("feature").reset_index())
    source = read_matrix(page, path, describe, id_column="feature", samples=notes.index.tolist())
    return replace(
        source,
        features=terms.rename_axis("feature"),
        rows=beside(source.rows, notes.loc[source.rows.index]),
        format="Olink" if is_olink else "long table",
        scale="log" if is_olink else None,
    )


def _olink_keys(frame: pd.DataFrame) -> list[str]:
    """A protein that is on several panels has an id on each."""
    is_repeated = "OlinkID" in frame and frame["OlinkID"].nunique() > frame["Assay"].nunique()
    return ["SampleID", "OlinkID" if is_repeated else "Assay"]


def _crossed_columns(frame: pd.DataFrame, labels: Collection[str]) -> list[str]:
    """A column of samples and another of text, nearly every pair of whose values has one row."""
    classes = [find_column(frame, name) for name in labels]
    text = [name for name, kind in frame.dtypes.items() if kind == "str" and name not in classes]
    samples = list(filter(ID_NAME.fullmatch, text))
    if (label := find_column(frame, *labels)) and frame.select_dtypes("number").shape[1] == 1:
        # One column of numbers is no table of features, whatever the samples' column is called.
        samples += [name for name in text if label in _constant_within(frame, name)]
    samples = [name for name in samples if not _FEATURE_NAME.fullmatch(name)]
    sizes = {name: frame[name].nunique() for name in text if samples and len(text) > 1}
    for sample, feature in product(samples, sizes):
        fills = 0.8 <= len(frame) / max(sizes[sample] * sizes[feature], 1) <= 1
        is_large = min(sizes[sample], sizes[feature]) > 2
        if fills and is_large and not frame.duplicated([sample, feature]).any():
            return [sample, feature]
    return []


def _constant_within(frame: pd.DataFrame, key: str) -> pd.Index:
    counts = frame.groupby(frame[key].to_numpy()).nunique().max()
    return counts.index[counts <= 1]
