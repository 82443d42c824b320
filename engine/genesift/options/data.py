"""What a table's columns mean."""

from genesift.options.base import Options, option
from genesift.options.reading import AUTOMATIC, Layout


class Columns(Options):
    """Which column holds the classes, and how the table is laid out."""

    label: str | None = option(None, "Class column.  [default: label or class]", metavar="COLUMN")
    layout: Layout = AUTOMATIC
