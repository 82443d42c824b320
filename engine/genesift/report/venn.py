"""The Venn diagram of two classes in each of two studies."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import to_rgba
from matplotlib.patches import Ellipse

from genesift.report.canvas import GREY, INK, colour, panel, shortened

_RADII = 1.0, 0.56
_ELLIPSES = ((-0.40, -0.16, -42), (-0.04, 0.12, -42), (0.04, 0.12, 42), (0.40, -0.16, 42))
"""Centre and tilt, in degrees. Together they form all 15 regions."""
_CAPTIONS = (
    (-1.36, -0.92, "left"),
    (-1.0, 1.12, "left"),
    (1.0, 1.12, "right"),
    (1.36, -0.92, "right"),
)


def venn(counts: np.ndarray, sets: Sequence[tuple[str, str]], title: str) -> Axes:
    """`sets` names the study and the class of the first study's two sets, then the second's.

    `counts` is 3 × 3: the first study's classes and then "absent", by the same for the second.
    """
    axes = panel(title, width=4.9, height=4.1, left=0.1, right=0.1, bottom=0)
    axes.set(xlim=(-1.38, 1.38), ylim=(-1.12, 1.28))
    axes.set_axis_off()
    totals = [*counts.sum(1)[:2], *counts.sum(0)[:2]]
    for index, (x, y, tilt) in enumerate(_ELLIPSES):
        tone, (study, name), (*place, side) = colour(index), sets[index], _CAPTIONS[index]
        width, height = np.multiply(2, _RADII)
        axes.add_patch(Ellipse((x, y), width, height, angle=tilt, fc=to_rgba(tone, 0.16), ec=tone))
        caption = f"{shortened(study)}\n{shortened(name, 1.2)} ({totals[index]:,})"
        axes.text(place[0], place[1], caption, color=tone, ha=side, va="center")
    for members, (x, y) in _region_centres().items():
        first, second = members[:2], members[2:]
        # No row is in both classes of one study.
        count = 0 if all(first) or all(second) else counts[_side(first), _side(second)]
        axes.text(x, y, f"{count:,}", ha="center", va="center", color=INK if count else GREY)
    return axes


def _side(members: Sequence[bool]) -> int:
    return members.index(True) if any(members) else 2


def _region_centres() -> dict[tuple[bool, ...], tuple[float, float]]:
    """For each combination of ellipses, the point of its region that is farthest from an edge."""
    points = (np.linspace(-1.3, 1.3, 131) + 1j * np.linspace(-1.1, 1.1, 111)[:, None]).ravel()
    turned = np.array([(points - complex(x, y)) / 1j ** (tilt / 90) for x, y, tilt in _ELLIPSES])
    along, across = turned.real / _RADII[0], turned.imag / _RADII[1]
    level = np.hypot(along, across)
    slope = np.hypot(along / _RADII[0], across / _RADII[1]) / np.maximum(level, 1e-9)
    depth = (np.abs(level - 1) / np.maximum(slope, 1e-9)).min(axis=0)
    inside = (level < 1).T
    centres = {}
    for members in np.unique(inside[inside.any(axis=1)], axis=0):
        deepest = points[np.argmax(depth * (inside == members).all(axis=1))]
        centres[tuple(members.tolist())] = deepest.real, deepest.imag
    return centres
