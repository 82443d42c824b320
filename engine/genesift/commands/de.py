"""From files of counts to a table of fold changes."""

from pathlib import Path

import pandas as pd

from genesift.differential.experiment import (
    Experiment,
    choose_genes,
    choose_samples,
    consensus_table,
)
from genesift.differential.fold_changes import require_libraries
from genesift.io.expression.matrices import Expression, read_expression
from genesift.io.files import require_writable
from genesift.io.genes.regulation import read_results
from genesift.io.streams import blaming, require_distinct
from genesift.io.tables.frames import write_tsv
from genesift.options.differential import DeFiles
from genesift.progress import Progress, silent


def run_de(settings: DeFiles, out: Path, *, progress: Progress = silent) -> pd.DataFrame:
    """Write the table of `differential_expression` for the files of `settings`."""
    require_writable(out)
    expression = read_counts(settings)
    require_distinct(out, [*expression.files.values(), *settings.results])
    experiment, results = prepare_files(settings, expression)
    del expression
    experiment.genes.account()
    table = consensus_table(experiment, results, progress)
    write_tsv(table.reset_index(), out)
    return table


def prepare_files(
    settings: DeFiles, expression: Expression
) -> tuple[Experiment, pd.DataFrame | None]:
    """`prepare`, with errors that name the file at fault; and any given results."""
    genes = expression.values.index.unique()
    results = read_results(settings.results, genes) if settings.results else None
    with blaming(settings.samples or settings.counts):
        counts, design = choose_samples(expression.values, expression.samples, settings)
    with blaming(settings.counts):
        return choose_genes(counts, design, settings, results), results


def read_counts(files: DeFiles) -> Expression:
    """The counts and their samples, once it is known that the tools are installed."""
    if not files.results:
        require_libraries()
    return read_expression(
        files.counts, files.samples, clinical=files.clinical, layout=files.layout
    )
