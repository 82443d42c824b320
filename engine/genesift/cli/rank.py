"""`genesift rank`, and the mRMR options that other commands share."""

import sys
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from genesift.cli.app import DeviceOption, LabelOption, OutFile, TableArgument, app
from genesift.cli.console import working
from genesift.cli.groups import option_group
from genesift.cli.layout import with_layout

if TYPE_CHECKING:
    from genesift.io.frames import Layout
    from genesift.ranking.mrmr import Mrmr


def _ranker(
    criterion: Annotated[
        Literal["mid", "miq"],
        typer.Option(help="Relevance minus redundancy (mid), or divided by it (miq)."),
    ] = "mid",
    binning: Annotated[
        Literal["sd", "quantile", "states"],
        typer.Option(help="Cut columns around the mean or at quantiles, or take values as states."),
    ] = "sd",
    width: Annotated[
        float, typer.Option(metavar="SD", help="Binning 'sd' cuts at the mean ± this many SD.")
    ] = 0.5,
    bins: Annotated[int, typer.Option(metavar="N", help="Bins for binning 'quantile'.")] = 3,
) -> "Mrmr":
    from genesift.ranking.mrmr import Mrmr

    return Mrmr(criterion=criterion, binning=binning, width=width, bins=bins)


with_ranker = option_group("ranker", _ranker)


def _start_numba() -> None:
    """Hide what Numba imports only to see if it is there: a tenth of a small table's time."""
    hidden = {"scipy.linalg", "cffi"} - sys.modules.keys()
    sys.modules.update(dict.fromkeys(hidden))  # type: ignore[arg-type]
    try:
        import numba.core.typing.cffi_utils
        import numba.np.arraymath  # noqa: F401
    finally:
        for name in hidden:
            del sys.modules[name]


@app.command(epilog="Example: genesift rank table.csv --top 500 --out ranking.tsv")
@with_layout
@with_ranker
def rank(
    table: TableArgument,
    *,
    out: OutFile,
    top: Annotated[
        int | None, typer.Option(metavar="K", help="Stop after K features.  [default: all]")
    ] = None,
    label: LabelOption = None,
    device: DeviceOption = "auto",
    ranker: "Mrmr",
    layout: "Layout",
) -> None:
    """Rank a table's features by mRMR."""
    with working() as progress:
        from genesift.studies.ranking import rank_table

        _start_numba()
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
