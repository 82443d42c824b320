"""The look that all figures share, and their rendering as SVG and PNG.

Margins are given in inches, since a layout engine would double the time that a figure takes.
"""

import io
import unicodedata
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from threading import RLock

from matplotlib import rcParams, style
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties, findfont, fontManager, get_font
from matplotlib.text import Text

from genesift.host import ignoring
from genesift.notices import Notices
from genesift.results.adoption import figure_mark

log = Notices(__name__)

COLOURS = (
    *("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9"),  # Okabe and Ito's
    *("#332288", "#8c510a", "#999933", "#882255", "#44aa99", "#000000"),
)
INK, GREY = "#1c2430", "#6b7480"
PANEL_WIDTH = 3.7
LINE_HEIGHT = 0.17

_ONE_DRAWS = RLock()
"""Matplotlib's settings belong to the process, so threads take turns."""
_POINTS = 8
_LONGEST_LABEL = 1.6
_CJK_FONTS = ("Noto Sans CJK JP", "WenQuanYi Zen Hei", "Arial Unicode MS", "Microsoft YaHei")
_STYLE = {
    "font.size": _POINTS,
    "font.sans-serif": ["DejaVu Sans", "Verdana", "Arial"],
    "text.parse_math": False,
    "text.color": INK,
    "axes.edgecolor": GREY,
    "axes.labelcolor": INK,
    "axes.linewidth": 0.6,
    "axes.spines.right": False,
    "axes.spines.top": False,
    "axes.formatter.useoffset": False,
    **{f"{axis}tick.color": GREY for axis in "xy"},
    **{f"{axis}tick.labelcolor": INK for axis in "xy"},
    **{f"{axis}tick.major.width": 0.6 for axis in "xy"},
    "lines.linewidth": 1.2,
    "legend.frameon": False,
    "legend.borderpad": 0,
    "legend.borderaxespad": 0,
    "legend.columnspacing": 1.2,
    "legend.handlelength": 1.5,
    "legend.handletextpad": 0.5,
    "svg.fonttype": "none",
    "svg.hashsalt": "genesift",
}


@dataclass(frozen=True)
class Picture:
    """A rendered figure."""

    svg: bytes
    png: bytes
    inches: float
    """The width."""


@contextmanager
def house_style() -> Iterator[None]:
    """Wraps all drawing and rendering, so that a user's own Matplotlib settings play no part."""
    installed = {font.name for font in fontManager.ttflist}
    families = ["sans-serif", *(name for name in _CJK_FONTS if name in installed)]
    with _ONE_DRAWS, style.context(["default", _STYLE, {"font.family": families}]):
        yield


def panel(
    title: str,
    *,
    width: float = PANEL_WIDTH,
    height: float = 2.0,
    left: float = 0.68,
    right: float = 0.25,
    bottom: float = 0.45,
    legend_rows: int = 0,
) -> Axes:
    """A figure `width` wide, with one plot `height` high, a title above and room for a legend."""
    bottom += LINE_HEIGHT * legend_rows + 0.08
    total = bottom + height + 0.32
    figure = Figure(figsize=(width, total))
    title = shortened(title, 0.78 * width)  # it is larger than other text, and bold
    figure.text(0.05 / width, 1 - 0.06 / total, title, va="top", size=9, weight="bold")
    box = left / width, bottom / total, (width - left - right) / width, height / total
    return figure.add_axes(box)


def add_legend(axes: Axes, entries: Iterable[tuple[Artist, str]], columns: int = 2) -> None:
    """Put a legend under the plot, from pairs of an artist and its text."""
    handles, texts = zip(*entries, strict=True)
    axes.figure.legend(
        handles, texts, loc="lower center", ncols=columns, bbox_to_anchor=(0.5, 0.025)
    )


def colour(index: int) -> str:
    """The colour of a series; they repeat after the last."""
    return COLOURS[index % len(COLOURS)]


def text_width(text: str) -> float:
    """In inches, generously: a browser draws the SVG's text with fonts of its own."""
    ems = (
        1.0
        if unicodedata.east_asian_width(c) in "WF" or c in "MWmw@…"
        else 0.6 + 0.14 * c.isupper()
        for c in text
    )
    return sum(ems) * _POINTS / 72


def shortened(name: object, inches: float = _LONGEST_LABEL) -> str:
    """One line that XML can hold, with its middle cut out if it is too wide."""
    text = " ".join("".join(c if c.isprintable() else " " for c in str(name)).split())
    short, kept = text, min(len(text), 120)
    while text_width(short) > inches and kept > 4:
        kept -= 1
        short = text[: kept - kept // 3] + "…" + text[-(kept // 3) :]
    return short


def labels(names: Iterable[object]) -> list[str]:
    """Shortened names, numbered if they could no longer be told apart."""
    short = [shortened(name) for name in names]
    if len(set(short)) == len(short):
        return short
    return [f"{number}. {text}" for number, text in enumerate(short, 1)]


def _lacks_glyphs(figure: Figure) -> bool:
    fonts = [get_font(findfont(FontProperties(family=[name]))) for name in rcParams["font.family"]]
    codes = {ord(c) for text in figure.findobj(Text) for c in text.get_text() if not c.isascii()}
    return not all(any(font.get_char_index(code) for font in fonts) for code in codes)


def render(name: str, axes: Axes) -> Picture:
    """A figure as SVG and PNG. The SVG carries the mark of `name`."""
    figure, svg, png = axes.get_figure(), io.BytesIO(), io.BytesIO()
    assert isinstance(figure, Figure)
    with ignoring("Glyph .* missing|Matplotlib currently does not support"):
        figure.savefig(
            svg, format="svg", dpi=300, metadata={"Date": None, "Identifier": figure_mark(name)}
        )
        figure.savefig(png, format="png", dpi=200, pil_kwargs={"compress_level": 2})
    if _lacks_glyphs(figure):
        log.info("%s.png: no installed font has all its characters; use %s.svg", name, name)
    return Picture(svg.getvalue(), png.getvalue(), figure.get_figwidth())
