"""From files of expression to a table of fold changes."""

from pathlib import Path

import pandas as pd

from genesift.data.dataset import Dataset
from genesift.data.reading import read_dataset
from genesift.differential.analysis import consensus_table
from genesift.differential.experiment import Experiment, prepare
from genesift.differential.fold_changes import require_libraries
from genesift.io.files import require_distinct
from genesift.io.genes.regulation import read_results
from genesift.io.streams import blaming
from genesift.io.tables.writing import write_table
from genesift.options.data import Columns, SampleFiles
from genesift.options.differential import DeFiles
from genesift.progress import Progress, silent


def run_de(settings: DeFiles, out: Path, *, progress: Progress = silent) -> pd.DataFrame:
    """Write the table of `differential_expression` for the files of `settings`, and return it."""
    data = read_counts(settings)
    require_distinct(out, data.files.values())
    experiment, results = prepare_files(settings, data)
    del data
    table = consensus_table(experiment, results, progress)
    write_table(table.reset_index(), out)
    return table


def read_counts(settings: DeFiles) -> Dataset:
    """The data, labelled by condition, once it is known that the tools are installed."""
    if not settings.results:
        require_libraries()
    columns = Columns(**vars(SampleFiles.within(settings)), **vars(settings.meaning()))
    return read_dataset(settings.counts, columns)


def prepare_files(settings: DeFiles, data: Dataset) -> tuple[Experiment, pd.DataFrame | None]:
    """`prepare`, with errors that name the files; and any given results."""
    results = read_results(settings.results, data.names) if settings.results else None
    with blaming(settings.counts):
        return prepare(data, settings, results), results
