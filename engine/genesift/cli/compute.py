"""Options that say where a sweep runs."""

from typing import TYPE_CHECKING, Annotated

import typer

from genesift.cli.app import DeviceOption
from genesift.cli.groups import option_group

if TYPE_CHECKING:
    from genesift.sweep.compute import Compute


def _compute(
    device: DeviceOption = "auto",
    workers: Annotated[
        int | None,
        typer.Option(metavar="N", help="Start N local dask workers.  [default: one per GPU]"),
    ] = None,
    scheduler: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="Join a running dask scheduler.")
    ] = None,
) -> "Compute":
    from genesift.sweep.compute import Compute

    return Compute(device=device, workers=workers, client=scheduler)


with_compute = option_group("compute", _compute)
