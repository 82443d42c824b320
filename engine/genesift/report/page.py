"""The report of a results folder."""

from pathlib import Path

from genesift.errors import InputError, unknown
from genesift.report.canvas import house_style
from genesift.report.cnn import cnn_page
from genesift.report.degnet import degnet_page
from genesift.report.folder import expecting_results
from genesift.report.publish import publish
from genesift.report.sweep import sweep_page
from genesift.results.folder import claimed
from genesift.results.summary import read_summary

_PAGES = {"sweep": sweep_page, "degnet": degnet_page, "cnn": cnn_page}


def write_report(folder: Path) -> Path:
    """Draw report.html and figures/ from the results in `folder`. Returns the page's path."""
    folder = Path(folder)
    read_summary(folder)  # before the claim, which would create a misspelt folder
    with claimed(folder), expecting_results(folder), house_style():
        summary = read_summary(folder)
        if summary["study"] not in _PAGES:
            raise InputError(f"{folder}: {unknown('study', summary['study'], _PAGES)}")
        return publish(_PAGES[summary["study"]](folder, summary), folder)
