"""Two sweeps or panels side by side: how far their rankings and their classes agree."""

from dataclasses import dataclass
from pathlib import Path
from typing import cast

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from genesift.errors import InputError, require_at_least
from genesift.notices import Notices
from genesift.report import charts, curves
from genesift.report.canvas import house_style
from genesift.report.folder import class_names, expecting_results, read_ranking, read_scores
from genesift.report.publish import Page, publish
from genesift.report.sweep import MOST_CATEGORIES, category_counts
from genesift.report.venn import venn
from genesift.results.contents import all_files
from genesift.results.folder import claimed, require_room
from genesift.results.manifest import read_manifest
from genesift.results.schema import Summary, Winner
from genesift.results.summary import read_summary

log = Notices(__name__)

_ZOOM = 500


@dataclass(frozen=True, eq=False)
class Compared:
    """One side of a comparison."""

    name: str
    summary: Summary
    ranking: pd.DataFrame
    classes: pd.Series
    """Each row's class, as a category, by id. Empty if the table gave its rows no ids."""


def write_comparison(
    first: str | Path, second: str | Path, out: str | Path, *, top: int = 100
) -> Path:
    """Compare two sweeps or panels: their rankings, classes and scores.

    Parameters
    ----------
    first, second : str or Path
        Their results folders.
    out : str or Path
        The folder for the page, its figures and its tables.
    top : int
        How many features of each are split into shared and own.

    Returns
    -------
    Path
        The page.
    """
    first, second, out = (Path(folder).expanduser() for folder in (first, second, out))
    require_at_least(1, top=top)
    require_room(out, all_files("comparison"))
    if any(entry.part not in ("report", "single") for entry in read_manifest(out).values()):
        raise InputError(f"{out}: is a results folder; choose another --out")
    names = [folder.resolve().name for folder in (first, second)]
    if names[0] == names[1]:
        names = [f"{names[0]} 1", f"{names[1]} 2"]
    one, other = _read_study(first, names[0]), _read_study(second, names[1])
    with claimed(out), expecting_results(first, second), house_style():
        return publish(_page(one, other, top), out)


def _read_study(folder: Path, name: str) -> Compared:
    summary = read_summary(folder)
    if summary["study"] == "panel":
        winner = {**summary["panel"], "best_size": summary["panel"]["size"]}
        summary["winner"] = cast(Winner, winner)
    elif summary["study"] != "sweep":
        raise InputError(
            f"{folder}: holds the results of {summary['study']}, but compare needs a sweep or panel"
        )
    with expecting_results(folder):
        arrays, details = read_scores(folder, ["row", "truth"])
        ids, words = pd.Index(details["row_ids"]), class_names(summary)
        rows, firsts = np.unique(arrays["row"], return_index=True)
        labels = pd.Categorical.from_codes(arrays["truth"][firsts], details["classes"])
        classes = pd.Series(labels, ids[rows])
        if len(set(words.values())) == len(words):
            classes = classes.cat.rename_categories(words)
        # Mere row numbers would match rows that have nothing to do with each other.
        is_numbered = ids.tolist() == list(map(str, range(1, len(ids) + 1)))
        return Compared(
            name, summary, read_ranking(folder), classes.iloc[:0] if is_numbered else classes
        )


def _page(first: Compared, second: Compared, top: int) -> Page:
    figures: dict[str, Axes] = {}
    tables: dict[str, pd.DataFrame] = {}
    top, crossed = min(top, len(first.ranking), len(second.ranking)), None
    if first.ranking["feature"].isin(second.ranking["feature"]).any():
        curve = tables["jaccard.tsv"] = jaccard_table(first, second)
        tables["terms.tsv"] = top_terms(first.ranking, second.ranking, top)
        figures["jaccard"] = curves.jaccard_curve(
            curve[:_ZOOM], "Top of the rankings", logarithmic=False
        )
        if len(curve) > _ZOOM:
            figures["jaccard-all"] = curves.jaccard_curve(curve, "Whole rankings", logarithmic=True)
    else:
        log.warning("the rankings have no feature in common, so their overlap is left out")
    if first.classes.index.isin(second.classes.index).any():
        both = pd.concat({"first": first.classes, "second": second.classes}, axis=1)
        tables["classes.tsv"] = both.astype(object).rename_axis("id").reset_index()
        crossed = _cross_counts(both)
        if crossed.shape == (3, 3):
            sets = [(s.name, name) for s in (first, second) for name in s.classes.cat.categories]
            figures["venn"] = venn(crossed, sets, "Classes of the two studies")
    else:
        log.warning("the studies have no row ids in common, so their classes are not compared")
    best = [
        category_counts(s.ranking, {s.name: s.summary["winner"]["best_size"]})
        for s in (first, second)
    ]
    if all(counts is not None for counts in best):
        counts = pd.concat(best, axis=1).fillna(0).astype(int)
        figures["categories"] = charts.bars("The best subsets", "Terms", counts[:MOST_CATEGORIES])
    content = {"first": first, "second": second, "top": top, "tables": tables, "crossed": crossed}
    return Page("comparison.html", content, figures, tables)


def jaccard_table(first: Compared, second: Compared) -> pd.DataFrame:
    """For each size, the overlap of the two tops, and about what random rankings would give."""
    one, other = (pd.Index(study.ranking["feature"]) for study in (first, second))
    positions = other.get_indexer(one)
    in_both = np.flatnonzero(positions >= 0)
    sizes = np.arange(1, min(len(one), len(other)) + 1)
    shared = np.sort(np.maximum(in_both, positions[in_both])).searchsorted(sizes)
    widths = [study.summary["data"]["features"] for study in (first, second)]
    # A ranking that was cut short does not tell which other features its table had.
    common = len(in_both) if widths == [len(one), len(other)] else min(widths)
    expected = common * (sizes / widths[0]) * (sizes / widths[1])
    return pd.DataFrame(
        {
            "size": sizes,
            "shared": shared,
            "jaccard": shared / (2 * sizes - shared),
            "chance": expected / (2 * sizes - expected),
        }
    )


def top_terms(first: pd.DataFrame, second: pd.DataFrame, top: int) -> pd.DataFrame:
    """The features in the `top` of both rankings, then those in only the first or the second."""
    about = pd.concat([first[:top], second[:top]]).filter(["feature", "name", "category"])
    terms = about.drop_duplicates("feature").reset_index(drop=True)
    for column, ranking in (("rank_first", first), ("rank_second", second)):
        terms[column] = terms["feature"].map(ranking.set_index("feature")["rank"]).astype("Int64")
    ranks = terms[["rank_first", "rank_second"]].to_numpy(float, na_value=np.inf)
    is_top = ranks <= top
    group = np.where(is_top.all(axis=1), 0, 1 + is_top[:, 1])
    terms["top_in"] = np.array(["both", "first", "second"])[group]
    return terms.iloc[np.lexsort(((np.where(is_top, ranks, 0)).sum(axis=1), group))]


def _cross_counts(both: pd.DataFrame) -> np.ndarray:
    """The first study's classes by the second's. The last row and column count absent rows."""
    counts = np.zeros([len(column.cat.categories) + 1 for _, column in both.items()], int)
    np.add.at(counts, (both["first"].cat.codes, both["second"].cat.codes), 1)
    return counts
