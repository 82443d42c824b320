"""How a table is laid out, where the file alone does not tell."""

import re
from collections.abc import Mapping
from typing import Any, Literal

from genesift.errors import InputError, require_choice
from genesift.options.base import Options, option


class Layout(Options):
    """How a table is laid out, where the file alone does not tell."""

    encoding: str = option("utf-8", "Text encoding.", metavar="NAME")
    separator: str | None = option(None, "Cell separator, or 'tab'.", metavar="CHAR")
    decimal: Literal[".", ","] | None = option(None, "Decimal mark.")
    sheet: str | None = option(None, "Sheet to read.  [default: the first]", metavar="NAME")
    skip_rows: int | None = option(None, "Lines above the header.", least=0)
    features_in_rows: bool = option(False, "Each column is a sample.")
    id_column: str | None = option(None, "Column that names the rows.", metavar="COLUMN")
    ignore: tuple[str, ...] = option((), "Column to drop; may be repeated.", metavar="COLUMN")

    def __post_init__(self) -> None:
        super().__post_init__()
        try:
            "".encode(self.encoding)
        except (LookupError, ValueError):
            raise InputError(f"unknown encoding {self.encoding!r}; try cp1252 or utf-16") from None
        if self.separator in ("tab", r"\t"):
            self.separator = "\t"
        if self.separator is not None and not re.fullmatch(r"[\t\x01\x1f !#-~]", self.separator):
            raise InputError(f"separator must be one character or 'tab', not {self.separator!r}")


AUTOMATIC = Layout()


def with_layout[Group: Options](kind: type[Group], options: Mapping[str, Any]) -> Group:
    """Options that hold a `layout`, from keywords that may name its fields as the flags do."""
    own, names = dict(options), Layout.__dataclass_fields__
    for name in own:
        require_choice("option", name, [*kind.__dataclass_fields__, *names])
    layout = Layout(**{name: own.pop(name) for name in names if name in own})
    return kind(**{"layout": layout, **own})
