"""Turning a page's content into report.html and the files beside it."""

from base64 import b64encode
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import pandas as pd
from jinja2 import Environment, PackageLoader, StrictUndefined
from matplotlib.axes import Axes

from genesift.io.tables.writing import write_table
from genesift.report import words
from genesift.report.canvas import render
from genesift.results.contents import REPORT
from genesift.results.folder import publishing


@dataclass(frozen=True)
class Page:
    """A template, and all that goes into it or beside it."""

    template: str
    content: Mapping[str, Any]
    figures: Mapping[str, Axes]
    """By file name, without the suffix."""
    tables: Mapping[str, pd.DataFrame] = field(default_factory=dict)
    """By file name."""


def publish(page: Page, folder: Path) -> Path:
    """Write all of the page's files into `folder`, or none."""
    pictures = {name: render(name, axes) for name, axes in page.figures.items()}
    template = _environment().get_template(page.template)
    html = template.render(page.content, pictures=pictures, kind=Path(page.template).stem)
    with publishing(folder, "report") as staged:
        (staged / REPORT).write_text(html, encoding="utf-8")
        (staged / "figures").mkdir()
        for name, picture in pictures.items():
            (staged / "figures" / f"{name}.svg").write_bytes(picture.svg)
            (staged / "figures" / f"{name}.png").write_bytes(picture.png)
        for name, table in page.tables.items():
            write_table(table, staged / name)
    return folder / REPORT


def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader("genesift.report", ""),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    formats = words.score, words.interval, words.number, words.counted, words.percent
    environment.filters |= {function.__name__: function for function in formats}
    environment.filters |= {
        "sentence_case": words.sentence_case,
        "rounded_rule": words.rounded_rule,
        "base64": lambda content: b64encode(content).decode(),
    }
    environment.globals |= {
        "METRIC_NAMES": words.METRIC_NAMES,
        "CATEGORY_NAMES": words.CATEGORY_NAMES,
    }
    return environment
