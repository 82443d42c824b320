"""The heatmap study, from files to a results folder."""

from dataclasses import replace
from functools import partial
from pathlib import Path

from genesift.commands.folders import run_into
from genesift.data.reading import read_dataset
from genesift.device import DeviceChoice, resolve_device
from genesift.library.cnn import cnn
from genesift.library.described import table_files
from genesift.notices import collecting
from genesift.options.cnn import Cnn, CnnFiles
from genesift.progress import Progress, silent
from genesift.results.schema import Summary


def run_cnn(
    settings: CnnFiles,
    out: Path,
    *,
    device: DeviceChoice = "auto",
    seed: int = 0,
    overwrite: bool = False,
    progress: Progress = silent,
) -> Summary:
    """Run the study on the files of `settings`, and return the summary that it writes."""
    resolve_device(device)
    with collecting() as notices:
        data = read_dataset(settings.expression, settings)
        options = replace(Cnn.within(settings), label=data.label, keep=())
        work = partial(cnn, data, options, device=device, seed=seed, progress=progress)
        return run_into(
            out,
            "cnn",
            settings,
            seed,
            table_files(data, "expression"),
            work,
            notices,
            overwrite=overwrite,
        )
