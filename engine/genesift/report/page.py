"""The report of a results folder."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import cast

from matplotlib.figure import Figure

from genesift.errors import InputError, unknown
from genesift.report.canvas import house_style, render
from genesift.report.cnn import cnn_page
from genesift.report.degnet import degnet_page
from genesift.report.folder import expecting_results
from genesift.report.panel import panel_page
from genesift.report.publish import Page, publish
from genesift.report.sweep import sweep_page
from genesift.report.validation import validation_page
from genesift.results.folder import claimed
from genesift.results.summary import read_summary

_PAGES = {
    "sweep": sweep_page,
    "degnet": degnet_page,
    "cnn": cnn_page,
    "panel": panel_page,
    "validation": validation_page,
}


def write_report(folder: str | Path) -> Path:
    """Draw report.html and figures/ again.

    Parameters
    ----------
    folder : str or Path
        A results folder.

    Returns
    -------
    Path
        The page.
    """
    folder = Path(folder).expanduser()
    read_summary(folder)  # before the claim, which would create a misspelt folder
    with claimed(folder), _page(folder) as page:
        return publish(page, folder)


def draw_figures(folder: Path) -> dict[str, Figure]:
    """The figures of the report on `folder`, by name. Nothing is written."""
    with _page(folder) as page:
        return {name: cast(Figure, axes.figure) for name, axes in page.figures.items()}


def draw_picture(folder: Path, name: str) -> bytes:
    """One of those figures as SVG; the first, if there is none of that name."""
    with _page(folder) as page:
        return render(name, page.figures.get(name) or next(iter(page.figures.values()))).svg


@contextmanager
def _page(folder: Path) -> Iterator[Page]:
    with expecting_results(folder), house_style():
        summary = read_summary(folder)
        if summary["study"] not in _PAGES:
            raise InputError(f"{folder}: {unknown('study', summary['study'], _PAGES)}")
        yield _PAGES[summary["study"]](folder, summary)
