"""Where the data are, and what their columns and values mean."""

from pathlib import Path
from typing import Literal

from genesift.options.base import Options, option
from genesift.options.reading import AUTOMATIC, Layout

Scale = Literal["counts", "linear", "log", "none"]
"""What the values are. `none` stands for anything that is taken as given."""

DATA = (
    "A table with a row per sample, an .h5ad file, or genes × samples with --samples: "
    "a file, a folder with a file per sample, a GEO file or a GDC download."
)


class SampleFiles(Options):
    """The tables that describe a matrix's samples, and how the data are laid out."""

    samples: Path | None = option(None, "Sample table, GEO series matrix or GDC sample sheet.")
    clinical: Path | None = option(None, "GDC's clinical table.")
    layer: str | None = option(None, "Layer of an .h5ad file, or 'raw'.", metavar="NAME")
    layout: Layout = AUTOMATIC


class Scaled(Options):
    """What the values are."""

    scale: Literal["auto", "counts", "linear", "log", "none"] = option(
        "auto", "What the values are; none takes them as given."
    )


class Features(Scaled):
    """What the values are, and which further columns are features."""

    keep: tuple[str, ...] = option(
        (), "Make this column a feature, text as indicators; may be repeated.", metavar="COLUMN"
    )


class Labelling(Options):
    """Which columns hold the classes and the groups."""

    label: str | None = option(None, "Class column.  [default: label or class]", metavar="COLUMN")
    groups: str | None = option(
        None,
        "Rows that share this value stay together.  [default: found in the data]",
        metavar="COLUMN|none",
    )


class Meaning(Labelling, Features):
    """What the columns are, where the data alone do not tell."""


class Columns(SampleFiles, Meaning):
    """How labelled data are read and understood."""


class NewRows(SampleFiles, Scaled):
    """How the data for a saved model are read."""


class CohortRows(Labelling, NewRows):
    """How labelled data for a saved model are read."""
