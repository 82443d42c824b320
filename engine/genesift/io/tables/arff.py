"""Weka's ARFF files, through SciPy."""

import io
from pathlib import Path

import pandas as pd

from genesift.errors import InputError
from genesift.imports import importing
from genesift.io.content import Source
from genesift.io.streams import read_utf8
from genesift.io.tables.cells import typed_frame


def read_arff(path: Path, encoding: str) -> Source:
    """A plain table, whose label is its last attribute if that is nominal."""
    with importing():
        from scipy.io import arff

    text = io.StringIO(read_utf8(path, encoding).decode())
    try:
        records, header = arff.loadarff(text)
    except (OSError, ValueError, IndexError, StopIteration, NotImplementedError) as error:
        raise InputError(
            f"is an ARFF file that cannot be read ({error!r}); only dense numeric and nominal "
            "attributes can, so save it from Weka as CSV"
        ) from None
    frame = pd.DataFrame(records)
    nominal = [name for name in frame if header[name][0] == "nominal"]
    if nominal:
        words = frame[nominal].map(bytes.decode).astype(str).replace("?", None)
        frame[nominal] = typed_frame(words, ".", nominal)
    label = frame.columns[-1] if frame.columns[-1] in nominal else None
    return Source(None, pd.DataFrame(), frame, {"data": path}, "ARFF", label=label)
