"""`genesift rank`, and the mRMR options that other commands share."""

import sys
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from genesift.cli.app import DeviceOption, LabelOption, OutFile, TableArgument, app
from genesift.cli.console import working
from genesift.cli.layout import with_layout

if TYPE_CHECKING:
    from genesift.io.frames import Layout

CriterionOption = Annotated[
    Literal["mid", "miq"],
    typer.Option(help="Relevance minus redundancy (mid), or divided by it (miq)."),
]
BinningOption = Annotated[
    Literal["sd", "quantile", "states"],
    typer.Option(help="Cut columns around the mean or at quantiles, or take values as states."),
]
WidthOption = Annotated[
    float, typer.Option(metavar="SD", help="Binning 'sd' cuts at the mean ± this many SD.")
]
BinsOption = Annotated[int, typer.Option(metavar="N", help="Bins for binning 'quantile'.")]


def _start_numba() -> None:
    """Numba would import scipy.linalg only to look for BLAS: a tenth of a small table's time."""
    if "scipy.linalg" not in sys.modules:
        sys.modules["scipy.linalg"] = None  # type: ignore[assignment]
        try:
            import numba.np.arraymath  # noqa: F401
        finally:
            del sys.modules["scipy.linalg"]


@app.command(epilog="Example: genesift rank table.csv --top 500 --out ranking.tsv")
@with_layout
def rank(
    table: TableArgument,
    *,
    out: OutFile,
    top: Annotated[
        int | None, typer.Option(metavar="K", help="Stop after K features.  [default: all]")
    ] = None,
    label: LabelOption = None,
    criterion: CriterionOption = "mid",
    binning: BinningOption = "sd",
    width: WidthOption = 0.5,
    bins: BinsOption = 3,
    device: DeviceOption = "auto",
    layout: "Layout",
) -> None:
    """Rank a table's features by mRMR."""
    with working() as progress:
        from genesift.ranking.mrmr import Mrmr
        from genesift.studies.ranking import rank_table

        _start_numba()
        ranker = Mrmr(criterion=criterion, binning=binning, width=width, bins=bins)
        rank_table(
            table,
            out,
            ranker,
            top=top,
            label=label,
            layout=layout,
            device=device,
            progress=progress,
        )
